import type { FastifyReply } from "fastify";
import { type Html, html } from "../../support/html.ts";
import { pageHeaders } from "../page-headers.ts";
import { SCRIPT, STYLE } from "./assets.ts";

const HEADERS = {
  ...pageHeaders({ style: STYLE, script: SCRIPT }),
  // The address is the sign-in, so no cache, search engine or linked site may learn it.
  "cache-control": "no-store",
  "referrer-policy": "no-referrer",
  "x-robots-tag": "noindex, nofollow",
};

export interface Page {
  readonly title: string;
  readonly business?: string;
  readonly main: Html;
  readonly footer?: Html;
}

export function sendPage(
  reply: FastifyReply,
  { title, business, main, footer }: Page,
): FastifyReply {
  const initial = business?.match(/[\p{L}\p{N}]/u)?.[0].toUpperCase();
  return reply.headers(HEADERS).send(
    html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}${business && ` · ${business}`}</title>
<link rel="icon" href="data:,">
<style>${{ markup: STYLE }}</style>
${business && html`<header><span aria-hidden="true">${initial}</span><bdi>${business}</bdi></header>`}
<main>${main}</main>
${footer && html`<footer>${footer}</footer>`}
<script type="module">${{ markup: SCRIPT }}</script>
</html>`.markup,
  );
}

/** A page that says one thing. */
export function notice(title: string, content: Html): Page {
  return { title, main: html`<article><h1>${title}</h1>${content}</article>` };
}
