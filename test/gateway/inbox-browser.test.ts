import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { accessibilityFaults, hasBrowser, startBrowser } from "../support/browser.ts";
import { HOUR, paidFor, until } from "../support/helpers.ts";
import { BY_SMS, linkIn, PUSH, startInbox } from "../support/inbox.ts";

describe.skipIf(!hasBrowser)("in Chromium, on a phone", () => {
  let browser = null;
  beforeAll(async () => {
    browser = await startBrowser();
  });
  afterAll(() => browser?.close());

  async function start(options) {
    // With no public URL, links lead to the node itself.
    const inbox = await startInbox({ publicUrl: undefined });
    const page = await browser.newPage({ viewport: { width: 360, height: 740 }, ...options });
    onTestFinished(() => page.close());
    return { ...inbox, page };
  }

  test("following the mail's link and reading cancels an armed escalation at no charge", async () => {
    const { system, api, acme, mail, twilio, nudge, page } = await start();
    const { id, sms } = await nudge({ ...BY_SMS, escalate_if_unread_after_minutes: 30 });
    expect(sms.escalates_at).not.toBe(null);

    await page.setContent(mail.accepted[0].html);
    await page.getByRole("link", { name: "Read the update" }).click();
    await page.getByText(PUSH.body).waitFor();
    await until(async () => (await api.delivery(id)).opened);
    await system.pass(HOUR);
    expect([twilio.calls, await acme.funds()]).toEqual([[], paidFor(0)]);
  });

  test("text stays text, links work, and each page fits the screen and passes axe", async () => {
    const { api, mail, nudge, page } = await start();
    const errors = [];
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    const old = await api.push({ subject: "Old" });
    const withdrawn = await api.push();
    await api.do(`/messages/${withdrawn.id}/retract`);
    const subject = '</title><img src=x onerror="document.title=1">';
    const url = `https://shop.invalid/a_(b)?c=1&d=${"x".repeat(99)}`;
    const body = `<script>document.body.remove()</script>\n\nSee (${url}). javascript:alert(1) http://a.invalid/"onclick="x`;
    await nudge({ subject, body, obsoletes: [old.id] });

    const link = linkIn(mail.calls[0]);
    await page.goto(link);
    expect([await page.textContent("h1"), await page.textContent(".text")]).toEqual([
      subject,
      body,
    ]);
    expect(await page.locator(".text a").evaluateAll((links) => links.map((a) => a.href))).toEqual([
      url,
      "http://a.invalid/",
    ]);
    expect(errors).toEqual([]);
    for (const end of ["", `?update=${old.id}`, `?update=${withdrawn.id}`, "/unsubscribe", "0"]) {
      await page.goto(link + end);
      for (const colorScheme of ["light", "dark"]) {
        await page.emulateMedia({ colorScheme });
        expect([end, await accessibilityFaults(page)]).toEqual([end, []]);
      }
      expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);
    }
  });

  test("with scripts off, the recipient can still mark it read and unsubscribe", async () => {
    const { api, mail, nudge, page } = await start({ javaScriptEnabled: false });
    const { id } = await nudge();
    await page.goto(linkIn(mail.calls[0]));
    expect((await api.delivery(id)).opened).toBe(false);
    await page.getByRole("button", { name: "Mark as read" }).click();
    await page.getByRole("link", { name: "unsubscribing" }).click();
    expect((await api.delivery(id)).opened).toBe(true);
    await page.getByRole("button", { name: "Unsubscribe" }).click();
    await page.getByText("You are unsubscribed").waitFor();
    expect((await api.push()).email.skipped_reason).toBe("unsubscribed");
  });
});
