import * as fc from "fast-check";
import { SegmentedMessage } from "sms-segments-calculator";
import { expect, test } from "vitest";
import { countSegments } from "../../src/messages/segments.ts";

const oracle = (text) => new SegmentedMessage(text).segmentsCount;

test.for([
  ["GSM", [..."aaaaZ9 @£Δñ€[]^{}|~\\"]],
  ["UCS-2", [..."aaa€]ж中∞😎😎"]],
])("%s texts are split as an independent calculator splits them", async ([, alphabet]) => {
  const texts = fc.string({
    unit: fc.constantFrom(...alphabet),
    minLength: 1,
    maxLength: 500,
    size: "max",
  });
  await fc.assert(
    fc.property(texts, (text) => void expect(countSegments(text)).toBe(oracle(text))),
    { seed: 81, numRuns: 500 },
  );
});

test("every character is in the same alphabet as the calculator has it", () => {
  const characters = Array.from({ length: 0x3ff }, (_, code) => String.fromCharCode(code + 1));
  for (const character of [...characters, "€"].filter((c) => !/\p{M}/u.test(c))) {
    const text = `${"a".repeat(159)}${character}`;
    expect(countSegments(text), JSON.stringify(character)).toBe(oracle(text));
  }
});
