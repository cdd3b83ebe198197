/** Keeps the prefix and the last four characters, which is enough to tell one secret from another. */
export function maskSecret(secret: string): string {
  return `${secret.slice(0, secret.lastIndexOf("_") + 1)}••••••••${secret.slice(-4)}`;
}
