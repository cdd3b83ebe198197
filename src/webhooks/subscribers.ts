import type { Reader } from "../db/reader.ts";
import type { Topic } from "../db/topics.ts";
import type { Transaction } from "../db/transaction.ts";
import { groupBy } from "../support/collections.ts";
import { newId } from "../support/ids.ts";
import type { Endpoint } from "./endpoints.ts";

export interface WebhookEvent {
  readonly type: string;
  readonly accountId: number;
  readonly profileId: number | null;
  readonly data: { readonly id: string };
}

/** An endpoint has something due. */
export const DELIVERY_DUE: Topic<Pick<Endpoint, "id" | "account_id">> = { name: "delivery due" };

/** UTC, in whole seconds. */
export const eventTime = (ms: number): string => `${new Date(ms).toISOString().slice(0, 19)}Z`;

/** The endpoints of a transaction's accounts. An event commits with its cause, or not at all. */
export class Subscribers {
  readonly #byAccount: Map<number, (Endpoint & { readonly types: ReadonlySet<string> })[]>;

  private constructor(endpoints: readonly Endpoint[]) {
    const parsed = endpoints.map((row) => ({
      ...row,
      types: new Set<string>(JSON.parse(row.event_types)),
    }));
    this.#byAccount = groupBy(parsed, (endpoint) => endpoint.account_id);
  }

  static async load(reader: Reader, accountIds: readonly number[]): Promise<Subscribers> {
    return new Subscribers(await reader.rowsBy("webhook_endpoints", "account_id", accountIds));
  }

  /** Lets a busy path skip making events that nobody would get. */
  has(accountId: number): boolean {
    return this.#byAccount.has(accountId);
  }

  publish(tx: Transaction, { type, accountId, profileId, data }: WebhookEvent): void {
    const endpoints = this.#byAccount
      .get(accountId)
      ?.filter(
        ({ types, profile_id }) => types.has(type) && (profile_id ?? profileId) === profileId,
      );
    if (!endpoints?.length) return;

    const id = newId("evt", tx.nowMs);
    const org_id = tx.account(accountId).public_id;
    const body = JSON.stringify({ id, type, created_at: eventTime(tx.nowMs), org_id, data });
    for (const endpoint of endpoints) {
      tx.insert("webhook_deliveries", {
        endpoint_id: endpoint.id,
        event_id: id,
        event_type: type,
        subject_id: data.id,
        status: "pending",
        due_at_ms: tx.nowMs,
        failures: 0,
        tries: "[]",
        created_at_ms: tx.nowMs,
        body,
      });
      tx.announce(DELIVERY_DUE, endpoint);
    }
  }
}
