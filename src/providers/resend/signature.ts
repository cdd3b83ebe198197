import { createHmac } from "node:crypto";
import type { Callback } from "../provider.ts";
import { sameBytes } from "../wire.ts";

const TOLERANCE_MS = 5 * 60 * 1000;

export const signingKeyOf = (webhookSecret: string): Buffer =>
  Buffer.from(webhookSecret.slice("whsec_".length), "base64");

export function isSigned({ headers, body }: Callback, key: Buffer, nowMs: number): boolean {
  const timestamp = headers["svix-timestamp"];
  const isFresh = Math.abs(nowMs - Number(timestamp) * 1000) <= TOLERANCE_MS;
  if (!isFresh) return false;

  const hmac = createHmac("sha256", key).update(`${headers["svix-id"]}.${timestamp}.`).update(body);
  const expected = Buffer.from(`v1,${hmac.digest("base64")}`);
  // There are several while a secret is being rotated.
  const signatures = String(headers["svix-signature"]).split(" ");
  return signatures.some((signature) => sameBytes(Buffer.from(signature), expected));
}
