// Paid nudges are worded from status, reference and business name alone, and never from the
// caller's own text.
import type { InboxSettings, PaidChannel } from "../accounts/inbox-settings.ts";
import type { OrderStatus } from "../db/inbox-tables.ts";
import type { Template } from "../messages/content.ts";
import type { Update } from "./updates.ts";

/** Each completes "Your order …". */
export const ORDER_NEWS: Readonly<Record<OrderStatus, string>> = {
  confirmed: "is confirmed",
  shipped: "has shipped",
  ready_for_pickup: "is ready for pickup",
  delivered: "was delivered",
  cancelled: "was cancelled",
  refunded: "was refunded",
  delayed: "is delayed",
};

/** A phone would make a link of `evil.example`, so a dot must come before a digit. */
function isShowable(reference: string): boolean {
  return /^#?[a-z\d]([\w/#-]|\.\d)*$/i.test(reference) && reference.split(".").length <= 3;
}

/** The link is added after either. Nothing if WhatsApp's template could not be filled. */
export function wordNudge(
  channel: PaidChannel,
  update: Pick<Update, "reference" | "order_status">,
  { businessName, whatsappTemplate: name, whatsappLanguage: language }: InboxSettings,
): { readonly body: string; readonly template?: Template } | undefined {
  const reference = update.reference && isShowable(update.reference) ? update.reference : undefined;
  const news = update.order_status && ORDER_NEWS[update.order_status];
  if (channel === "whatsapp") {
    if (!reference || !news) return undefined;
    return { body: "", template: { name, language, parameters: [businessName, reference, news] } };
  }
  if (!reference && !news) return { body: `${businessName} has an update for you.` };
  return {
    body: `${businessName}: your order ${reference ? `${reference} ` : ""}${news ?? "has an update"}.`,
  };
}
