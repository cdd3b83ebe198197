import { createPublicKey, type KeyObject, verify } from "node:crypto";
import type { Callback } from "../provider.ts";

const TOLERANCE_MS = 300_000;

/** Telnyx shows its Ed25519 key as 32 bare bytes in base64. */
export function publicKeyOf(base64: string): KeyObject {
  const x = Buffer.from(base64, "base64").toString("base64url");
  return createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x } });
}

/** The signature covers the time and the body, but not the URL. */
export function isSigned({ headers, body }: Callback, key: KeyObject, nowMs: number): boolean {
  const timestamp = String(headers["telnyx-timestamp"]);
  const isRecent = Math.abs(nowMs - Number(timestamp) * 1000) <= TOLERANCE_MS;
  if (!isRecent) return false;
  const signature = Buffer.from(String(headers["telnyx-signature-ed25519"]), "base64");
  return verify(null, Buffer.concat([Buffer.from(`${timestamp}|`), body]), key, signature);
}
