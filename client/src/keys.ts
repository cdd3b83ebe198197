import { hash } from "node:crypto";

/**
 * The idempotency key for telling one recipient of one event, like `order-1042-shipped`. It is the
 * same in every process, valid on both APIs, and does not spell out the recipient.
 */
export function keyFor(event: string, recipient: string): string {
  for (const [name, value] of Object.entries({ event, recipient })) {
    // Else every message with that part missing would share a key, and only one would go.
    if (typeof value !== "string" || !value.trim())
      throw new TypeError(`${name} must be a string that is not empty.`);
  }
  return hash("sha256", JSON.stringify([event, canonical(recipient)]), "base64url");
}

/** The usual spellings of one address give one key. Any other id counts exactly as it is. */
function canonical(recipient: string): string {
  const text = recipient
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .trim();
  if (text.includes("@")) return text.toLowerCase();
  const number = text
    .replace(/^tel:|\( *0 *\)|[\s\p{Pd}\u2212()./]/giu, "")
    .replace(/^00(?=[1-9]\d{6})/, "+");
  return /^\+\d+$/.test(number) ? number : recipient;
}
