// Serves the dashboard's three files. They hold no data: that comes from the admin API.
import { hash } from "node:crypto";
import { readFile } from "node:fs/promises";
import type { FastifyInstance } from "fastify";

// The same folder from `src` and from `dist`.
const BUILT = new URL("../../dist/dashboard/", import.meta.url);

const HEADERS = {
  "content-security-policy":
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src data:; connect-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
  "cache-control": "no-cache",
  "cross-origin-opener-policy": "same-origin",
  "referrer-policy": "same-origin",
  "x-content-type-options": "nosniff",
};

const FILES = [
  ["/dashboard", "index.html", "text/html"],
  ["/dashboard/main.js", "main.js", "text/javascript"],
  ["/dashboard/main.css", "main.css", "text/css"],
] as const;

export function dashboardRoutes(app: FastifyInstance): void {
  for (const [path, name, type] of FILES) {
    app.get(path, async ({ headers }, reply) => {
      const bytes = await readFile(new URL(name, BUILT));
      const etag = `"${hash("sha1", bytes)}"`;
      reply.headers({ ...HEADERS, etag, "content-type": `${type}; charset=utf-8` });
      return headers["if-none-match"] === etag ? reply.code(304).send() : bytes;
    });
  }
  // Relative, like the page's own links, so that a proxy may add a prefix.
  app.get("/", (_, reply) => reply.redirect("dashboard"));
  app.get("/dashboard/", (_, reply) => reply.redirect("../dashboard"));
}
