import axe from "axe-core";
import { chromium } from "playwright-core";
import { findProgram } from "./programs.ts";

const OFFLINE = ["gpu", "quic", "background-networking", "component-update", "sync"];

const executablePath =
  process.env.SENDONCE_TEST_CHROMIUM ??
  findProgram("chromium", "chromium-browser", "google-chrome");

export const hasBrowser = executablePath !== undefined;

export const startBrowser = () =>
  chromium.launch({ executablePath, args: OFFLINE.map((name) => `--disable-${name}`) });

/** The ids of the rules that the page breaks. */
export async function accessibilityFaults(page) {
  await page.evaluate(axe.source);
  return (await page.evaluate("axe.run()")).violations.map(({ id }) => id);
}
