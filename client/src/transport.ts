import { randomUUID } from "node:crypto";
import { type Agent, validateHeaderValue } from "node:http";
import { setTimeout } from "node:timers/promises";
import { AbortedError, RefusedError, TransientError, ValidationError } from "./errors.ts";
import { exchange, type Setback, type Success } from "./exchange.ts";
import type { Api } from "./outcomes.ts";

export interface ConnectionOptions {
  /** The server's base URL, like `http://127.0.0.1:8787`. */
  readonly url: string | undefined;
  /** Tries after the first. The default is 8. Inside a job runner, give 0 and your own key. */
  readonly retries?: number;
  /** For each try, or 0 for no limit. The default is 30,000. */
  readonly timeoutMs?: number;
  /** A longer `Retry-After` ends the call instead. The default is 60,000. */
  readonly maxRetryAfterMs?: number;
  /** An `http.Agent` or `https.Agent`, for a proxy or your own certificates. */
  readonly agent?: object;
  /** Waits between tries. Replace it to test without waiting. */
  readonly sleep?: (ms: number, signal: AbortSignal | undefined) => Promise<void>;
}

export interface CallOptions extends Pick<ConnectionOptions, "retries" | "timeoutMs"> {
  readonly signal?: AbortSignal;
}

export interface KeyedOptions extends CallOptions {
  /** Without one the client makes its own, which covers this call's retries and no later call. */
  readonly idempotencyKey?: string | undefined;
}

export type Keyed<Body> = Body & {
  readonly idempotencyKey: string;
  /** An earlier try or call was accepted, and this is its stored answer. */
  readonly replayed: boolean;
};

interface Call extends KeyedOptions {
  readonly method: string;
  readonly path: string;
  readonly body?: object | undefined;
  /** An earlier call, perhaps by another process, may have used its key or its items' keys. */
  readonly mayBeRepeat?: boolean;
  readonly proof?: string;
}

const FIRST_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 10_000;
/** A timer takes anything longer for no wait at all. */
const NEVER_MS = 2 ** 31 - 1;

/** Makes a call's tries. Its key and its bytes are fixed before the first. */
export class Transport {
  readonly #api: Api;
  readonly #base: string;
  readonly #credential: Readonly<Record<string, string>>;
  readonly #options: ConnectionOptions;

  constructor(api: Api, credential: Record<string, string>, options: ConnectionOptions) {
    const url = URL.parse(required("url", options.url));
    if (!url || !/^https?:$/.test(url.protocol) || url.href !== url.origin + url.pathname)
      throw new TypeError("url must be an http or https URL with no login or query.");
    this.#api = api;
    this.#base = url.href.replace(/\/+$/, "") + api.prefix;
    for (const [name, value] of Object.entries(credential)) validateHeaderValue(name, value);
    this.#credential = credential;
    this.#options = options;
  }

