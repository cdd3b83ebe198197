// Checks what the adapters really send against the vendors' OpenAPI files, which are not in this
// repository. SENDONCE_PROVIDER_SPECS names the folder that holds them.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import Schema from "typebox/schema";
import { describe, expect, onTestFinished, test } from "vitest";
import { resend } from "../../src/providers/resend/index.ts";
import { twilio } from "../../src/providers/twilio/index.ts";
import { whatsapp } from "../../src/providers/whatsapp/index.ts";
import { FakeResend } from "../fakes/resend.ts";
import { FakeTwilio } from "../fakes/twilio.ts";
import { FakeWhatsApp } from "../fakes/whatsapp.ts";

const folder = process.env.SENDONCE_PROVIDER_SPECS;

const VENDORS = {
  twilio: { type: twilio, Fake: FakeTwilio, file: "twilio-messages-calls.openapi.json" },
  resend: { type: resend, Fake: FakeResend, file: "resend-emails.openapi.json" },
  whatsapp: {
    type: whatsapp,
    Fake: FakeWhatsApp,
    file: "meta-whatsapp-messages.openapi.json",
    // Meta documents this field, but its file leaves it out.
    mend({ BaseMessageProperties }) {
      BaseMessageProperties.properties.biz_opaque_callback_data = { type: "string" };
    },
  },
};

const attempt = { messageId: "msg_1", number: 1 };
const text = (type, changes) => {
  const addresses = { from: "+14155550100", to: "+15557654321" };
  return { attempt, type, ...addresses, body: "Hello", mediaUrls: [], ...changes };
};
const template = (name, parameters) =>
  text("whatsapp", { body: "", template: { name, language: "en_US", parameters } });
const [ann, bob, cat] = ["ann", "bob", "cat"].map((name) => ({
  name,
  address: `${name}@example.org`,
}));
const email = (changes) => ({
  attempt,
  type: "email",
  from: "clinic@example.com",
  to: [ann],
  cc: [bob],
  bcc: [cat],
  replyTo: [],
  recipients: [ann.address, bob.address, cat.address],
  subject: "Your visit",
  body: "Hello",
  ...changes,
});

const mediaUrls = ["https://example.com/a.png", "https://example.com/b.png"];
const MESSAGES = {
  twilio: {
    SMS: text("sms"),
    MMS: text("mms", { mediaUrls }),
    RCS: text("rcs", { mediaUrls: mediaUrls.slice(1) }),
    "WhatsApp template": template(`HX${"a".repeat(32)}`, ["Pat"]),
    "Messaging Service": text("sms", { from: `MG${"b".repeat(32)}` }),
  },
  resend: {
    text: email(),
    HTML: email({ body: "", html: "<p>Hello", fromName: "Clinic", replyTo: [bob] }),
    "lone bcc": email({ recipients: [cat.address] }),
  },
  whatsapp: {
    text: text("whatsapp"),
    template: template("visit", ["Pat", "9:30"]),
    "bare template": template("welcome", []),
  },
};

describe.skipIf(!folder)("against the vendors' schemas", () => {
  const everyMessage = Object.entries(MESSAGES).flatMap(([vendor, messages]) =>
    Object.keys(messages).map((name) => [vendor, name]),
  );

  test.each(everyMessage)("the %s %s request is valid", async (vendor, name) => {
    const { request, body } = await sent(vendor, name);
    expect(problemsWith(vendor, request, body)).toEqual([]);
  });

  test.each([
    ["twilio", "SMS", "StatusCallback=", "StatusCallbackUrl="],
    ["twilio", "SMS", "To=", "Body="],
    ["twilio", "MMS", "MediaUrl=", "From="],
    ["twilio", "WhatsApp template", "ContentSid=HX", "ContentSid="],
    ["resend", "HTML", '"reply_to"', '"replyTo"'],
    ["resend", "text", '"value"', '"val"'],
    ["resend", "text", '"subject":"Your visit",', ""],
    ["resend", "text", '"Hello"', "1"],
    ["whatsapp", "text", '"biz_opaque_callback_data"', '"biz_opaque_data"'],
    ["whatsapp", "text", '"body"', '"text"'],
    ["whatsapp", "template", '"policy":"deterministic",', ""],
    ["whatsapp", "template", '"text":"Pat"', '"text":"Pat","value":"Pat"'],
  ])("the %s %s request is not valid once %s becomes '%s'", async (vendor, name, right, wrong) => {
    const { request, body } = await sent(vendor, name);
    expect(problemsWith(vendor, request, body.replace(right, wrong))).not.toEqual([]);
  });

  test("a request to another path, or of another content type, is not valid", async () => {
    const { request, body } = await sent("resend", "text");
    const { url, headers } = request;
    for (const wrong of [
      { url: "/email", headers },
      { url, headers: { "content-type": "text/plain" } },
    ]) {
      expect(problemsWith("resend", wrong, body)).toEqual(["No such operation."]);
    }
  });
});

