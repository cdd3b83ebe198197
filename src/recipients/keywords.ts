export const INTENTS = ["stop", "start", "help"] as const;
export type Intent = (typeof INTENTS)[number];

/** They work whatever a profile adds. */
const STANDARD_KEYWORDS: Readonly<Record<Intent, readonly string[]>> = {
  stop: [
    ...["stop", "stopall", "stopplease", "pleasestop", "unsubscribe"],
    ...["cancel", "end", "quit", "revoke", "optout", "arret"],
  ],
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

/** A keyword counts when it is the whole reply, or the whole of its first sentence. */
export function intentOf(
  reply: string,
  ownKeywords: (intent: Intent) => readonly string[],
): Intent | undefined {
  const sentences = reply.normalize("NFKC").split(/[.!?。\r\n]/);
  const candidates = [bareWord(reply), sentences.map(bareWord).find(Boolean)];
  return INTENTS.find((intent) =>
    [...STANDARD_KEYWORDS[intent], ...ownKeywords(intent).map(bareWord)].some((keyword) =>
      candidates.includes(keyword),
    ),
  );
}
