// Opens pages in the Chromium on PATH, and notes what no page may do.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export function launch() {
  const candidates = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium"));
  const executablePath = candidates.find(existsSync);
  assert.ok(executablePath, "chromium is not on PATH");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** `problems` gathers console messages, exceptions, and requests for anything but the page. */
export async function visit(browser, path, { width = 1440, hash = "", ...options } = {}) {
  const page = await browser.newPage({ viewport: { width, height: 900 }, ...options });
  const [address, problems] = [pathToFileURL(path).href, []];
  page.on("console", (message) => problems.push(message.text()));
  page.on("pageerror", (error) => problems.push(error.stack));
  page.on(
    "request",
    (request) => request.url().startsWith(address) || problems.push(request.url()),
  );
  await page.goto(address + hash);
  return { page, problems };
}

/** Waits for the charts, which are drawn once they know their width. */
export const drawn = (page) => page.waitForFunction(() => !document.querySelector(".chart:empty"));

/** Does something that changes the address, and waits for the new view. */
export async function navigate(page, action) {
  const old = await page.$("main > *");
  await action();
  await page.waitForFunction((element) => !element.isConnected, old);
  await drawn(page);
}
