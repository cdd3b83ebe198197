import { hash } from "node:crypto";

const sourceOf = (asset: string | undefined) =>
  asset ? `'sha256-${hash("sha256", asset, "base64")}'` : "'none'";

/** For a page whose assets are inline. It may run and load nothing else. */
export function pageHeaders({ style, script }: { style: string; script?: string }) {
  return {
    "content-type": "text/html; charset=utf-8",
    "content-security-policy": `default-src 'none'; style-src ${sourceOf(style)}; script-src ${sourceOf(script)}; img-src data:; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'`,
    "x-content-type-options": "nosniff",
  };
}
