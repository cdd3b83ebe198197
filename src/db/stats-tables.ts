/** Figures by the hour, so that the dashboard never reads the messages to count them. */
export interface StatsTables {
  /** Exact. A message stays in the hour that accepted it, and moves between the outcomes. */
  message_stats: {
    hour_ms: number;
    account_id: number;
    accepted: number;
    /** With no receipt yet. */
    sent: number;
    delivered: number;
    failed: number;
    unknown: number;
    /** Cancelled or skipped. */
    stopped: number;
    /** Whatever became of them, as a pretend delivery must not raise the rate. */
    sandbox: number;
    /** How many a provider took, and their time from falling due until then. */
    timed: number;
    wait_ms: number;
    /** Charged in this hour, less refunds. */
    spend_micros: number;
  };
  /** This and the next two are written a second late, so a crash loses that second's counts. */
  caller_stats: {
    hour_ms: number;
    account_id: number;
    credential_id: string;
    /** Messages that replays and the repeat guard kept from going again, and their price. */
    prevented: number;
    saved_micros: number;
    unkeyed: number;
    conflicts: number;
    /** Those that the repeat guard caught. */
    repeats: number;
  };
  provider_stats: {
    hour_ms: number;
    provider: string;
    accepted: number;
    rejected: number;
    unavailable: number;
    unknown: number;
    call_ms: number;
  };
  /** Requests that found their key used. */
  retries: {
    id: string;
    key_hash: string;
    credential_id: string;
    kind: "replay" | "conflict";
    /** What the key had made. */
    message_id: string | null;
    times: number;
    /** Of the first. */
    created_at_ms: number;
  };
}
