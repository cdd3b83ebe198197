// Values that parsers get wrong, for fuzzing.
import * as fc from "fast-check";

/** Set these to search further than the suite has time for. */
export const SEED = Number(process.env.FUZZ_SEED ?? 8);
export const RUNS = Number(process.env.FUZZ_RUNS ?? 20);

const NASTY = [
  ...[
    "",
    " ",
    "\0",
    "\ud800",
    "\u202e",
    "\r\nBcc: x",
    "%",
    "%ff",
    "..",
    "'",
    '"',
    "\\",
    "$1",
    "{{code}}",
    "__proto__",
    "constructor",
  ],
  ...["0", "-1", "1e309", "9".repeat(30), "NaN", "a".repeat(3000), "😎".repeat(200)],
  ...["0000-00-00", "9999-12-31T23:59:59Z", "0001-01-01T00:00:00Z", "1969-12-31"],
];

export const text = fc.oneof(
  fc.constantFrom(...NASTY),
  fc.string({ unit: "binary", maxLength: 12 }),
  fc.string(),
);

export const value = fc.oneof(
  { arbitrary: text, weight: 3 },
  fc.constantFrom(
    null,
    true,
    0,
    -1,
    0.5,
    2 ** 31,
    2 ** 53,
    1e300,
    [],
    {},
    [null],
    [[]],
    { length: 1 },
    { toString: null },
  ),
  fc.array(text, { maxLength: 3 }),
  fc.dictionary(text, text, { maxKeys: 2 }),
  fc.jsonValue({ maxDepth: 2 }),
);

/** The sample, with one of its parts replaced, at any depth. */
export function mutated(sample) {
  // A URL keeps its host, as the server may go on to call it.
  if (typeof sample === "string")
    return fc.oneof(
      value,
      sample.startsWith("http") ? text.map((path) => sample + path) : spliced(sample),
    );
  if (typeof sample !== "object" || sample === null || Object.keys(sample).length === 0)
    return value;
  const withPart = (key) =>
    mutated(sample[key]).map((part) => Object.assign(structuredClone(sample), { [key]: part }));
  return fc.oneof(value, {
    arbitrary: fc.constantFrom(...Object.keys(sample)).chain(withPart),
    weight: 9,
  });
}

/** The text, with a stretch of it replaced. */
export const spliced = (sample) =>
  fc
    .tuple(fc.nat(sample.length), fc.nat(4), text)
    .map(([at, length, part]) => sample.slice(0, at) + part + sample.slice(at + length));
