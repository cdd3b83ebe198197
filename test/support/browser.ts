import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import axe from "axe-core";
import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome"];
const OFFLINE = ["gpu", "quic", "background-networking", "component-update", "sync"];

const executablePath =
  process.env.SENDONCE_TEST_CHROMIUM ??
  (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((folder) => NAMES.map((name) => join(folder, name)))
    .find(existsSync);

if (!executablePath && process.env.CI)
  throw new Error("Chromium is not installed. Under CI its tests must run.");

export const hasBrowser = executablePath !== undefined;

export const startBrowser = () =>
  chromium.launch({ executablePath, args: OFFLINE.map((name) => `--disable-${name}`) });

/** The ids of the rules that the page breaks. */
export async function accessibilityFaults(page) {
  await page.evaluate(axe.source);
  return (await page.evaluate("axe.run()")).violations.map(({ id }) => id);
}
