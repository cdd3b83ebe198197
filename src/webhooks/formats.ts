import type { Api } from "../db/tables.ts";
import { isoTime } from "../support/time.ts";

interface Event {
  readonly id: string;
  readonly type: string;
  readonly data: object;
}

/** All that differs between the two APIs' webhooks. They sign the same bytes in the same way. */
interface Format {
  envelope(event: Event, nowMs: number, accountPublicId: string): string;
  headers(signature: string, eventId: string): Record<string, string>;
  /** An answer with which the receiver turns an event down for good. */
  readonly finalStatus?: number;
  /** After this many deliveries in a row are given up on, the endpoint gets no more. */
  readonly disablesAfter?: number;
}

/** UTC, in whole seconds. */
export const eventTime = (ms: number): string => `${isoTime(ms).slice(0, 19)}Z`;

export const FORMATS: Readonly<Record<Api, Format>> = {
  send: {
    envelope: ({ id, type, data }, nowMs, org_id) =>
      JSON.stringify({ id, type, created_at: eventTime(nowMs), org_id, data }),
    headers: (signature) => ({ "Blocx-Signature": signature }),
  },
  inbox: {
    envelope: ({ id, type, data }, nowMs) =>
      JSON.stringify({ id, type, occurred_at: isoTime(nowMs), data }),
    headers: (signature, eventId) => ({
      "X-BeaconBox-Signature": signature,
      "X-BeaconBox-Delivery": eventId,
    }),
    finalStatus: 400,
    disablesAfter: 5,
  },
};
