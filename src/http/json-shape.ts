const MAX_JSON_DEPTH = 64;
/** A full batch with every field set has some 80,000. */
const MAX_JSON_VALUES = 100_000;

const [QUOTE, BACKSLASH, COMMA, OPEN_ARRAY, CLOSE_ARRAY, OPEN_OBJECT, CLOSE_OBJECT] =
  Buffer.from('"\\,[]{}');

/**
 * Says why this JSON is too costly to parse, if it is. A few megabytes of brackets take `JSON.parse`
 * over a second and hundreds of megabytes, and it cannot be stopped part way.
 */
export function excessIn(json: Uint8Array): string | undefined {
  let depth = 0;
  let values = 0;
  for (let at = 0; at < json.length; at++) {
    const byte = json[at];
    if (byte === QUOTE) {
      for (at++; at < json.length && json[at] !== QUOTE; at++) if (json[at] === BACKSLASH) at++;
    } else if (byte === CLOSE_ARRAY || byte === CLOSE_OBJECT) depth -= 1;
    else if (byte === COMMA || byte === OPEN_ARRAY || byte === OPEN_OBJECT) {
      if (byte !== COMMA && ++depth > MAX_JSON_DEPTH)
        return `is nested more than ${MAX_JSON_DEPTH} deep`;
      if (++values > MAX_JSON_VALUES) return `holds more than ${MAX_JSON_VALUES} values`;
    }
  }
  return undefined;
}
