import type { SendOutcome } from "../provider.ts";

// A guess. Two busy chats side by side are ordinary, and each one more costs a call to a bot
// that has been told to wait.
const CHATS_THAT_IMPLICATE_THE_BOT = 3;

/**
 * Telegram limits each chat and also the whole bot, and its 429 does not say which was hit. It is
 * taken for the chat's until several chats have had one with no message accepted in between.
 */
export class ThrottledChats {
  readonly #chats = new Set<string>();

  /** Notes the outcome, and marks a 429 that seems to be this chat's alone. */
  judge(chat: string, outcome: SendOutcome): SendOutcome {
    if (outcome.kind === "accepted" && this.#chats.size > 0) this.#chats.clear();
    if (outcome.kind !== "unavailable" || outcome.code !== "throttled") return outcome;
    if (this.#chats.size < CHATS_THAT_IMPLICATE_THE_BOT) this.#chats.add(chat);
    return { ...outcome, recipientOnly: this.#chats.size < CHATS_THAT_IMPLICATE_THE_BOT };
  }
}
