import { readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { setMark } from "../../src/db/gap.ts";
import { adminOf } from "../support/admin.ts";
import { accessibilityFaults, hasBrowser, startBrowser } from "../support/browser.ts";
import { RECIPIENT } from "../support/client.ts";
import { PRICE, paidFor, until } from "../support/helpers.ts";
import { subscribe } from "../support/receiver.ts";
import { onPostgres, startWithAccount } from "../support/system.ts";

const MARKUP = '<img src=x onerror="alert(1)"><b>bold</b>';

describe.runIf(hasBrowser)("in Chromium", () => {
  let browser = null;
  beforeAll(async () => {
    browser = await startBrowser();
  });
  afterAll(() => browser.close());

  /** The page must break no rule of its policy, throw nothing, and ask no other host for anything. */
  async function open(system, fragment, options) {
    const context = await browser.newContext(options);
    const page = await context.newPage();
    const { url } = system.nodes[0];
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (line) => /policy|trusted/i.test(line.text()) && faults.push(line.text()));
    page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    await page.goto(`${url}/dashboard${fragment}`);
    return Object.assign(page, {
      press: (name, within = page) => within.getByRole("button", { name, exact: true }).click(),
      follow: (name) => page.getByRole("link", { name }).first().click(),
      see: (text, within = page) => within.getByText(text).first().waitFor(),
      dialog: page.getByRole("dialog"),
    });
  }

  async function signedIn(system, path, { readOnly, ...options } = {}) {
    const page = await open(
      system,
      `#token=${(await adminOf(system, { readOnly })).token}`,
      options,
    );
    await page.getByRole("navigation").waitFor();
    await page.goto(page.url() + path);
    return page;
  }

  test("signing in by the first start's link, out, and in again by keyboard", async () => {
    const { system } = await startWithAccount();
    const page = await open(system, `#token=${system.nodes[0].firstToken}`);
    await page.see("Duplicates prevented");
    expect([new URL(page.url()).hash, await page.evaluate("document.cookie")]).toEqual(["#/", ""]);
    await page.reload();
    await page.press("Sign out");

    const admin = await adminOf(system);
    await page.getByLabel("Admin token").waitFor();
    await page.reload();
    await page.getByLabel("Admin token").fill("adm_wrong");
    await page.keyboard.press("Enter");
    await page.see("not an admin token");
    await page.getByLabel("Admin token").fill(admin.token);
    await page.keyboard.press("Enter");
    await page.see("Duplicates prevented");
    await admin.do("token revoke", { id: admin.id });
    await page.keyboard.press("/");
    await page.see("Your session has ended");
  });

  test("the sandbox: send, retry, one text arrives, and STOP blocks the next", async () => {
    const { system } = await startWithAccount();
    const page = await signedIn(system, "sandbox");
    const phone = page.getByRole("log");
    await page.getByLabel("Text", { exact: true }).fill(MARKUP);
    await page.press("Send");
    await page.press("Retry");
    await page.see("Replayed");
    await page.press("STOP");
    await page.see("You are unsubscribed", phone);
    expect((await phone.locator("p").allInnerTexts()).map((text) => text.trim())).toEqual([
      MARKUP,
      "STOP",
      expect.any(String),
    ]);

    await page.getByLabel("Text", { exact: true }).fill("Another");
    await page.press("Retry");
    await page.see("This key belongs to another text");
    await page.press("New key");
    await page.press("Send");
    await page.see("recipient_opted_out");

    await page.press("Mailbox");
    await page.getByLabel("Subject").waitFor();
    await page.press("Send");
    await page.see("It has shipped.", page.getByRole("region", { name: "Mailbox" }));
  });

  test("a message is found by its key, from a link that keeps the search, and exported", async () => {
    const { system, acme } = await startWithAccount();
    await acme.accept({ to: "+15557650000" });
    for (let tries = 0; tries < 2; tries++)
      await acme.accept({ body: MARKUP }, { key: "order/7?a=b" });
    await system.drain();
    const page = await signedIn(system, "messages");
    await page.getByRole("searchbox").fill("order/7?a=b");
    await page.keyboard.press("Enter");
    await until(async () => (await page.locator("tbody tr").count()) === 1);
    await page.getByLabel("Status").selectOption("sent");
    await page.reload();
    await page.see(MARKUP);
    expect([
      await page.locator("tbody tr").count(),
      await page.getByLabel("Status").inputValue(),
    ]).toEqual([1, "sent"]);

    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.follow("Export CSV"),
    ]);
    expect(
      readFileSync(await download.path(), "utf8")
        .trim()
        .split("\n"),
    ).toEqual([expect.any(String), expect.stringContaining(RECIPIENT)]);
    await page.follow(RECIPIENT);
    for (const text of [
      "under an idempotency key",
      "Retried, and nothing new was sent",
      "main took it",
      "Charged $0.0045",
      MARKUP,
    ])
      await page.see(text);
    expect(await page.locator("main img").count()).toBe(0);
  });

  test("unknowns are resolved singly and in bulk, and a resend warns first", async () => {
    const { system, acme, twilio } = await startWithAccount();
    for (const to of [RECIPIENT, "+15557650001", "+15557650002"]) {
      twilio.next((call) => call.hangUp());
      await acme.accept({ to });
      await system.drain();
    }
    const page = await signedIn(system, "unknowns");
    const first = page.getByRole("article").filter({ hasText: RECIPIENT });
    await page.see("The connection broke", first);
    await page.press("Send again", first);
    await page.see("a second copy", page.dialog);
    expect([await accessibilityFaults(page), twilio.calls.length]).toEqual([[], 3]);
    await page.press("Send again", page.dialog);
    await page.see("2 unknowns");

    await page.getByLabel("Select all").check();
    await page.press("Mark as failed", page.locator(".bulk"));
    await page.getByLabel("Note").fill("Not in their log");
    await page.keyboard.press("Enter");
    await page.see("Nothing is in doubt");
    await system.drain();
    expect([twilio.calls.length, await acme.count("status=failed"), await acme.funds()]).toEqual([
      4,
      2,
      paidFor(1),
    ]);
  });

  test("an unknown from a restore is not shown as a call that was certainly made", async () => {
    const { system, acme } = await startWithAccount();
    await acme.set({ paused: true });
    await acme.accept();
    await system.db.transaction([], (tx) => setMark(tx, "gap", "restored"));
    await system.drain();
    const page = await signedIn(system, "unknowns");
    const evidence = page.getByRole("article");
    expect(await evidence.textContent()).toMatch(/main may have been called.*was restored/);
  });

  test("a webhook's delivery is replayed with the same event", async () => {
    const { system, acme } = await startWithAccount();
    const hook = await subscribe(acme, ["message.sent"]);
    hook.respond = (response) => response.writeHead(hook.posts.length > 1 ? 200 : 500).end();
    await acme.accept();
    await system.drain();
    const page = await signedIn(system, "webhooks");
    await page.see("Failing: HTTP 500");
    await page.follow(hook.url);
    await page.press("Replay");
    await page.see("HTTP 200");
    expect(hook.events).toEqual([hook.events[0], hook.events[0]]);
  });

  test("an account is made, funded once for each reference, and paused", async () => {
    const { system } = await startWithAccount();
    const name = "a/b? #1";
    const page = await signedIn(system, "accounts");
    await page.press("New account");
    await page.getByLabel("Name").fill(name);
    await page.press("Create");
    await page.see("Keep the secret now");
    await page.press("Done");
    await page.follow(name);
    for (const news of ["Added $25.00", "credited already"]) {
      await page.press("Top up");
      await page.getByLabel("Dollars").fill("25,00");
      await page.getByLabel("Reference").fill("invoice-1");
      await page.press("Top up", page.dialog);
      await page.see("is not an amount in dollars");
      await page.getByLabel("Dollars").fill("25");
      await page.press("Top up", page.dialog);
      await page.see(news);
    }
    await page.press("Pause");
    await page.press("Pause", page.dialog);
    await page.see("Held by the pause");
    expect(await (await adminOf(system)).do("account show", { account: name })).toMatchObject({
      balanceMicros: 25e6,
      paused: true,
    });
  });

  test.skipIf(onPostgres).for([
    ["light", 1280],
    ["dark", 360],
  ])(
    "in the %s theme at %i pixels, every page fits and passes axe, and a reader can press nothing that changes",
    async ([colorScheme, width]) => {
      const { system, acme, twilio } = await startWithAccount();
      const hook = await subscribe(acme);
      twilio.next((call) => call.hangUp());
      const id = await acme.accept({ body: "w".repeat(300), tags: [MARKUP] });
      await until(() => twilio.calls.length > 0);
      await acme.accept({ from: "+15551234567" });
      await system.reply("STOP", { from: "+15557650000" });
      await system.drain();
      const page = await signedIn(system, "", {
        readOnly: true,
        colorScheme,
        viewport: { width, height: 800 },
      });
      const base = page.url();
      for (const [path, sign] of Object.entries({
        overview: `$${(2 * PRICE) / 1e6}`,
        messages: RECIPIENT,
        [`messages/${id}`]: "Nobody knows",
        unknowns: "If resent",
        mistakes: "To mend it",
        "sandbox?account=acme": "Your table is ready.",
        accounts: "self-hosted",
        "accounts/acme": "Closing balance",
        "opt-outs?account=acme": "They replied STOP",
        webhooks: hook.url,
        [`webhooks/${hook.id}`]: "message.unknown",
      })) {
        await page.goto(base + path);
        await page.see(sign, page.getByRole("main").filter({ hasNot: page.locator(".skeleton") }));
        const isTooWide = await page.evaluate("document.documentElement.scrollWidth > innerWidth");
        expect([path, await accessibilityFaults(page), isTooWide]).toEqual([path, [], false]);
        const enabled = await page.locator("main button:enabled").allInnerTexts();
        expect(
          enabled.filter(
            (text) => !["Search", "Look up", "Phone", "Mailbox", "New key"].includes(text),
          ),
        ).toEqual([]);
      }
    },
  );
});
