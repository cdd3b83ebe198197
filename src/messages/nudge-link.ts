// A sign-in link names the nudge that carried it, with a signature. It is never stored: it is
// worked out for the provider, and stops working when that message is erased.
import { createHmac, timingSafeEqual } from "node:crypto";
import type { Reader } from "../db/reader.ts";
import type { NudgeTerms } from "./content.ts";

const ID_LENGTH = 26;
/** In hex, so 96 bits. A text is paid for by its length. */
const SIGNATURE_LENGTH = 24;
const TOKEN = `[0-9A-Z]{${ID_LENGTH}}[0-9a-f]{${SIGNATURE_LENGTH}}`;
const WHOLE_TOKEN = new RegExp(`^${TOKEN}$`);
const ANY_TOKEN = new RegExp(TOKEN, "g");

function tokenOf({ hashingKey }: Reader, messageId: string): string {
  const signature = createHmac("sha256", hashingKey).update(`link/${messageId}`).digest("hex");
  return messageId.slice(-ID_LENGTH) + signature.slice(0, SIGNATURE_LENGTH);
}

export function linkOf(reader: Reader, messageId: string, { siteUrl }: NudgeTerms): string {
  return `${siteUrl}/inbox/${tokenOf(reader, messageId)}`;
}

/** As long as the real one, for counting segments before there is an id. */
export function sampleLink({ siteUrl }: NudgeTerms): string {
  return `${siteUrl}/inbox/${"0".repeat(ID_LENGTH + SIGNATURE_LENGTH)}`;
}

export const withLink = (text: string, link: string): string => `${text}\n${link}`;

/** The id of the nudge, if we signed this token. */
export function readToken(reader: Reader, token: string): string | undefined {
  if (!WHOLE_TOKEN.test(token)) return undefined;
  const messageId = `msg_${token.slice(0, ID_LENGTH)}`;
  const isSigned = timingSafeEqual(Buffer.from(token), Buffer.from(tokenOf(reader, messageId)));
  return isSigned ? messageId : undefined;
}

export const hideLinks = (text: string): string => text.replace(ANY_TOKEN, "••••••");