  async call<Body>(
    method: string,
    path: string,
    body?: object,
    options?: CallOptions,
  ): Promise<Body> {
    return (await this.#run({ ...options, method, path, body })).body as Body;
  }

  get<Body>(path: string, query: object = {}, options?: CallOptions): Promise<Body> {
    const given = Object.entries(query).filter(([, value]) => value !== undefined);
    const search = given.length > 0 ? `?${new URLSearchParams(given)}` : "";
    return this.call("GET", path + search, undefined, options);
  }

  /** These routes take no key, so a second try would make another, or hide the first one's secret. */
  create<Body>(path: string, body: object, options?: CallOptions): Promise<Body> {
    return this.call("POST", path, body, { ...options, retries: 0 });
  }

  async keyed<Body>(
    path: string,
    body: object | undefined,
    proof: keyof Body & string,
    options: KeyedOptions = {},
    hasItemKeys = false,
  ): Promise<Keyed<Body>> {
    const { idempotencyKey = randomUUID() } = options;
    // HTTP would trim or refuse anything else, and the server would see another key or none.
    if (typeof idempotencyKey !== "string" || !/^[!-~]([ -~]*[!-~])?$/.test(idempotencyKey)) {
      throw new ValidationError({
        code: "invalid_idempotency_key",
        message:
          "idempotencyKey must be a string of printable ASCII. keyFor makes one from any text.",
        mayHaveBeenSent: false,
        tries: 0,
        idempotencyKey,
      });
    }
    const mayBeRepeat = hasItemKeys || options.idempotencyKey !== undefined;
    const success = await this.#run({
      ...options,
      method: "POST",
      path,
      body,
      idempotencyKey,
      mayBeRepeat,
      proof,
    });
    return { ...(success.body as Body), idempotencyKey, replayed: success.replayed };
  }

  async #run(call: Call): Promise<Success> {
    const { method, idempotencyKey, signal } = call;
    const { agent, sleep = pause, maxRetryAfterMs = 60_000 } = this.#options;
    const retries = call.retries ?? this.#options.retries ?? 8;
    const timeoutMs = Math.min(
      (call.timeoutMs ?? this.#options.timeoutMs ?? 30_000) || NEVER_MS,
      NEVER_MS,
    );
    const body = call.body && JSON.stringify(call.body);
    const headers = { ...this.#credential };
    if (body) headers["content-type"] = "application/json";
    if (idempotencyKey) headers["idempotency-key"] = idempotencyKey;
    const url = new URL(this.#base + call.path);
    const request = {
      url,
      method,
      headers,
      body,
      timeoutMs,
      signal,
      agent: agent as Agent | undefined,
    };

    const setbacks: Setback[] = [];
    while (!signal?.aborted) {
      const outcome = await exchange(this.#api, request, call.proof);
      if (!("Class" in outcome)) return outcome;
      setbacks.push(outcome);
      const { Class, retryAfterMs = 0 } = outcome;
      const isTransient = Class.prototype instanceof TransientError;
      if (isTransient && signal?.aborted) break;
      if (!isTransient || !(setbacks.length <= retries) || retryAfterMs > maxRetryAfterMs)
        throw errorOf(call, setbacks, outcome);
      // Full jitter, on top of what the server asks for, so that callers do not return together.
      const backoffMs = Math.min(MAX_BACKOFF_MS, FIRST_BACKOFF_MS * 2 ** (setbacks.length - 1));
      await sleep(retryAfterMs + Math.random() * backoffMs, signal);
    }
    const message = "The call was aborted.";
    throw errorOf(call, setbacks, {
      Class: AbortedError,
      code: "aborted",
      message,
      cause: signal?.reason,
    });
  }
}

function errorOf(call: Call, setbacks: readonly Setback[], last: Omit<Setback, "leavesDoubt">) {
  const { idempotencyKey, mayBeRepeat } = call;
  // The server looks the key up before it refuses, so a refusal clears every earlier doubt.
  const isRefusal = last.Class === RefusedError || last.Class.prototype instanceof RefusedError;
  const isInDoubt = mayBeRepeat || setbacks.some(({ leavesDoubt }) => leavesDoubt);
  return new last.Class({
    ...last,
    idempotencyKey,
    mayHaveBeenSent: idempotencyKey !== undefined && !isRefusal && isInDoubt,
    requestId: setbacks.findLast(({ requestId }) => requestId)?.requestId,
    messageId: setbacks.findLast(({ messageId }) => messageId)?.messageId,
    tries: setbacks.length,
  });
}

/** An abort ends it early. */
const pause = (ms: number, signal: AbortSignal | undefined) =>
  setTimeout(ms, undefined, { signal }).catch(() => {});

/** Settings take `undefined` so that they can come straight from the environment. */
export function required(name: string, value: string | undefined): string {
  if (value?.trim()) return value.trim();
  throw new TypeError(`${name} is required.`);
}

/** A path whose values stay one segment each. */
export function path(
  literals: TemplateStringsArray,
  ...values: readonly (string | number)[]
): string {
  const segments = values.map((value) => {
    if (/^\.{0,2}$/.test(String(value ?? ""))) throw new TypeError(`"${value}" is not an id.`);
    return encodeURIComponent(value);
  });
  return String.raw({ raw: literals }, ...segments);
}
