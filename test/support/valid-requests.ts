// A request that succeeds for each route, so that a fuzzed field gets as far as the route's own logic.
import { adminOf } from "./admin.ts";
import { EMAIL, RECIPIENT, TEXT } from "./client.ts";
import { ADA, BY_WHATSAPP, PHONE, PUSH } from "./inbox.ts";
import { subscribe } from "./receiver.ts";

const PAST = "2020-01-01T00:00:00Z";
const TARGET_NUMBER = "+14155550199";

/** `ids` are by the noun before them in a path. `usual` is by field, and `always` is by route. */
export async function prepareRequests({ system, acme, api }) {
  const [admin, hook, endpoint] = [
    await adminOf(system),
    await subscribe(acme),
    await api.subscribe(),
  ];
  await system.account({ name: "target", sender: TARGET_NUMBER });
  const sends = await acme.accept();
  await system.drain();
  for (const name of ["main", "spare", "mail", "whatsapp"])
    await admin.do("provider pause", { name });
  const created = async (path, body) => (await acme.post(path, body)).body;
  const credential = async () =>
    (await admin.do("credential create", { account: "target" })).accessKeyId;
  const template = { channel: "SMS", name: "T", body: "Code: {{code}}" };

  const ids = {
    sends: await acme.accept(),
    verifications: (await created("/twofa/verifications", { channel: "SMS", to: RECIPIENT }))
      .verificationId,
    templates: (await created("/twofa/templates", template)).id,
    "messaging-profiles": (await created("/messaging-profiles", { name: "P" })).id,
    "phone-numbers": (await acme.get("/phone-numbers")).body.numbers[0].id,
    webhooks: hook.id,
    deliveries: (await acme.get(`/webhooks/${hook.id}/deliveries`)).body.deliveries[0].eventId,
    "webhook-endpoints": endpoint.id,
    keys: (await api.do("/keys", {})).id,
    messages: (await api.push({ ...BY_WHATSAPP, channels: [] })).id,
    recipients: ADA,
  };
  const url = `${new URL(hook.url).origin}/`;
  const usual = {
    ...{
      ...PUSH,
      ...BY_WHATSAPP,
      ...TEXT,
      messages: [TEXT],
      items: [PUSH],
      phone: PHONE,
      recipient_email: ADA,
    },
    ...{
      sendAt: PAST,
      send_at: PAST,
      since: PAST,
      until: PAST,
      asOf: PAST,
      period: "2020-01",
      tags: { a: "b" },
    },
    ...{
      mediaUrls: ["https://a.example/"],
      template: { name: "a", language: "en" },
      obsoletes: [ids.messages],
    },
    ...{
      url,
      webhookUrl: url,
      events: ["message.sent"],
      event_types: ["message.failed"],
      permissions: ["messages.send"],
    },
    ...{
      account: "target",
      address: RECIPIENT,
      amountMicros: 1,
      key: "k",
      idempotencyKey: "k",
      kind: "brand",
    },
    ...{
      name: "main",
      providers: ["main"],
      id: hook.id,
      csv: RECIPIENT,
      synchronous: false,
      code: "123456",
    },
    ...{
      terms: { requestsPerSecond: 5 },
      allowedCountries: ["US"],
      optOutKeywords: ["QUIT"],
      q: RECIPIENT,
      before: sends,
    },
  };
  const always = {
    "/messaging/send": TEXT,
    "/email/send": EMAIL,
    "/twofa/verifications": { channel: "SMS", to: "+15557654399" },
    "/twofa/templates": template,
    "/twofa/templates/{id}": template,
    "/messaging-profiles": { name: "Q" },
    "/messaging-profiles/{id}": { name: "R" },
    "/phone-numbers/{id}": { messagingProfileId: null },
    "/admin/account/set": { requiresKey: false },
    "/admin/account/fee": { key: "fee" },
    "/admin/plan/set": { from: "starter" },
    "/admin/inbox/set": { businessName: "Target" },
    "/admin/credential/rotate": { accessKeyId: await credential() },
    "/admin/credential/revoke": { accessKeyId: await credential() },
    "/admin/sender/add": { address: "+14155550198" },
    "/admin/sender/remove": { address: TARGET_NUMBER },
    "/admin/unknown/resolve": { verdict: "sent", all: true },
    "/admin/token/revoke": { id: (await adminOf(system, { name: "spare" })).id },
    "/admin/message/show": { id: sends },
    "/admin/sandbox/reply": { from: RECIPIENT },
    "/admin/sandbox/send": { channel: "sms", key: "sandbox" },
  };
  await acme.accept({}, { key: "k" });
  return { admin, ids, usual, always };
}
