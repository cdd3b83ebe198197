import { type Agent, request as httpRequest, type IncomingHttpHeaders } from "node:http";
import { request as httpsRequest } from "node:https";

export interface Request {
  readonly url: URL;
  readonly method: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string | undefined;
  /** For the whole exchange. */
  readonly timeoutMs: number;
  readonly signal: AbortSignal | undefined;
  readonly agent: Agent | undefined;
}

export interface Response {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly text: string;
}

export const TIMEOUT = "timeout";

/**
 * One request, which fails unless the whole answer comes. Unlike `fetch` it neither repeats a request
 * nor follows a redirect, which would take the secret elsewhere, and it takes a third of the time.
 */
export async function send({ url, body, timeoutMs, ...options }: Request): Promise<Response> {
  const { promise, resolve, reject } = Promise.withResolvers<Response>();
  const request = (url.protocol === "https:" ? httpsRequest : httpRequest)(
    url,
    options,
    (response) => {
      let text = "";
      response.setEncoding("utf8").on("error", reject);
      response.on("data", (chunk) => {
        text += chunk;
      });
      response.on("end", () =>
        resolve({ status: response.statusCode ?? 0, headers: response.headers, text }),
      );
    },
  );
  using _timer = setTimeout(() => {
    request.destroy(Object.assign(new Error(`none in ${timeoutMs} ms`), { code: TIMEOUT }));
  }, timeoutMs);
  request.on("error", reject).end(body);
  return await promise;
}
