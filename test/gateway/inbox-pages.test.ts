import { expect, test } from "vitest";
import { FakeResend } from "../fakes/resend.ts";
import { EMAIL } from "../support/client.ts";
import { DAY, HOUR, times } from "../support/helpers.ts";
import { ADA, BY_SMS, linkIn, PHONE, PUSH, startInbox } from "../support/inbox.ts";
import { subscribe } from "../support/receiver.ts";
import { PUBLIC_URL } from "../support/system.ts";

test("a link opens the recipient's updates from that business, each as it now stands", async () => {
  const { api, mail, nudge, visit, stranger } = await startInbox();
  const old = await api.push({ subject: "Old news", body: "Stale." });
  const mistake = await api.push({ subject: "For someone else", body: "Private." });
  await api.do(`/messages/${mistake.id}/retract`);
  const strangers = [
    await api.push({ recipient_email: "bo@example.org", subject: "Bo's", notify: false }),
    await (await stranger()).push({ subject: "Rival's" }),
  ];
  await nudge({ kind: "updateable", obsoletes: [old.id] });
  await api.push({ kind: "updateable", body: "It has arrived." });

  const link = linkIn(mail.calls[0]);
  const { status, headers, text } = await visit(link);
  expect([status, headers["cache-control"], headers["referrer-policy"]]).toEqual([
    200,
    "no-store",
    "no-referrer",
  ]);
  for (const shown of ["It has arrived.", "Updated", "Old news", "Out of date", "Withdrawn"])
    expect(text).toContain(shown);
  expect(text).not.toMatch(/on its way|someone else|Bo&#39;s|Rival/);
  expect((await visit(`${link}?update=${old.id}`)).text).toMatch(/out of date.*Stale\./s);
  expect((await visit(`${link}?update=${mistake.id}`)).text).not.toMatch(/someone else|Private/);
  for (const { id } of strangers) expect((await visit(`${link}?update=${id}`)).status).toBe(404);
});

test("a long inbox is paged", async () => {
  const { api, mail, nudge, visit } = await startInbox();
  await api.do("/messages/batch", {
    items: times(30, (n) => ({ ...PUSH, subject: `No. ${n}`, notify: false })),
  });
  await nudge();
  const link = linkIn(mail.calls[0]);
  const first = (await visit(link)).text;
  const second = (await visit(`${link}?before=${/before=(\w+)/.exec(first)[1]}`)).text;
  expect((first + second).match(/No\. \d+/g)).toEqual(times(30, (n) => `No. ${29 - n}`));
  expect(second).not.toContain("Older updates");
});

test("a scanner that fetches every link opens nothing and unsubscribes nobody", async () => {
  const { system, api, mail, twilio, nudge, visit, open } = await startInbox();
  const { id } = await nudge({ ...BY_SMS, escalate_if_unread_after_minutes: 60 });
  const anothers = await api.push({ recipient_email: "bo@example.org" });
  const link = linkIn(mail.calls[0]);
  for (const method of ["HEAD", "GET"]) {
    for (const end of ["", "/unsubscribe", `/opened?update=${id}&revision=1`])
      await visit(link + end, { method });
  }
  await open(link, anothers.id);
  await system.pass(HOUR);
  expect([(await api.delivery(id)).opened, (await api.delivery(anothers.id)).opened]).toEqual([
    false,
    false,
  ]);
  expect(twilio.calls).toHaveLength(1);
});

test.each([
  ["SMTP", undefined, (call) => call.headers],
  [
    "Resend",
    FakeResend,
    (call) =>
      Object.fromEntries(
        Object.entries(JSON.parse(call.body).headers).map(([name, value]) => [
          name.toLowerCase(),
          value,
        ]),
      ),
  ],
])("one click on a mail by %s stops every nudge, and nothing else", async (_, Mail, headersOf) => {
  const { system, api, acme, mail, nudge, visit } = await startInbox({ Mail });
  await nudge();
  const headers = headersOf(mail.calls[0]);
  expect(headers["list-unsubscribe-post"]).toBe("List-Unsubscribe=One-Click");
  const body = new FormData();
  body.set("List-Unsubscribe", "One-Click");
  const url = /^<(https:.+)>$/.exec(headers["list-unsubscribe"])[1];
  expect(
    (await fetch(url.replace(PUBLIC_URL, system.nodes[0].url), { method: "POST", body })).status,
  ).toBe(200);

  expect(await api.push(BY_SMS)).toMatchObject({
    email: { skipped_reason: "unsubscribed" },
    sms: { skipped_reason: "unsubscribed" },
  });
  expect((await acme.post("/twofa/verifications", { channel: "EMAIL", to: ADA })).status).toBe(201);
  await visit(url.replace("/unsubscribe", "/subscribe"), { method: "POST" });
  expect((await api.push()).email.sending).toBe(true);
});

test("a link cannot be altered, expires but for unsubscribing, and a text's dies with its number", async () => {
  const { system, api, mail, twilio, nudge, visit, open } = await startInbox();
  const { id } = await nudge(BY_SMS);
  const [link, texted] = [linkIn(mail.calls[0]), linkIn(twilio.calls[0])];
  const flip = (at) =>
    link.slice(0, at) + (link.at(at) === "0" ? "1" : "0") + link.slice(link.length + at + 1);
  for (const altered of [
    flip(-1),
    flip(-25),
    link.slice(0, -1),
    link.slice(0, -24) + texted.slice(-24),
  ]) {
    expect(await visit(altered)).toMatchObject({
      status: 404,
      text: expect.stringContaining("does not work"),
    });
  }
  await api.request("PUT", `/recipients/${ADA}/phone`, { phone: "+37255550199" });
  expect((await visit(texted)).status).toBe(404);

  system.advance(29 * DAY);
  expect((await visit(link)).status).toBe(200);
  system.advance(DAY);
  expect(await visit(link)).toMatchObject({
    status: 410,
    text: expect.not.stringContaining(PUSH.subject),
  });
  await open(link, id);
  expect((await api.delivery(id)).opened).toBe(false);
  await visit(`${link}/unsubscribe`, { method: "POST" });
  expect((await visit(`${link}/subscribe`, { method: "POST" })).status).toBe(410);
  expect((await api.push()).email.skipped_reason).toBe("unsubscribed");
});

test("no look-up, history, webhook or log holds a link, even one that a reply quotes", async () => {
  const { system, api, acme, mail, twilio, nudge, whatsAppReply } = await startInbox();
  const hooks = [await api.subscribe(), await subscribe(acme)];
  const result = await nudge(BY_SMS);
  const links = [linkIn(mail.calls[0]), linkIn(twilio.calls[0])];
  await system.reply(`What is ${links[1]}?`, { from: PHONE });
  await whatsAppReply(links[0]);
  await system.drain();
  const history = (await acme.get("/messaging/messages")).body;
  const shown = JSON.stringify([
    result,
    history,
    await api.read("/messages"),
    hooks.map(({ posts }) => posts),
    system.logLines,
  ]);
  expect(history.total).toBe(4);
  for (const link of links) expect(shown).not.toContain(link.slice(-24));
});

test("the sandbox gives the caller its link, until the account's mail is real", async () => {
  const { api, acme, visit, nudge } = await startInbox({ publicUrl: undefined });
  await acme.addSender(EMAIL.from, ["sandbox"], "email");
  const { id, sandbox_link } = await nudge();
  expect(await api.read(`/messages/${id}`)).toMatchObject({
    sandbox: true,
    sandbox_link,
    delivery: { delivered: true },
  });
  expect((await visit(sandbox_link)).text).toContain(PUSH.body);
  await acme.addSender(EMAIL.from, ["mail"], "email");
  expect((await visit(sandbox_link)).status).toBe(404);
});

test("a subject stays text in the mail", async () => {
  const { mail, nudge } = await startInbox({ inbox: { businessName: "<i>A&B</i>" } });
  await nudge({ subject: "<b>Hi</b> {{code}}\r\nBcc: eve@example.org" });
  const [{ headers, html, recipients }] = mail.calls;
  expect([recipients, headers.bcc, headers.subject]).toEqual([
    [ADA],
    undefined,
    "<b>Hi</b> {{code}} Bcc: eve@example.org",
  ]);
  expect(html).toContain("&lt;b&gt;Hi&lt;/b&gt;");
  expect(html).not.toMatch(/<[bi]>/);
  const lookalike = "=?utf-8?B?WW91ciBiYW5r?=";
  await nudge({ subject: lookalike });
  expect(mail.calls[1].headers.subject).toBe(`=?UTF-8?B?${btoa(lookalike)}?=`);
});
