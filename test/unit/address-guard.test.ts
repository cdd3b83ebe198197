import { expect, test } from "vitest";
import { AddressGuard } from "../../src/webhooks/address-guard.ts";

const byDefault = new AddressGuard([]);

test.for([
  ...["127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.0.1"],
  ...["100.64.0.1", "224.0.0.1", "255.255.255.255", "::", "::1", "fd00::1", "fe80::1"],
  ...["::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::a00:1", "2002:a00:1::"],
])("%s is refused by default", (address) => {
  expect(byDefault.permits(address, "https:")).toBe(false);
});

test.for(["0x7f.1", "2130706433", "0177.0.0.1", "[::ffff:7f00:1]", "127.0.0.1."])(
  "a URL that spells loopback as %s is refused",
  (host) => {
    expect(byDefault.faultOf(`https://${host}/`)).toContain("public address");
  },
);

test("a public address is permitted over https alone", () => {
  for (const address of ["93.184.1.1", "2606:2800::1"]) {
    expect(byDefault.permits(address, "https:")).toBe(true);
    expect(byDefault.permits(address, "http:")).toBe(false);
  }
});

test("an allowed network opens itself, also to plain http, and nothing else", () => {
  const guard = new AddressGuard(["10.1.0.0/16"]);
  expect(guard.permits("10.1.2.3", "http:")).toBe(true);
  expect(guard.permits("10.2.2.3", "https:")).toBe(false);
  expect(guard.permits("93.184.1.1", "http:")).toBe(false);
});
