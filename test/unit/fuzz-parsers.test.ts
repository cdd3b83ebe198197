import { mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { SENDER_ADDRESSES } from "../../src/accounts/sender-addresses.ts";
import { parseDollars } from "../../src/billing/money.ts";
import { checkTerms } from "../../src/billing/terms.ts";
import { readSheet } from "../../src/bulk/sheet.ts";
import { Template } from "../../src/bulk/template.ts";
import { Config } from "../../src/cli/config.ts";
import { readConfigFile } from "../../src/cli/config-file.ts";
import { parseTerms } from "../../src/cli/terms.ts";
import { excessIn } from "../../src/http/json-shape.ts";
import { readRecipientRefusal } from "../../src/providers/smtp/replies.ts";
import { parseAttemptLabel } from "../../src/providers/wire.ts";
import { readAddressList } from "../../src/recipients/address-list.ts";
import { RECIPIENT_ADDRESSES } from "../../src/recipients/addresses.ts";
import { intentOf } from "../../src/recipients/keywords.ts";
import { InputError } from "../../src/support/input-error.ts";
import { parseDateOrTime } from "../../src/support/time.ts";
import { RUNS, SEED, spliced } from "../support/hostile.ts";

const SETTINGS = { seed: SEED, numRuns: 15 * RUNS };
const CSV = 'Title\nname;phone\nAda;+15557654321\n"Love;lace";+447911123456\n';
const YAML =
  "providers:\n  main:\n    type: twilio\n    accountSid: AC1\n    authToken: t\naccept:\n  maxPending: 5\nwebhooks:\n  allowNetworks: [10.0.0.0/8]\n";

async function inFile(text, read) {
  using folder = mkdtempDisposableSync(join(tmpdir(), "sendonce-"));
  writeFileSync(join(folder.path, "file"), text);
  return await read(join(folder.path, "file"));
}

function readWholeConfig(file) {
  const config = new Config(readConfigFile(file), {});
  return [config.settings(), config.addressGuard(), config.createProviders(undefined)];
}

const sheet = { form: RECIPIENT_ADDRESSES.sms, template: new Template("Hi {{name}}") };

test.for([
  ["an amount", "$1000.50", parseDollars],
  ["a time", "2030-01-02T03:04:05.678+01:00", parseDateOrTime],
  ["a term", "sms=0.0045", (text) => checkTerms(parseTerms([text]))],
  ["a template", "Hi {{first name}}, {{order}}", (text) => new Template(text)],
  ["a keyword", "Please stop. Thanks", (text) => intentOf(text, () => [])],
  ["an SMTP reply", "550 5.1.1 No such user", readRecipientRefusal],
  ["an attempt's label", "msg_01MBHGX586HWN83A00Z7TM5X00-1", parseAttemptLabel],
  ["a list of opt-outs", CSV, (text) => readAddressList(text, RECIPIENT_ADDRESSES.sms)],
  ["a mailing's file", CSV, (text) => inFile(text, (file) => readSheet(file, sheet, () => {}))],
  ["the configuration", YAML, (text) => inFile(text, readWholeConfig)],
])(`%s, however mangled, is read or refused in words (seed ${SEED})`, async ([, sample, parse]) => {
  await parse(sample);
  await fc.assert(
    fc.property(spliced(sample).chain(spliced), async (text) => {
      const outcome = await Promise.try(parse, text).then(
        () => "read",
        (error) => (error instanceof InputError ? "refused" : error),
      );
      expect(outcome).toBeOneOf(["read", "refused"]);
    }),
    SETTINGS,
  );
});

test("an address that is taken is storable, and stays the same when it is read again", async () => {
  const samples = fc.constantFrom(
    "+1 (555) 765-4321",
    "+5511987654321",
    "Ada@Exämple.org",
    "@some_channel",
    "12345",
    "Acme",
  );
  const forms = [...Object.values(RECIPIENT_ADDRESSES), ...Object.values(SENDER_ADDRESSES)];
  await fc.assert(
    fc.property(samples.chain(spliced), (text) => {
      for (const { normalise } of forms) {
        const address = normalise(text);
        expect(address && normalise(address)).toBe(address);
        expect(address ?? "").toMatch(/^[ -~]*$/);
      }
    }),
    SETTINGS,
  );
});

test("the scan for deep JSON agrees with a parser, whatever the strings hold", async () => {
  const depthOf = (value) =>
    typeof value === "object" && value ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;
  const tricky = fc.string({ unit: fc.constantFrom(...'"\\[]{},é') });
  await fc.assert(
    fc.property(
      fc.tuple(tricky, fc.jsonValue({ maxDepth: 4 })),
      fc.integer({ min: 58, max: 64 }),
      (core, layers) => {
        const json = `${'{"\\"[":'.repeat(layers)}${JSON.stringify(core)}${"}".repeat(layers)}`;
        expect(excessIn(Buffer.from(json)) !== undefined).toBe(layers + depthOf(core) > 64);
      },
    ),
    SETTINGS,
  );
});
