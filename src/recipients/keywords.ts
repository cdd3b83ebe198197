export const INTENTS = ["stop", "start", "help"] as const;
export type Intent = (typeof INTENTS)[number];

/** They work whatever a profile adds. */
const STANDARD_KEYWORDS: Readonly<Record<Intent, readonly string[]>> = {
  stop: ["stop", "unsubscribe", "cancel", "end", "quit", "revoke", "optout", "arret"],
  start: ["start", "unstop", "optin"],
  help: ["help", "info"],
};

/** Letters and digits alone, in lower case and without accents: "Opt-out!" is "optout". */
export function bareWord(text: string): string {
  return text
    .normalize("NFKD")
    .replace(/[^\p{L}\p{N}]/gu, "")
    .toLowerCase();
}

/** What people put around STOP. It is matched against a sentence's bare letters. */
const PLAIN_STOP =
  /^(please|pls)?(stop|unsubscribe)(stop|all|please|pls|now|thanks|thankyou|me|texting|messaging|sending|texts|messages|wrongnumber)*$/;

/**
 * A keyword counts when it is the whole reply, or the whole of its first sentence. A reply that
 * says two things is never taken for the one that would send more.
 */
export function intentOf(
  reply: string,
  ownKeywords: (intent: Intent) => readonly string[],
): Intent | undefined {
  const meaningOf = (words = "") =>
    PLAIN_STOP.test(words)
      ? "stop"
      : INTENTS.find((intent) =>
          [...STANDARD_KEYWORDS[intent], ...ownKeywords(intent).map(bareWord)].includes(words),
        );
  const [first, ...rest] = reply
    .normalize("NFKC")
    .split(/[.!?。\r\n]/)
    .map(bareWord)
    .filter(Boolean);
  const whole = meaningOf(bareWord(reply));
  const intent = whole ?? meaningOf(first);
  if (whole || !intent) return intent;
  if (rest.some((sentence) => meaningOf(sentence) === "stop")) return "stop";
  return intent === "start" && /\b(no|stop|unsubscribe)\b/i.test(reply) ? undefined : intent;
}
