import type { IncomingHttpHeaders } from "node:http";
import type { Static, TObject } from "typebox";
import type { Channel, MessageType } from "../db/tables.ts";
import type { Email, Template } from "../messages/content.ts";

/** Names one attempt. It travels to the provider and comes back on receipts. */
export interface AttemptRef {
  readonly messageId: string;
  readonly number: number;
}

export interface OutgoingText {
  readonly attempt: AttemptRef;
  readonly type: Exclude<MessageType, "email">;
  readonly from: string;
  readonly to: string;
  /** Empty when there is only media or a template. */
  readonly body: string;
  /** For MMS and RCS. */
  readonly mediaUrls: readonly string[];
  readonly template?: Template;
}

export interface OutgoingEmail extends Email {
  readonly attempt: AttemptRef;
  readonly type: "email";
  readonly from: string;
  /**
   * The only addresses that this call may deliver to: the others are suppressed or have had their
   * turn. It holds one of `to` or `cc`, or else a single address.
   */
  readonly recipients: readonly string[];
  /** The plain text. Empty when there is only HTML. */
  readonly body: string;
  readonly headers?: Readonly<Record<string, string>>;
}

export type Outgoing = OutgoingText | OutgoingEmail;

/** `code` is safe to log and to show: it never holds an address, a text or a secret. */
export type CallOutcome =
  | {
      readonly kind: "accepted";
      readonly providerRef?: string;
      /** What became of it, if that is known at once. */
      readonly receipt?: Pick<Receipt, "outcome" | "code">;
    }
  /** Refused for good. `bounced`: the mailbox does not exist, so it is to be suppressed. */
  | { readonly kind: "rejected"; readonly code: string; readonly bounced?: boolean }
  /** Certainly not sent, and worth trying again. */
  | {
      readonly kind: "unavailable";
      readonly code: string;
      readonly retryAfterMs?: number;
      /** The provider is well and will take other messages: only this recipient must wait. */
      readonly recipientOnly?: boolean;
    }
  /** Perhaps sent: another try could be a duplicate. */
  | { readonly kind: "unknown"; readonly code: string; readonly recipientOnly?: boolean };

export type Refused = Extract<CallOutcome, { kind: "rejected" | "unavailable" }>;

export type SendOutcome = CallOutcome & {
  /** An email's addresses that were turned down one by one. The outcome is for the rest. */
  readonly refused?: ReadonlyMap<string, Refused>;
};

/** It says nothing against the message, which waits for the operator's fix. */
export const CREDENTIALS_REFUSED = { kind: "unavailable", code: "credentials_refused" } as const;

export interface Callback {
  /** With its `?`, as it arrived, or empty. */
  readonly search: string;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer;
}

/** Any receipt proves that the provider took the call, for all of its recipients. */
export interface Receipt {
  readonly attempt: AttemptRef;
  readonly outcome: "sent" | "undelivered" | "delivered" | "read";
  /** The one address of an email that this is about, in lower case. Absent: all of them. */
  readonly recipient?: string;
  /** `bounced` (for good) and `complained` suppress the address. */
  readonly signal?: "bounced" | "complained" | "clicked";
  readonly providerRef?: string;
  readonly code?: string;
}

/** Something that a person sent or did. Addresses are as a caller would write them. */
export interface Inbound {
  /** The provider's id for it, which is the same when the callback is repeated. */
  readonly providerRef: string;
  readonly type: MessageType;
  readonly from: string;
  /** What the account's sender may be called, likeliest first. Empty if the provider does not say. */
  readonly to: readonly string[];
  /** Absent when consent changed with no message, as when a bot is blocked. */
  readonly content?: {
    readonly body: string;
    readonly mediaUrls?: readonly string[];
    readonly subject?: string;
  };
  /** Set when the provider has itself taken it for a keyword or a change of consent. */
  readonly intent?: "stop" | "start" | "help";
  /** The provider answers this keyword by itself. */
  readonly answered?: boolean;
  /** When the person sent it, if the provider says. */
  readonly sentAtMs?: number;
}

/** A true callback with nothing of ours in it is `verified` and empty, so that it is not repeated. */
export type CallbackReading =
  | {
      readonly kind: "verified";
      readonly receipts?: readonly Receipt[];
      readonly inbound?: readonly Inbound[];
      /** What the provider expects back with its 200. */
      readonly answer?: { readonly contentType: string; readonly body: string };
    }
  | { readonly kind: "forged" }
  | { readonly kind: "malformed"; readonly reason: string };

/** Speaks one provider's protocol. It reports what happened: it never retries, and has no store. */
export interface Provider<Message extends Outgoing = Outgoing> {
  /** `deadlineMs`, on `performance.now()`, bounds the whole call. Nothing is written after it. */
  send(message: Message, deadlineMs: number): Promise<SendOutcome>;
  /** Present when the provider is set up to call back: `POST /callbacks/NAME`. */
  readCallback?(callback: Callback): CallbackReading;
  /** For a provider that first checks the URL with a GET. Gives the text to echo, if it is true. */
  readHandshake?(query: URLSearchParams): string | undefined;
  /**
   * Present when the provider itself drops a repeat of an attempt, so that a lost answer can be
   * asked for again. `send` must then make the same bytes from the same message.
   */
  readonly deduplication?: {
    readonly windowMs: number;
    /** A hash of whatever decides whose keys these are. Attempts are repeated only within it. */
    readonly scope: string;
  };
  /** Logs in, and sends nothing. Says what is wrong, if anything is. */
  check(timeoutMs: number): Promise<string | undefined>;
  close?(): Promise<void>;
}

interface ProviderContext {
  /** Where the provider can reach `POST /callbacks/NAME`, if it can. */
  readonly callbackUrl: string | undefined;
}

export interface ProviderType<
  Settings extends TObject = TObject,
  Message extends Outgoing = Outgoing,
> {
  readonly channels: readonly Channel[];
  /** Each property's `description` completes "It must be …". */
  readonly settings: Settings;
  /** What callbacks need, like "--public-url and authToken". Absent if there never are any. */
  readonly callbacksNeed?: string;
  /** Throws a `SettingError` for settings that do not go together. */
  create(settings: Static<Settings>, context: ProviderContext): Provider<Message>;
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
  readonly type: Pick<ProviderType, "channels" | "callbacksNeed">;
  readonly provider: Provider;
  /** Open calls on this node. */
  readonly concurrency: number;
  readonly timeoutMs: number;
  /** Calls begun by this node. */
  readonly ratePerSecond?: number;
}
