import addressparser from "nodemailer/lib/addressparser";
import type { Static } from "typebox";
import type { Content, Mailbox } from "../../messages/content.ts";
import { normaliseEmail } from "../../recipients/email.ts";
import type { Clock } from "../../support/clock.ts";
import { invalid } from "../api-error.ts";
import { jsonObject, optional, text } from "../schemas.ts";
import { assertOneLine, assertStorable } from "../validation.ts";
import { parseTags, parseTiming, SEND_OPTIONS } from "./fields.ts";

export const MAX_EMAIL_BYTES = 1024 * 1024;
const MAX_RECIPIENTS = 50;

const addresses = () =>
  optional<string | string[]>(["string", "array"], {
    maxLength: 2048,
    maxItems: MAX_RECIPIENTS,
    items: text(1, 512),
    description: `an address, or an array of at most ${MAX_RECIPIENTS}`,
  });
const anyText = () => optional<string>(["string"], { description: "a string" });

export const EmailBody = jsonObject({
  from: text(1, 512),
  to: addresses(),
  cc: addresses(),
  bcc: addresses(),
  replyTo: addresses(),
  subject: text(1, 900),
  text: anyText(),
  html: anyText(),
  // Unlike another unknown field, this one would be missed by the recipient.
  attachments: optional(["array"], { maxItems: 0, description: "left out: none can be sent" }),
  ...SEND_OPTIONS,
});

export function parseEmail(request: Static<typeof EmailBody>, clock: Clock): Content {
  const [from, ...others] = parseMailboxes("from", request.from);
  if (!from || others.length > 0) throw invalid("from", "must be one address");
  // An address that is named twice gets one copy, under the first field that names it.
  const seen = new Set<string>();
  const recipients = (field: "to" | "cc" | "bcc") =>
    parseMailboxes(field, request[field]).filter(
      ({ address }) => !seen.has(address) && seen.add(address),
    );
  const [to, cc, bcc] = [recipients("to"), recipients("cc"), recipients("bcc")];
  if (!to[0]) throw invalid("to", "is required");
  if (seen.size > MAX_RECIPIENTS) {
    throw invalid("to", `with cc and bcc must hold at most ${MAX_RECIPIENTS} addresses`);
  }

  const { subject } = request;
  const body = request.text ?? "";
  const html = request.html || undefined;
  if (!body && !html) throw invalid("text", "or html is required");
  assertOneLine("subject", subject);
  assertStorable("text", body);
  assertStorable("html", html ?? "");

  const replyTo = parseMailboxes("replyTo", request.replyTo);
  const email = { fromName: from.name, to, cc, bcc, replyTo, subject, html };
  const extras = { email, ...parseTiming(request, clock) };
  return {
    type: "email",
    from: from.address,
    to: to[0].address,
    body,
    tags: parseTags(request),
    extras,
  };
}

function parseMailboxes(field: string, typed: string | string[] | null | undefined): Mailbox[] {
  if (!typed) return [];
  if (!Array.isArray(typed)) return parseList(field, typed);
  return typed.flatMap((entry, index) => parseList(`${field}[${index}]`, entry));
}

function parseList(path: string, typed: string): Mailbox[] {
  const bare = normaliseEmail(typed);
  if (bare) return [{ address: bare }];
  assertOneLine(path, typed);
  const mailboxes = addressparser(typed, { flatten: true }).flatMap(
    ({ name, address: written }) => {
      const address = normaliseEmail(written);
      return address ? { address, name: name || undefined } : [];
    },
  );
  // The parser takes a mistyped address for a name, and someone would silently get no mail.
  const pieces = typed
    .replace(/"(\\.|[^"\\])*"/g, "name")
    .split(/[,;]/)
    .filter((piece) => piece.trim());
  const isOneMailbox = (piece: string) =>
    /^\s*([^@<>]*<[^@<>\s]+@[^@<>\s]+>|[^@<>\s]+@[^@<>\s]+)\s*$/.test(piece);
  if (mailboxes.length > 0 && mailboxes.length === pieces.length && pieces.every(isOneMailbox))
    return mailboxes;
  throw invalid(
    path,
    'must be an address like ada@example.com or "Lovelace, Ada" <ada@example.com>',
  );
}
