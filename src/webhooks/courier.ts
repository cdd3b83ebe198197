import type { Database } from "../db/database.ts";
import { monotonicMs } from "../support/clock.ts";
import type { Logger } from "../support/log.ts";
import { Tasks } from "../support/tasks.ts";
import { CLAIM_MS, claimDeliveries, type Delivery, findDueEndpoints } from "./deliveries.ts";
import type { Endpoint } from "./endpoints.ts";
import { ANSWER_TIMEOUT_MS, type Poster, type PostResult, succeeded } from "./poster.ts";
import { DELIVERY_DUE } from "./subscribers.ts";
import { recordTries } from "./tries.ts";

const POLL_MS = 1000;
const POSTS_PER_ENDPOINT = 64;

/** This node's work for one endpoint. Endpoints share no places, so none can hold up another. */
interface Round {
  readonly endpoint: Pick<Endpoint, "id" | "account_id">;
  /** The latest open post about each subject. The next waits for it, to keep their order. */
  readonly latest: Map<string, Promise<void>>;
  open: number;
  /** A failed post's place stays empty until the next poll, so a dead endpoint costs little. */
  failed: number;
  isDue: boolean;
  isClaiming: boolean;
}

/** Delivers webhook events, at least once each. */
export class Courier {
  readonly #db: Database;
  readonly #poster: Poster;
  readonly #log: Logger;
  readonly #rounds = new Map<string, Round>();
  readonly #tasks = new Tasks();
  readonly #scheduleClaims = this.#tasks.oncePerTurn(() => this.#fillPlaces());

  constructor(db: Database, poster: Poster, log: Logger) {
    this.#db = db;
    this.#poster = poster;
    this.#log = log;
    db.listeners.add(DELIVERY_DUE, (endpoint) => this.#wake(endpoint));
  }

  start(): void {
    const logFailure = (err: unknown) => this.#log.error({ err }, "could not poll for webhooks");
    this.#tasks.repeat(() => this.#poll().catch(logFailure), POLL_MS);
  }

  /** Resolves when what is due now has been tried and recorded. */
  async drain(): Promise<void> {
    await this.#poll();
    await this.#tasks.idle();
  }

  stop(): Promise<void> {
    return this.#tasks.stop();
  }

  async #poll(): Promise<void> {
    const due = await findDueEndpoints(this.#db, await this.#db.nowMs());
    for (const round of this.#rounds.values()) round.failed = 0;
    for (const endpoint of due) this.#wake(endpoint);
  }

  #wake(endpoint: Round["endpoint"]): void {
    const round = this.#rounds.get(endpoint.id);
    if (round) round.isDue = true;
    else {
      const idle = { open: 0, failed: 0, isClaiming: false };
      this.#rounds.set(endpoint.id, { endpoint, latest: new Map(), isDue: true, ...idle });
    }
    this.#scheduleClaims();
  }

  #fillPlaces(): void {
    for (const [id, round] of this.#rounds) {
      const places = POSTS_PER_ENDPOINT - round.open - round.failed;
      if (this.#tasks.isStopped || round.isClaiming) continue;
      if (round.isDue && places > 0) this.#tasks.add(this.#claim(round, places));
      else if (places === POSTS_PER_ENDPOINT) this.#rounds.delete(id);
    }
  }

  async #claim(round: Round, limit: number): Promise<void> {
    round.isClaiming = true;
    round.isDue = false;
    try {
      // A post that starts later, and then needs its failover, could outlast the claim and be doubled.
      const startByMs = monotonicMs(this.#db.clock) + CLAIM_MS - 2 * ANSWER_TIMEOUT_MS;
      const request = { endpoint: round.endpoint, limit };
      const { endpoint, deliveries } = await this.#db.submit(claimDeliveries, request);
      round.isDue ||= deliveries.length === limit;
      if (endpoint)
        for (const delivery of deliveries) this.#startPost(round, endpoint, delivery, startByMs);
    } catch (err) {
      this.#log.error({ err }, "could not claim webhook deliveries");
    }
    round.isClaiming = false;
    this.#scheduleClaims();
  }

  #startPost(round: Round, endpoint: Endpoint, delivery: Delivery, startByMs: number): void {
    const subject = delivery.subject_id;
    const earlier = round.latest.get(subject) ?? Promise.resolve();
    const posted = earlier.then(async () => {
      const mayPost = !this.#tasks.isStopped && monotonicMs(this.#db.clock) < startByMs;
      if (mayPost && !(await this.#deliver(endpoint, delivery))) round.failed += 1;
      if (round.latest.get(subject) === posted) round.latest.delete(subject);
      round.open -= 1;
      this.#scheduleClaims();
    });
    round.open += 1;
    round.latest.set(subject, posted);
    this.#tasks.add(posted);
  }

  async #deliver(endpoint: Endpoint, delivery: Delivery): Promise<boolean> {
    const post = (url: string) => this.#poster.post(endpoint, url, delivery);
    const results: [PostResult, ...PostResult[]] = [await post(endpoint.url)];
    if (endpoint.failover_url && !results.some(succeeded)) {
      results.push(await post(endpoint.failover_url));
    }
    const ids = { endpointId: endpoint.id, eventId: delivery.event_id };
    this.#tasks.add(
      this.#db.submit(recordTries, { endpoint, delivery, results }).then(
        (status) => {
          if (status === "failed") this.#log.error({ ...ids, results }, "gave up on a webhook");
        },
        (err) => this.#log.error({ ...ids, err }, "could not record a webhook; it will repeat"),
      ),
    );
    return results.some(succeeded);
  }
}
