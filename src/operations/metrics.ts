import { sql } from "kysely";
import { Counter, Gauge, Histogram, Registry } from "prom-client";
import { listAccounts } from "../accounts/accounts.ts";
import { termsOf } from "../billing/plans.ts";
import type { Database } from "../db/database.ts";
import { findGap } from "../db/gap.ts";
import type { Dispatcher } from "../dispatch/dispatcher.ts";
import { countRealUnknowns } from "../dispatch/unknowns.ts";
import { SECOND_MS } from "../support/clock.ts";

/** One node's figures for Prometheus. Gauges of the database read the same on every node. */
export class Metrics {
  readonly #db: Database;
  readonly #dispatcher: Dispatcher;
  readonly #counted = new Registry();

  readonly requests = new Histogram({
    name: "sendonce_http_request_seconds",
    help: "Requests answered",
    labelNames: ["method", "route", "status"],
    buckets: [0.005, 0.025, 0.1, 0.5, 2.5],
    registers: [this.#counted],
  });
  readonly replays = new Counter({
    name: "sendonce_replays_total",
    help: "Retries that got the stored answer",
    registers: [this.#counted],
  });

  constructor(db: Database, dispatcher: Dispatcher) {
    this.#db = db;
    this.#dispatcher = dispatcher;
    const calls = new Histogram({
      name: "sendonce_provider_call_seconds",
      help: "Calls to providers",
      labelNames: ["provider", "outcome"],
      buckets: [0.1, 0.25, 1, 5, 30],
      registers: [this.#counted],
    });
    dispatcher.onCall.push((provider, outcome, ms) =>
      calls.observe({ provider, outcome }, ms / SECOND_MS),
    );
  }

  async scrape(): Promise<{ contentType: string; text: string }> {
    const read = new Registry();
    const gauge = (name: string, help: string, labelNames: readonly string[] = []) =>
      new Gauge({ name: `sendonce_${name}`, help, labelNames, registers: [read] });

    gauge("memory_bytes", "The process's resident memory").set(process.memoryUsage.rss());
    const circuits = gauge("circuit_open", "1 while this node holds back from a provider", [
      "provider",
    ]);
    for (const { name, isOpen } of this.#dispatcher.circuits())
      circuits.set({ provider: name }, Number(isOpen));

    // With the database gone, the rest is just what is wanted.
    const state = await this.#readState().catch(() => undefined);
    gauge("database_up", "1 if the database answers").set(state ? 1 : 0);
    if (state) {
      const secondsSince = (ms: number | null) =>
        Math.max(0, state.nowMs - (ms ?? state.nowMs)) / SECOND_MS;
      gauge("held", "1 while a restore or failover awaits the operator").set(state.gap ? 1 : 0);
      gauge("unknown_messages", "Messages that may or may not have been sent").set(state.unknowns);
      gauge("queued_messages", "Messages waiting, scheduled ones too").set(state.queued);
      gauge("oldest_queued_seconds", "How long the longest-waiting message has been due").set(
        secondsSince(state.oldestMs),
      );
      const failing = gauge(
        "webhook_failing_seconds",
        "The age of an endpoint's oldest event that is being retried",
        ["account", "endpoint"],
      );
      for (const { account, endpoint, since_ms } of state.failing)
        failing.set({ account, endpoint }, secondsSince(since_ms));
      const low = gauge("low_balance", "1 for each account under its threshold", ["account"]);
      for (const account of state.accounts) {
        if (
          account.balance_micros < (termsOf(account).lowBalanceMicros ?? Number.NEGATIVE_INFINITY)
        )
          low.set({ account: account.name }, 1);
      }
    }
    return {
      contentType: read.contentType,
      text: await Registry.merge([this.#counted, read]).metrics(),
    };
  }

  async #readState() {
    const db = this.#db;
    const [nowMs, gap, accounts, [queue], unknowns, failing] = await Promise.all([
      db.nowMs(),
      findGap(db),
      listAccounts(db),
      db.all(
        sql<{
          count: number;
          oldest: number | null;
        }>`select count(*) as count, min(due_at_ms) as oldest from messages where status = 'queued'`,
      ),
      countRealUnknowns(db),
      db.all(sql<{ account: string; endpoint: string; since_ms: number }>`
        select name as account, endpoint_id as endpoint, since_ms from (
          select endpoint_id, min(created_at_ms) as since_ms from webhook_deliveries
          where status = 'pending' and failures > 0 group by endpoint_id
        ) failing
        join webhook_endpoints on webhook_endpoints.id = endpoint_id join accounts on accounts.id = account_id`),
    ]);
    return {
      nowMs,
      gap,
      accounts,
      failing,
      queued: queue?.count ?? 0,
      oldestMs: queue?.oldest ?? null,
      unknowns,
    };
  }
}
