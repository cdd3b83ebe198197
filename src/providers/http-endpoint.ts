import { Client } from "undici";
import { type HttpAnswer, type HttpResult, POOL_OPTIONS } from "../support/http-post.ts";
import { callThread } from "./calls/thread.ts";

export type { HttpAnswer };

/** Where one provider is called. Its connections close by themselves when idle. */
export class HttpEndpoint {
  readonly #origin: string;
  readonly #pathPrefix: string;

  constructor(baseUrl: string) {
    const { origin, pathname } = new URL(baseUrl);
    this.#pathPrefix = pathname.replace(/\/$/, "");
    this.#origin = origin;
    // Started now, so that the first message does not wait for it.
    callThread();
  }

  post(
    path: string,
    headers: Record<string, string>,
    body: string,
    deadlineMs: number,
  ): Promise<HttpResult> {
    const post = { origin: this.#origin, path: this.#pathPrefix + path, headers, body };
    return callThread().post(post, deadlineMs);
  }

  /** GETs something that needs our credentials. `alsoFine` matches a refusal that proves them good. */
  async check(
    path: string,
    headers: Record<string, string>,
    timeoutMs: number,
    alsoFine?: RegExp,
  ): Promise<string | undefined> {
    const client = new Client(this.#origin, POOL_OPTIONS);
    try {
      const signal = AbortSignal.timeout(timeoutMs);
      const { statusCode, body } = await client.request({
        method: "GET",
        path: this.#pathPrefix + path,
        headers,
        signal,
      });
      const text = await body.text();
      if (statusCode < 300 || alsoFine?.test(text)) return undefined;
      return `It answers ${statusCode}.${statusCode < 500 ? " Check its credentials and settings." : ""}`;
    } catch (error) {
      return `It does not answer (${(error as Error).message}).`;
    } finally {
      await client.destroy();
    }
  }
}

/** `Retry-After`, in seconds or as a date. */
export function retryAfterMs({ retryAfter: value = "" }: HttpAnswer): number | undefined {
  const delayMs = /^[\d.]+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return delayMs > 0 ? Math.ceil(delayMs) : undefined;
}
