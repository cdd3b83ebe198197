import type { IncomingHttpHeaders } from "node:http";
import type { Static, TObject } from "typebox";
import type { Channel } from "../db/tables.ts";

/** Names one attempt. It travels to the provider and comes back on receipts. */
export interface AttemptRef {
  readonly messageId: string;
  readonly number: number;
}

export interface Outgoing {
  readonly attempt: AttemptRef;
  readonly from: string;
  readonly to: string;
  readonly body: string;
  readonly mediaUrls: readonly string[];
}

/** `code` is safe to log and to show: it never holds an address, a text or a secret. */
export type SendOutcome =
  | { readonly kind: "accepted"; readonly providerRef?: string; readonly delivered?: boolean }
  /** Refused for good. */
  | { readonly kind: "rejected"; readonly code: string }
  /** Certainly not sent, and worth trying again. */
  | { readonly kind: "unavailable"; readonly code: string; readonly retryAfterMs?: number }
  /** Perhaps sent: another try could be a duplicate. */
  | { readonly kind: "unknown"; readonly code: string };

export interface Callback {
  /** With its `?`, as it arrived, or empty. */
  readonly search: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
}

export interface Receipt {
  readonly attempt: AttemptRef;
  readonly outcome: "sent" | "undelivered" | "delivered" | "read";
  readonly providerRef?: string;
  readonly code?: string;
}

export type CallbackReading =
  | { readonly kind: "receipts"; readonly receipts: readonly Receipt[] }
  | { readonly kind: "forged" }
  | { readonly kind: "malformed"; readonly reason: string };

/** Speaks one provider's protocol. It reports what happened: it never retries, and has no store. */
export interface Provider {
  /** `deadlineMs`, on `performance.now()`, bounds the whole call. Nothing is written after it. */
  send(message: Outgoing, deadlineMs: number): Promise<SendOutcome>;
  /** Present when the provider is set up to send receipts. */
  readCallback?(callback: Callback): CallbackReading;
  close(): Promise<void>;
}

export interface ProviderContext {
  /** Where the provider can reach `POST /callbacks/NAME`, if it can. */
  readonly callbackUrl: string | undefined;
}

export interface ProviderType<Settings extends TObject = TObject> {
  readonly channels: readonly Channel[];
  /** Each property's `description` completes "It must be …". */
  readonly settings: Settings;
  /** Throws a `SettingError` for settings that do not go together. */
  create(settings: Static<Settings>, context: ProviderContext): Provider;
}

export class SettingError extends Error {
  readonly setting: string;

  constructor(setting: string, problem: string) {
    super(problem);
    this.setting = setting;
  }
}

/** A provider with the name and bounds that the configuration gave it. */
export interface ConfiguredProvider {
  readonly name: string;
  readonly provider: Provider;
  /** Open calls on this node. */
  readonly concurrency: number;
  readonly timeoutMs: number;
}
