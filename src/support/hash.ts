import { hash } from "node:crypto";

/** SHA-256 cut to 132 bits: collisions stay out of reach, and indexes stay small. */
export function shortHash(text: string): string {
  return hash("sha256", text, "base64url").slice(0, 22);
}
