import * as fc from "fast-check";
import {
  getCountries,
  getCountryCallingCode,
  getExampleNumber,
  parsePhoneNumberFromString,
} from "libphonenumber-js";
import examples from "libphonenumber-js/mobile/examples";
import { expect, test } from "vitest";
import { countryOf, normalisePhone } from "../../src/recipients/phone.ts";

test.for([
  ["+1 (555) 765-4321", "+15557654321"],
  [" +1.555.765.4321\n", "+15557654321"],
  ["(+1) 555/7654321", "+15557654321"],
  ["tel:+1-555-765-4321", "+15557654321"],
  ["001 555 765 4321", "+15557654321"],
  ["\u202a+1\u00a0555\u2011765\u20134321\u202c", "+15557654321"],
  ["＋１５５５７６５４３２１", "+15557654321"],
  ["+٤٤٧٤٠٠١٢٣٤٥٦", "+447400123456"],
  ["+44 (0) 7400 123456", "+447400123456"],
  ["+4407400123456", "+447400123456"],
  ["+39 02 1234 5678", "+390212345678"],
])("%j is %s", ([typed, number]) => {
  expect(normalisePhone(typed)).toBe(number);
});

test.for([
  "",
  "5557654321",
  "15557654321",
  "07400 123456",
  "+1555765432",
  "+155576543210",
  "+15557654321 ext. 2",
  "+1 800 FLOWERS",
  "+15557654321,+15557654322",
  "4.479E+11",
])("%j is refused, not guessed at", (typed) => {
  expect(normalisePhone(typed)).toBeUndefined();
});

test("the short cut for plain numbers agrees with the library", async () => {
  const codes = fc.constantFrom(...getCountries().map((country) => getCountryCallingCode(country)));
  const digits = fc.string({
    unit: fc.constantFrom(..."0123456789"),
    minLength: 4,
    maxLength: 12,
    size: "max",
  });
  await fc.assert(
    fc.property(codes, digits, (code, national) => {
      const parsed = parsePhoneNumberFromString(`+${code}${national}`);
      const expected =
        parsed?.isPossible() && parsed.number.length <= 16 ? parsed.number : undefined;
      expect(normalisePhone(`+${code}${national}`)).toBe(expected);
    }),
    { seed: 81, numRuns: 30_000 },
  );
});

test("a mobile number's country is the one that the library gives", () => {
  for (const country of getCountries()) {
    const { number } = getExampleNumber(country, examples);
    expect(countryOf(number), number).toBe(parsePhoneNumberFromString(number).country);
  }
  expect([countryOf("+15557654321"), countryOf("+881612345678")]).toEqual(["US", "001"]);
});
