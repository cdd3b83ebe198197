import type { FastifyInstance } from "fastify";
import { invalid } from "./api-error.ts";
import { excessIn } from "./json-shape.ts";

export const JSON_TYPE = "application/json; charset=utf-8";

// Fatal, because a lenient decoder would text the customer a row of replacement characters.
const utf8 = new TextDecoder("utf-8", { fatal: true });

/** Reads bodies of this content type as JSON, and refuses others. */
export function acceptOnlyJson(app: FastifyInstance, contentType = "application/json"): void {
  app.removeAllContentTypeParsers();
  app.addContentTypeParser(contentType, { parseAs: "buffer" }, (_, bytes: Buffer, done) => {
    const excess = excessIn(bytes);
    if (excess) return done(invalid("", excess));
    let body: unknown;
    try {
      // Clients often set the type on a call that has no body, such as a cancel.
      body = bytes.length > 0 ? JSON.parse(utf8.decode(bytes)) : undefined;
    } catch (error) {
      const problem = error instanceof SyntaxError ? `JSON: ${error.message}` : "UTF-8";
      return done(invalid("", `is not valid ${problem}`));
    }
    done(null, body);
  });
}
