import { providersOf } from "../accounts/routes.ts";
import type { Database } from "../db/database.ts";
import { CommitUnknownError } from "../db/group-commit.ts";
import { MESSAGE_DUE } from "../messages/message.ts";
import type { ConfiguredProvider } from "../providers/provider.ts";
import { groupBy, indexBy } from "../support/collections.ts";
import type { Logger } from "../support/log.ts";
import { Tasks } from "../support/tasks.ts";
import type { Call } from "./call.ts";
import type { LoadVetoes } from "./checks.ts";
import { type Claim, claimingMessages } from "./claim.ts";
import { expireOverdue } from "./expiry.ts";
import { findDueLanes, isUrgent, type Lane, type LaneName, WakingLanes } from "./lanes.ts";
import { reportEndedLeases } from "./leases.ts";
import { type Booking, Line, type OnCall } from "./line.ts";
import { loadPausedProviders } from "./pauses.ts";
import { Recorder } from "./recorder.ts";
import { claimingReplays, findDueReplayLanes } from "./replays.ts";

/** How soon a node notices retries that fall due, ended leases, and what other nodes queued. */
const POLL_MS = 250;
/** The sweep reads the whole queue's index, so it is rarer. */
const EXPIRY_SWEEP_MS = 10_000;

/** Claims queued messages, calls their providers, and records what happened. */
export class Dispatcher {
  readonly onCall: OnCall[] = [];
  readonly #db: Database;
  readonly #log: Logger;
  readonly #lines: Map<string, Line>;
  readonly #recorder: Recorder;
  readonly #claimMessages: ReturnType<typeof claimingMessages>;
  readonly #claimReplays: ReturnType<typeof claimingReplays>;
  readonly #lanes = new WakingLanes();
  readonly #unservedRoutes = new Set<string>();
  readonly #tasks = new Tasks();
  // Once a turn, so that the places freed by many answers are filled by one claim.
  readonly #scheduleClaims = this.#tasks.oncePerTurn(() => this.#shareOutPlaces());
  #paceTimer: NodeJS.Timeout | undefined;

