import { Pool } from "undici";
import { type HttpAnswer, type HttpResult, POOL_OPTIONS, postOnce } from "../support/http-post.ts";

export type { HttpAnswer, HttpResult };

/** The connections to one provider. */
export class HttpEndpoint {
  readonly #pool: Pool;
  readonly #pathPrefix: string;

  constructor(baseUrl: string) {
    const { origin, pathname } = new URL(baseUrl);
    this.#pathPrefix = pathname.replace(/\/$/, "");
    this.#pool = new Pool(origin, POOL_OPTIONS);
  }

  post(
    path: string,
    headers: Record<string, string>,
    body: string,
    deadlineMs: number,
  ): Promise<HttpResult> {
    return postOnce(this.#pool, { path: this.#pathPrefix + path, headers, body }, deadlineMs);
  }

  /** GETs something that needs our credentials. `alsoFine` matches a refusal that proves them good. */
  async check(
    path: string,
    headers: Record<string, string>,
    timeoutMs: number,
    alsoFine?: RegExp,
  ): Promise<string | undefined> {
    try {
      const signal = AbortSignal.timeout(timeoutMs);
      const { statusCode, body } = await this.#pool.request({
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
    }
  }

  close(): Promise<void> {
    return this.#pool.destroy();
  }
}

/** `Retry-After`, in seconds or as a date. */
export function retryAfterMs({ headers }: HttpAnswer): number | undefined {
  const value = headers["retry-after"] ?? "";
  const delayMs = /^[\d.]+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now();
  return delayMs > 0 ? Math.ceil(delayMs) : undefined;
}
