// Sandbox recipients that make one thing go wrong, so that callers can test their retry code.

/** Each also has the mailbox NAME@sendonce.invalid. No real person has either address. */
const NUMBERS = {
  "answer-lost": "+15005550101",
  "in-progress": "+15005550102",
  "outcome-unknown": "+15005550103",
  interrupted: "+15005550104",
  "insufficient-balance": "+15005550105",
  "rate-limited": "+15005550106",
  undelivered: "+15005550107",
  "provider-unknown": "+15005550108",
} as const;

export type Rehearsal = keyof typeof NUMBERS;

const BY_ADDRESS = new Map<string, Rehearsal>(
  (Object.keys(NUMBERS) as Rehearsal[]).flatMap((name) => [
    [NUMBERS[name], name],
    [`${name}@sendonce.invalid`, name],
  ]),
);

/** It counts only if the message goes to the sandbox. */
export const rehearsalFor = (address: string): Rehearsal | undefined => BY_ADDRESS.get(address);
