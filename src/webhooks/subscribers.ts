import type { Reader } from "../db/reader.ts";
import type { Api } from "../db/tables.ts";
import type { Topic } from "../db/topics.ts";
import type { Transaction } from "../db/transaction.ts";
import { groupBy } from "../support/collections.ts";
import { newId } from "../support/ids.ts";
import type { Endpoint } from "./endpoints.ts";
import { FORMATS } from "./formats.ts";

export interface WebhookEvent {
  readonly api: Api;
  readonly type: string;
  readonly accountId: number;
  readonly profileId?: number | null;
  /** What it is about. Events of one subject keep their order, and are erased together. */
  readonly subjectId: string;
  readonly data: object;
}

/** An endpoint has something due. */
export const DELIVERY_DUE: Topic<Pick<Endpoint, "id" | "account_id">> = { name: "delivery due" };

/** The endpoints of a transaction's accounts. An event commits with its cause, or not at all. */
export class Subscribers {
  readonly #byAccount: Map<number, (Endpoint & { readonly types: ReadonlySet<string> })[]>;

  private constructor(endpoints: readonly Endpoint[]) {
    const parsed = endpoints
      .filter((row) => !row.disabled)
      .map((row) => ({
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

  publish(tx: Transaction, event: WebhookEvent): void {
    const { api, type, accountId, profileId = null } = event;
    const endpoints = this.#byAccount
      .get(accountId)
      ?.filter(
        (endpoint) =>
          endpoint.api === api &&
          (endpoint.types.size === 0 || endpoint.types.has(type)) &&
          (endpoint.profile_id ?? profileId) === profileId,
      );
    if (!endpoints?.length) return;

    const id = newId("evt", tx.nowMs);
    const body = FORMATS[api].envelope({ id, ...event }, tx.nowMs, tx.account(accountId).public_id);
    for (const endpoint of endpoints) {
      tx.insert("webhook_deliveries", {
        endpoint_id: endpoint.id,
        event_id: id,
        event_type: type,
        subject_id: event.subjectId,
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
