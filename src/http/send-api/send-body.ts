import type { Static } from "typebox";
import {
  CHANNEL_OF,
  type Content,
  TEMPLATE_LANGUAGE,
  TEMPLATE_NAME,
  type Template,
} from "../../messages/content.ts";
import type { Clock } from "../../support/clock.ts";
import { invalid } from "../api-error.ts";
import { explained, jsonObject, optional, optionalList, text } from "../schemas.ts";
import { assertStorable } from "../validation.ts";
import { oneOf, parseFrom, parseTags, parseTiming, parseTo, SEND_OPTIONS } from "./fields.ts";

const MAX_BODY_LENGTH = { sms: 1600, mms: 1600, rcs: 1600, whatsapp: 4096, telegram: 4096 };
const TYPES = Object.keys(MAX_BODY_LENGTH) as (keyof typeof MAX_BODY_LENGTH)[];

interface TemplateBody {
  readonly name: string;
  readonly language: string;
  readonly parameters?: string[] | null;
}

export const SendBody = jsonObject({
  from: explained("One of the account's senders, or a sandbox address", text(1, 128)),
  to: explained("An international number in any usual spelling, or a Telegram chat", text(1, 64)),
  body: explained(
    "Up to 1,600 characters, or 4,096 on WhatsApp and Telegram",
    optional<string>(["string"], { description: "a string" }),
  ),
  type: explained(
    "SMS by default",
    optional<string>(["string"], {
      ...text(1, 16),
      examples: TYPES.map((type) => type.toUpperCase()),
    }),
  ),
  mediaUrls: explained(
    "Required for MMS, and allowed for RCS",
    optionalList(10, text(1, 2048), "URLs"),
  ),
  template: explained(
    "On WhatsApp, in place of `body`",
    optional<TemplateBody>(["object"], {
      required: ["name", "language"],
      properties: {
        name: {
          type: "string",
          pattern: TEMPLATE_NAME.source,
          description: "the template's name or id",
        },
        language: {
          type: "string",
          pattern: TEMPLATE_LANGUAGE.source,
          description: "a code like en or pt_BR",
        },
        parameters: optionalList(20, text(1, 1024), "strings"),
      },
      description: "an object with name, language and parameters",
    }),
  ),
  ...SEND_OPTIONS,
});

/** Two bodies that mean the same give the same content, down to the order of its properties. */
export function parseContent(request: Static<typeof SendBody>, clock: Clock): Content {
  if (request.type === "EMAIL") throw invalid("type", "cannot be EMAIL here. Use POST /email/send");
  const type = request.type ? oneOf("type", request.type, TYPES) : "sms";
  const from = parseFrom(CHANNEL_OF[type], request.from);
  const to = parseTo(CHANNEL_OF[type], request.to);
  const body = request.body ?? "";
  const mediaUrls = request.mediaUrls?.length ? request.mediaUrls : undefined;
  const template = request.template ? parseTemplate(request.template) : undefined;

  assertStorable("body", body);
  const maxLength = MAX_BODY_LENGTH[type];
  if (body.length > maxLength && [...body].length > maxLength) {
    throw invalid("body", `must be a string of at most ${maxLength} characters`);
  }
  if (mediaUrls && type !== "mms" && type !== "rcs") {
    throw invalid("mediaUrls", 'is allowed only with "type": "MMS" or "RCS"');
  }
  if (!mediaUrls && type === "mms")
    throw invalid("mediaUrls", "must hold at least one URL for an MMS");
  if (template && type !== "whatsapp")
    throw invalid("template", 'is allowed only with "type": "WHATSAPP"');
  if (template && body) throw invalid("body", "cannot be sent with a template");
  if (!body && !mediaUrls && !template) throw invalid("body", "is required");
  mediaUrls?.forEach(assertMediaUrl);

  const { ttlMs, sendAtMs } = parseTiming(request, clock);
  return {
    type,
    from,
    to,
    body,
    tags: parseTags(request),
    extras: { mediaUrls, template, ttlMs, sendAtMs },
  };
}

function assertMediaUrl(url: string, index: number): void {
  const path = `mediaUrls[${index}]`;
  assertStorable(path, url);
  if (!/^https?:\/\/[^\s\p{Cc}]+$/iu.test(url) || !URL.canParse(url)) {
    throw invalid(path, "must be an http or https URL, with any spaces written as %20");
  }
}

function parseTemplate({ name, language, parameters }: TemplateBody): Template {
  for (const parameter of parameters ?? []) assertStorable("template.parameters", parameter);
  return { name, language, parameters: parameters ?? [] };
}