/** The call as it arrived at the vendor's fake. */
async function sent(vendor, name) {
  const fake = await new VENDORS[vendor].Fake().start();
  const callbackUrl = `${fake.baseUrl}/callbacks/main`;
  const adapter = VENDORS[vendor].type.create(fake.settings, { callbackUrl });
  onTestFinished(() => Promise.all([adapter.close?.(), fake.stop()]));
  await adapter.send(MESSAGES[vendor][name], performance.now() + 60_000);
  return fake.calls[0];
}

function problemsWith(vendor, { url, headers }, body) {
  const { file, mend } = VENDORS[vendor];
  const { paths, components } = JSON.parse(readFileSync(join(folder, file), "utf8"));
  mend?.(components.schemas);

  const path = Object.keys(paths).find((path) =>
    new RegExp(`^${path.replaceAll(".", "\\.").replace(/\{.+?\}/g, "[^/]+")}$`).test(url),
  );
  const contentType = headers["content-type"];
  const published = paths[path]?.post?.requestBody.content[contentType]?.schema;
  if (!published) return ["No such operation."];

  const schema = closed(published, components.schemas);
  const value = contentType === "application/json" ? JSON.parse(body) : fieldsOf(body, schema);
  const [, errors] = Schema.Errors(schema, value);
  return errors.map(({ instancePath, message }) => `${instancePath} ${message}`);
}

/** A repeated field becomes a list, which fails unless the schema asks for one. */
function fieldsOf(body, schema) {
  const form = new URLSearchParams(body);
  return Object.fromEntries(
    [...form.keys()].map((name) => {
      const values = form.getAll(name);
      const isList = values.length > 1 || schema.properties[name]?.type === "array";
      return [name, isList ? values : values[0]];
    }),
  );
}

/** As published, a schema allows any misspelt field. This one allows only those that it names. */
function closed(published, schemas) {
  const { discriminator, ...schema } = merged(published, schemas);
  if (discriminator) {
    const kinds = Object.values(discriminator.mapping).map(($ref) => merged({ $ref }, schemas));
    // Each kind inherits the discriminator that chose it.
    return { anyOf: kinds.map((kind) => closed({ ...kind, discriminator: undefined }, schemas)) };
  }
  if (schema.oneOf) schema.oneOf = schema.oneOf.map((each) => closed(each, schemas));
  if (schema.items) schema.items = closed(schema.items, schemas);
  if (schema.properties) {
    const entries = Object.entries(schema.properties);
    schema.properties = Object.fromEntries(
      entries.map(([name, each]) => [name, closed(each, schemas)]),
    );
    schema.additionalProperties = false;
  }
  return schema;
}

/**
 * Folds `$ref` and `allOf` into one schema. That also mends Meta's text message, one of whose parts
 * forbids the fields of the other.
 */
function merged({ $ref, allOf = [], ...own }, schemas) {
  const parts = $ref ? [schemas[$ref.split("/").at(-1)], ...allOf] : allOf;
  const whole = {};
  for (const { properties, required, ...rest } of [
    ...parts.map((part) => merged(part, schemas)),
    own,
  ]) {
    Object.assign(whole, rest);
    if (required) whole.required = [...new Set([...(whole.required ?? []), ...required])];
    for (const [name, property] of Object.entries(properties ?? {})) {
      whole.properties = {
        ...whole.properties,
        [name]: { ...whole.properties?.[name], ...property },
      };
    }
  }
  return whole;
}
