import { expect, test } from "vitest";
import { SENDER } from "../support/client.ts";
import { startReceiver } from "../support/receiver.ts";
import { startWithAccount } from "../support/system.ts";

const LONDON = "+447400123456";

async function startWithProfile(settings) {
  const { system, twilio, acme } = await startWithAccount();
  const profile = (await acme.post("/messaging-profiles", { name: "Alerts", ...settings })).body;
  const [number] = (await acme.get("/phone-numbers")).body.numbers;
  const assign = (messagingProfileId) =>
    acme.request("PATCH", `/phone-numbers/${number.id}`, { messagingProfileId });
  await assign(profile.id);
  return { system, twilio, acme, profile, assign, path: `/messaging-profiles/${profile.id}` };
}

test("numbers and profiles are listed, searched and kept from other accounts", async () => {
  const { system, acme, profile, path } = await startWithProfile();
  const globex = await system.account({ name: "globex", sender: "+14155550199" });
  await acme.addSender("+14155550101");
  await acme.post("/messaging-profiles", { name: "100% offers" });

  expect((await acme.get("/phone-numbers?search=(415) 555-0100&limit=100")).body).toMatchObject({
    numbers: [{ phoneNumber: SENDER, messagingProfileId: profile.id }],
    total: 1,
    limit: 100,
  });
  const names = async (search) =>
    (await acme.get(`/messaging-profiles?search=${search}`)).body.profiles.map(({ name }) => name);
  expect([await names("alert"), await names("%25")]).toEqual([["Alerts"], ["100% offers"]]);

  expect((await globex.get(path)).status).toBe(404);
  const [{ id }] = (await globex.get("/phone-numbers")).body.numbers;
  const stolen = { messagingProfileId: profile.id };
  expect((await globex.request("PATCH", `/phone-numbers/${id}`, stolen)).status).toBe(400);
});

test("a profile narrows the countries, and a number in none may send anywhere", async () => {
  const { acme, assign, path } = await startWithProfile();
  expect((await acme.send({ to: LONDON })).body.code).toBe("country_not_allowed");
  await acme.request("PATCH", path, { allowedCountries: ["gb"] });
  expect([(await acme.send({ to: LONDON })).status, (await acme.send()).status]).toEqual([
    202, 422,
  ]);

  expect((await acme.request("DELETE", path)).body.code).toBe("profile_in_use");
  await assign(null);
  expect((await acme.request("DELETE", path)).status).toBe(204);
  expect((await acme.send()).status).toBe(202);
});

test("a profile's keywords add to the standard ones, with its own reply", async () => {
  const settings = { optOutKeywords: ["BAJA"], optOutReply: "Adiós" };
  const { system, twilio, acme } = await startWithProfile(settings);
  await system.reply("baja");
  await system.reply("STOP", { from: "+15557650000" });
  await system.drain();

  expect(twilio.bodies).toContain("Adiós");
  for (const to of ["+15557654321", "+15557650000"]) {
    expect((await acme.send({ to })).status).toBe(422);
  }
});

test("a profile's webhook hears only of its numbers, and fails over", async () => {
  const [first, failover] = [await startReceiver(), await startReceiver()];
  first.respond = (response) => response.writeHead(500).end();
  const urls = { webhookUrl: first.url, failoverUrl: failover.url };
  const { system, acme, profile } = await startWithProfile(urls);
  await acme.addSender("Acme");
  await acme.accept({ from: "Acme" });
  const id = await acme.accept();
  await system.drain();

  expect(profile.webhookSecret).toMatch(/^whsec_/);
  expect(failover.events).toMatchObject([{ type: "message.sent", data: { id } }]);
  expect(first.events).toEqual(failover.events);
});

test("a bad profile gets an error that names the cause, and is not stored", async () => {
  const { acme } = await startWithProfile();
  for (const [settings, words] of [
    [{ name: " Alerts " }, "has a profile of that name"],
    [{ name: null }, "name is required"],
    [{ allowedCountries: ["UK"] }, "allowedCountries[0]"],
    [{ optInKeywords: ["Cancel"] }, "already means something else"],
    [{ helpKeywords: ["?"] }, "a letter or a digit"],
    [{ webhookUrl: "not a URL" }, "webhookUrl must be an https URL"],
  ]) {
    const { body } = await acme.post("/messaging-profiles", { name: "New", ...settings });
    expect(body.message).toContain(words);
  }
  expect((await acme.get("/messaging-profiles")).body.total).toBe(1);
});
