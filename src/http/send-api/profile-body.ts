import { isSupportedCountry } from "libphonenumber-js";
import type { Static } from "typebox";
import type { KeywordRule, ProfileRules } from "../../accounts/profiles.ts";
import { bareWord, type Intent, intentOf } from "../../recipients/keywords.ts";
import { invalid } from "../api-error.ts";
import { jsonObject, optionalList, optionalText, text } from "../schemas.ts";
import { assertOneLine, assertStorable } from "../validation.ts";

const FIELD_OF = { stop: "optOut", start: "optIn", help: "help" } as const;

const keywords = () => optionalList(20, text(1, 32), "keywords");

export const ProfileBody = jsonObject({
  name: optionalText(1, 128),
  webhookUrl: optionalText(0, 2048),
  failoverUrl: optionalText(0, 2048),
  allowedCountries: optionalList(300, text(2, 2), "country codes"),
  optOutKeywords: keywords(),
  optOutReply: optionalText(0, 320),
  optInKeywords: keywords(),
  optInReply: optionalText(0, 320),
  helpKeywords: keywords(),
  helpReply: optionalText(0, 320),
});

export type ProfileBody = Static<typeof ProfileBody>;

export function parseName(typed: string | null | undefined): string {
  const name = typed?.trim().normalize();
  if (!name) throw invalid("name", "is required");
  assertOneLine("name", name);
  return name;
}

/** What the body leaves out stays as it is in `current`. */
export function parseRules(body: ProfileBody, current: ProfileRules): ProfileRules {
  const ruleFor = (intent: Intent): KeywordRule => ({
    keywords: body[`${FIELD_OF[intent]}Keywords`] ?? current[intent].keywords,
    reply: body[`${FIELD_OF[intent]}Reply`] ?? current[intent].reply,
  });
  const allowedCountries = body.allowedCountries?.map(parseCountry) ?? current.allowedCountries;
  const rules = {
    allowedCountries,
    stop: ruleFor("stop"),
    start: ruleFor("start"),
    help: ruleFor("help"),
  };

  for (const [intent, field] of Object.entries(FIELD_OF) as [Intent, string][]) {
    assertStorable(`${field}Reply`, rules[intent].reply);
    rules[intent].keywords.forEach((keyword, index) => {
      const path = `${field}Keywords[${index}]`;
      assertOneLine(path, keyword);
      if (!bareWord(keyword)) throw invalid(path, "must hold a letter or a digit");
      const meanings = [
        intentOf(keyword, () => []) ?? intent,
        intentOf(keyword, (other) => rules[other].keywords),
      ];
      if (meanings.some((meaning) => meaning !== intent))
        throw invalid(path, "already means something else");
    });
  }
  return rules;
}

function parseCountry(typed: string, index: number): string {
  const country = typed.toUpperCase();
  if (isSupportedCountry(country)) return country;
  throw invalid(`allowedCountries[${index}]`, "must be an ISO country code, like US or GB");
}

export function rulesView({ allowedCountries, stop, start, help }: ProfileRules) {
  return {
    allowedCountries,
    optOutKeywords: stop.keywords,
    optOutReply: stop.reply,
    optInKeywords: start.keywords,
    optInReply: start.reply,
    helpKeywords: help.keywords,
    helpReply: help.reply,
  };
}
