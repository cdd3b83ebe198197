import type { Row } from "../db/tables.ts";
import { SECOND_MS } from "../support/clock.ts";

export const PAID_CHANNELS = ["sms", "whatsapp"] as const;
export type PaidChannel = (typeof PAID_CHANNELS)[number];

/** `on_request`: only when a push names the channel. `always`: unless a push leaves it out. */
export const CHANNEL_MODES = ["off", "on_request", "always"] as const;
type ChannelMode = (typeof CHANNEL_MODES)[number];

export interface InboxSettings extends Readonly<Record<PaidChannel, ChannelMode>> {
  /** What recipients know the account as. */
  readonly businessName: string;
  /** Gives a prompt retract the time to stop a nudge. */
  readonly nudgeDelayMs: number;
  readonly lowBalanceCredits: number;
  readonly whatsappTemplate: string;
  readonly whatsappLanguage: string;
}

const DEFAULTS: Omit<InboxSettings, "businessName"> = {
  sms: "on_request",
  whatsapp: "on_request",
  nudgeDelayMs: 2 * SECOND_MS,
  lowBalanceCredits: 100,
  whatsappTemplate: "order_update",
  whatsappLanguage: "en",
};

export function inboxSettingsOf({ name, inbox_settings }: Row<"accounts">): InboxSettings {
  return { businessName: name, ...DEFAULTS, ...JSON.parse(inbox_settings) };
}

/** A setting left undefined stays as it is. */
export function changedInboxSettings(
  { inbox_settings }: Row<"accounts">,
  changes: Partial<InboxSettings> = {},
): string {
  const given = Object.entries(changes).filter(([, value]) => value !== undefined);
  return JSON.stringify({ ...JSON.parse(inbox_settings), ...Object.fromEntries(given) });
}
