import { createHmac } from "node:crypto";
import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import type { LookupFunction } from "node:net";
import { Agent } from "undici";
import type { Row } from "../db/tables.ts";
import { POOL_OPTIONS, postOnce } from "../support/http-post.ts";
import type { AddressGuard } from "./address-guard.ts";
import type { Endpoint } from "./endpoints.ts";
import { FORMATS } from "./formats.ts";

export const ANSWER_TIMEOUT_MS = 10_000;
const ADDRESS_REFUSED = "address_refused";

/** How one POST went: the receiver's status, or why there was none. */
export type PostResult = { readonly status: number } | { readonly error: string };

export const succeeded = (result: PostResult) => "status" in result && result.status < 300;

export const describeFailure = (result: PostResult): string =>
  "status" in result ? `HTTP ${result.status}` : result.error;

/** Signs and posts events, to permitted addresses only. */
export class Poster {
  readonly #guard: AddressGuard;
  readonly #agents: Readonly<Record<"http" | "https", Agent>>;
  readonly #lookUps = new Map<string, Promise<LookupAddress[]>>();

  constructor(guard: AddressGuard) {
    this.#guard = guard;
    const agent = (protocol: string) =>
      new Agent({
        ...POOL_OPTIONS,
        connect: { autoSelectFamily: true, lookup: this.#guardedLookUp(protocol) },
      });
    this.#agents = { http: agent("http:"), https: agent("https:") };
  }

  async post(
    { api, secret }: Endpoint,
    url: string,
    { event_id, body }: Pick<Row<"webhook_deliveries">, "event_id" | "body">,
  ): Promise<PostResult> {
    // A literal address is never looked up, and the configuration may have changed since it was set.
    if (this.#guard.faultOf(url)) return { error: ADDRESS_REFUSED };
    const { protocol, origin, pathname, search } = new URL(url);
    const seconds = Math.floor(Date.now() / 1000);
    const signature = createHmac("sha256", secret).update(`${seconds}.${body}`).digest("hex");
    const headers = {
      "content-type": "application/json",
      "user-agent": "Sendonce",
      ...FORMATS[api].headers(`t=${seconds},v1=${signature}`, event_id),
    };
    const result = await postOnce(
      this.#agents[protocol === "http:" ? "http" : "https"],
      { origin, path: pathname + search, headers, body },
      performance.now() + ANSWER_TIMEOUT_MS,
    );
    return result.kind === "answered" ? { status: result.status } : { error: result.code };
  }

  async close(): Promise<void> {
    await Promise.all(Object.values(this.#agents).map((agent) => agent.destroy()));
  }

  // The socket connects to the very addresses that were judged, so a name cannot change in between.
  #guardedLookUp(protocol: string): LookupFunction {
    return (hostname, _, done) => {
      this.#lookUp(hostname).then(
        (addresses) => {
          const permitted = addresses.filter(({ address }) =>
            this.#guard.permits(address, protocol),
          );
          const refusal = Object.assign(new Error(ADDRESS_REFUSED), { code: ADDRESS_REFUSED });
          done(permitted.length > 0 ? null : refusal, permitted);
        },
        (error) => done(error, []),
      );
    };
  }

  // Look-ups share a few threads with the whole process. A name that hangs may hold only one.
  #lookUp(hostname: string): Promise<LookupAddress[]> {
    let running = this.#lookUps.get(hostname);
    if (!running) {
      running = lookup(hostname, { all: true }).finally(() => this.#lookUps.delete(hostname));
      this.#lookUps.set(hostname, running);
    }
    return running;
  }
}
