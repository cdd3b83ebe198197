import { hash, randomInt } from "node:crypto";

export function randomBase62(length: number): string {
  const alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
  return Array.from({ length }, () => alphabet[randomInt(alphabet.length)]).join("");
}

// Secrets are at least 190 random bits, so a slow password hash would add nothing.
export function hashSecret(secret: string): string {
  return hash("sha256", secret, "base64url");
}

/** Keeps the prefix and the last four characters, which is enough to tell one secret from another. */
export function maskSecret(secret: string): string {
  return `${secret.slice(0, secret.lastIndexOf("_") + 1)}••••••••${secret.slice(-4)}`;
}