  constructor(
    db: Database,
    providers: readonly ConfiguredProvider[],
    loadVetoes: LoadVetoes,
    log: Logger,
  ) {
    this.#db = db;
    this.#log = log;
    this.#recorder = new Recorder(db, log);
    this.#claimMessages = claimingMessages(loadVetoes);
    this.#claimReplays = claimingReplays(loadVetoes);
    const lines = providers.map(
      (provider) =>
        new Line(provider, db.clock, log, (...call) => {
          for (const listener of this.onCall) listener(...call);
        }),
    );
    this.#lines = indexBy(lines, (line) => line.name);
    db.listeners.add(MESSAGE_DUE, (message) => this.#wake(message));
  }

  start(): void {
    const logFailure = (err: unknown) => this.#log.error({ err }, "could not poll the queue");
    this.#tasks.repeat(() => this.#poll().catch(logFailure), POLL_MS);
    this.#tasks.repeat(() => this.#expire().catch(logFailure), EXPIRY_SWEEP_MS);
  }

  circuits(): Pick<Line, "name" | "isOpen">[] {
    return [...this.#lines.values()];
  }

  /** Resolves when all that can be sent now has been sent and recorded. */
  async drain(): Promise<void> {
    await this.#poll();
    await this.#tasks.idle();
    await this.#expire();
  }

  /** Claims no more, and lets the open calls end and be recorded, so that none becomes unknown. */
  async stop(): Promise<void> {
    clearTimeout(this.#paceTimer);
    await this.#tasks.stop();
    await this.#recorder.flush();
  }

  #expire(): Promise<void> {
    return expireOverdue(this.#db, () => this.#tasks.isStopped);
  }

  async #poll(): Promise<void> {
    // First, so that an outcome that we know is not overtaken by the end of its lease.
    await this.#recorder.retryHeld();
    const nowMs = await this.#db.nowMs();
    const paused = await loadPausedProviders(this.#db);
    this.#lanes.endPauses();
    for (const line of this.#lines.values()) line.isPaused = paused.has(line.name);
    for (const lane of await findDueLanes(this.#db, nowMs)) {
      if (this.#serves(lane)) {
        this.#wake(lane);
      } else if (!this.#unservedRoutes.has(lane.route)) {
        this.#unservedRoutes.add(lane.route);
        this.#log.error(lane, "messages wait for a provider that this node lacks; restart with it");
      }
    }
    for (const lane of await findDueReplayLanes(this.#db, nowMs)) {
      if (this.#serves(lane)) this.#wake(lane);
    }
    const ended = await reportEndedLeases(this.#db, nowMs);
    await Promise.all(ended.map((report) => this.#recorder.settle(report)));
  }

  #serves({ route }: LaneName): boolean {
    return providersOf(route).some((name) => this.#lines.has(name));
  }

  #wake(lane: LaneName): void {
    this.#lanes.wake(lane);
    this.#scheduleClaims();
  }

  #shareOutPlaces(): void {
    if (this.#tasks.isStopped) return;
    const waitsMs = [];
    for (const [line, lanes] of groupBy(this.#lanes.inTurn(), (lane) => this.#lineFor(lane))) {
      if (!line) continue;
      // Urgent lanes are offered every place. What they leave comes round again at once.
      const urgent = lanes.filter(isUrgent);
      this.#share(line, urgent.length > 0 ? urgent : lanes);
      if (line.waitMs > 0) waitsMs.push(line.waitMs);
    }
    clearTimeout(this.#paceTimer);
    if (waitsMs.length > 0)
      this.#paceTimer = setTimeout(this.#scheduleClaims, Math.min(...waitsMs));
  }

  #share(line: Line, lanes: readonly Lane[]): void {
    for (const [served, lane] of lanes.entries()) {
      const { freePlaces } = line;
      if (freePlaces === 0) return;
      this.#lanes.sendToBack(lane);
      this.#tasks.add(this.#claim(lane, line, Math.ceil(freePlaces / (lanes.length - served))));
    }
  }

  #lineFor(lane: Lane): Line | undefined {
    return lane.providers.map((name) => this.#lines.get(name)).find((line) => line?.isUsable);
  }

  async #claim(lane: Lane, line: Line, limit: number): Promise<void> {
    const { wakes } = lane;
    const booking = line.book(limit);
    const { name: provider, leaseMs, deduplication } = line;
    const replayScope = deduplication?.scope ?? null;
    const request = { lane, limit, provider, replayScope, leaseMs, token: booking.token };
    try {
      const { calls, exhausted, isPaused } = await (lane.purpose === "replay"
        ? this.#db.submit(this.#claimReplays, {
            ...request,
            windowMs: deduplication?.windowMs ?? 0,
          })
        : this.#db.submit(this.#claimMessages, request));
      line.cancel(limit - calls.length);
      if (isPaused) this.#lanes.pause(lane);
      else if (exhausted) this.#lanes.rest(lane, wakes);
      for (const call of calls) this.#tasks.add(this.#send(call, line, booking));
      this.#scheduleClaims();
    } catch (err) {
      this.#log.error({ err }, "could not claim messages");
      line.cancel(limit);
      this.#lanes.rest(lane, wakes);
      // The attempts may be on record, and only this node knows that they were never made.
      const claim = err instanceof CommitUnknownError ? (err.output as Claim) : undefined;
      for (const call of claim?.calls ?? []) {
        this.#tasks.add(
          this.#recorder.record(line.disown(call, booking, "claim_unconfirmed"), line),
        );
      }
    }
  }

  async #send(call: Call, line: Line, booking: Booking): Promise<void> {
    const report = await line.make(call, booking);
    // The claim that refills the place is made at the end of this turn. So the outcome commits no
    // later than that claim, and being scheduled first, the claim is in time to share its sync.
    line.release(1);
    this.#scheduleClaims();
    await this.#recorder.record(report, line);
  }
}
