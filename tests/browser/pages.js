// What the tests share: one browser, the demo's page, and the checks that every page must pass.

import assert from "node:assert/strict";
import { after } from "node:test";
import { drawn, launch, navigate, visit } from "./browser.js";
import { inspect, json } from "./program.js";

export const browser = await launch();
after(() => browser.close());

export const demo = inspect(["--demo"]);
export const { sessions } = json(["sessions", "--demo"]);
const LANES = ["input", "output", "cache_read", "cache_creation"];

export const worded = (count) => (count == null ? "not recorded" : count.toLocaleString("en-US"));
export const routeOf = ({ harness, session_id }) => `#session/${harness}:${session_id}`;
export const cardOf = (page, title) =>
  page.locator(".card", { has: page.locator(`h2:text-is("${title}")`) });

export function tokensOf({ usage }) {
  const recorded = LANES.flatMap((lane) => usage[lane] ?? []);
  return recorded.length ? recorded.reduce((a, b) => a + b) : null;
}

/** Runs `check` on a page, which must log nothing, fetch nothing and end up sound. */
export async function onPage(path, options, check) {
  const { page, problems } = await visit(browser, path, options);
  assert.deepEqual(problems, []);
  await check(page);
  await assertSound(page);
  assert.deepEqual(problems, []);
  await page.close();
}

export async function assertSound(page) {
  await drawn(page);
  const { overflow, text } = await page.evaluate(() => ({
    overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
    text: document.querySelector(".frame").textContent,
  }));
  assert.equal(overflow, 0, `${page.url()} scrolls sideways`);
  assert.doesNotMatch(text, /undefined|NaN|Infinity|\bnull\b|\[object/);
}

export async function assertFigures(page, totals, names) {
  const shown = await page.$$eval("[data-figure]", (all) =>
    Object.fromEntries(all.map((it) => [it.dataset.figure, it.textContent])),
  );
  const figures = { ...totals, ...totals.usage, tokens: tokensOf(totals) };
  figures.peak_context = totals.peak_context?.tokens;
  const lanes = figures.tokens === null ? [] : LANES;
  for (const name of ["tokens", "model_calls", "tool_calls", "peak_context", ...lanes, ...names]) {
    assert.equal(shown[name], worded(figures[name]), `${name} at ${page.url()}`);
  }
}

/** Opens every turn and subagent that is drawn, and those inside them. */
export const unfold = (page) =>
  page.evaluate(async () => {
    for (let closed; (closed = document.querySelectorAll("details:not([open])")).length;) {
      const toggled = (it) => new Promise((done) => it.addEventListener("toggle", done));
      await Promise.all([...closed].map((it) => toggled(Object.assign(it, { open: true }))));
    }
  });

export const openFirstSession = (page) =>
  navigate(page, () => page.locator("#sessions tbody a").first().click());
