import { providersOf } from "../accounts/routes.ts";
import type { Database } from "../db/database.ts";
import { CommitUnknownError } from "../db/group-commit.ts";
import type { Message } from "../messages/outbox.ts";
import type { ConfiguredProvider } from "../providers/provider.ts";
import { groupBy, indexBy } from "../support/collections.ts";
import type { Logger } from "../support/log.ts";
import { type Claim, claimMessages } from "./claim.ts";
import { findDueLanes, type Lane, WakingLanes } from "./lanes.ts";
import { reportEndedLeases } from "./leases.ts";
import { type Booking, Line } from "./line.ts";
import { Recorder } from "./recorder.ts";

/** How soon a node notices retries that fall due, ended leases, and what other nodes queued. */
const POLL_MS = 250;

/** Claims queued messages, calls their providers, and records what happened. */
export class Dispatcher {
  readonly #db: Database;
  readonly #log: Logger;
  readonly #lines: Map<string, Line>;
  readonly #recorder: Recorder;
  readonly #lanes = new WakingLanes();
  readonly #unservedRoutes = new Set<string>();
  readonly #tasks = new Set<Promise<void>>();
  #pollTimer: NodeJS.Timeout | undefined;
  #claimsScheduled = false;
  #stopped = false;

  constructor(db: Database, providers: readonly ConfiguredProvider[], log: Logger) {
    this.#db = db;
    this.#log = log;
    this.#recorder = new Recorder(db, log, (message) => this.wake(message));
    const lines = providers.map((provider) => new Line(provider, db.clock, log));
    this.#lines = indexBy(lines, (line) => line.name);
  }

  start(): void {
    this.#track(this.#pollAndRepeat());
  }

  /** Tells of a message that is due now, so that it need not wait for the poll. */
  wake({ route, account_id }: Pick<Message, "route" | "account_id">): void {
    this.#lanes.wake(route, account_id);
    this.#scheduleClaims();
  }

  /** Resolves when all that can be sent now has been sent and recorded. */
  async drain(): Promise<void> {
    await this.#poll();
    await this.#idle();
  }

  /** Claims no more, and lets the open calls end and be recorded, so that none becomes unknown. */
  async stop(): Promise<void> {
    this.#stopped = true;
    clearTimeout(this.#pollTimer);
    await this.#idle();
    await this.#recorder.flush();
  }

  async #idle(): Promise<void> {
    while (this.#tasks.size > 0) await Promise.all(this.#tasks);
  }

  #track(task: Promise<void>): void {
    const tracked = task.then(() => void this.#tasks.delete(tracked));
    this.#tasks.add(tracked);
  }

  async #pollAndRepeat(): Promise<void> {
    await this.#poll().catch((err) => this.#log.error({ err }, "could not poll the queue"));
    if (!this.#stopped) this.#pollTimer = setTimeout(() => this.start(), POLL_MS);
  }

  async #poll(): Promise<void> {
    // First, so that an outcome that we know is not overtaken by the end of its lease.
    await this.#recorder.retryHeld();
    const nowMs = await this.#db.nowMs();
    for (const lane of await findDueLanes(this.#db, nowMs)) {
      if (providersOf(lane.route).some((name) => this.#lines.has(name))) {
        this.wake(lane);
      } else if (!this.#unservedRoutes.has(lane.route)) {
        this.#unservedRoutes.add(lane.route);
        this.#log.error(lane, "messages wait for a provider that this node lacks; restart with it");
      }
    }
    const ended = await reportEndedLeases(this.#db, nowMs);
    await Promise.all(ended.map((report) => this.#recorder.settle(report)));
  }

  // Once a turn, so that the places freed by many answers are filled by one claim.
  #scheduleClaims(): void {
    if (this.#claimsScheduled) return;
    this.#claimsScheduled = true;
    this.#track(
      new Promise(setImmediate).then(() => {
        this.#claimsScheduled = false;
        if (!this.#stopped) this.#shareOutPlaces();
      }),
    );
  }

  #shareOutPlaces(): void {
    for (const [line, lanes] of groupBy(this.#lanes.inTurn(), (lane) => this.#lineFor(lane))) {
      for (const [served, lane] of lanes.entries()) {
        if (!line || line.freePlaces === 0) break;
        this.#lanes.sendToBack(lane);
        this.#track(this.#claim(lane, line, Math.ceil(line.freePlaces / (lanes.length - served))));
      }
    }
  }

  #lineFor(lane: Lane): Line | undefined {
    return lane.providers.map((name) => this.#lines.get(name)).find((line) => line?.isUsable);
  }

  async #claim(lane: Lane, line: Line, limit: number): Promise<void> {
    const { wakes } = lane;
    const booking = line.book(limit);
    const request = {
      lane,
      limit,
      provider: line.name,
      leaseMs: line.leaseMs,
      token: booking.token,
    };
    try {
      const { messages, exhausted } = await this.#db.submit(claimMessages, request);
      line.release(limit - messages.length);
      if (exhausted) this.#lanes.rest(lane, wakes);
      for (const message of messages) this.#track(this.#send(message, line, booking));
      this.#scheduleClaims();
    } catch (err) {
      this.#log.error({ err }, "could not claim messages");
      line.release(limit);
      this.#lanes.rest(lane, wakes);
      // The attempts may be on record, and only this node knows that they were never made.
      const claim = err instanceof CommitUnknownError ? (err.output as Claim) : undefined;
      for (const message of claim?.messages ?? []) {
        this.#track(this.#recorder.record(line.disown(message, booking), line));
      }
    }
  }

  async #send(message: Message, line: Line, booking: Booking): Promise<void> {
    const report = await line.call(message, booking);
    // Submitted before the place is freed, so it commits no later than the claim that refills it.
    const recorded = this.#recorder.record(report, line);
    line.release(1);
    this.#scheduleClaims();
    await recorded;
  }
}
