// Filters, addresses, and the page on a phone.

import assert from "node:assert/strict";
import { test } from "node:test";
import { drawn, navigate } from "./browser.js";
import { crowdedHome, largeHome, overnightHome } from "./homes.js";
import { cardOf, demo, onPage, openFirstSession, sessions, tokensOf, worded } from "./pages.js";
import { inspect, json } from "./program.js";

const overnight = inspect([], overnightHome());
const column = (page, at) => page.locator(`#sessions td:nth-child(${at})`).allInnerTexts();
const scrolled = (page) => page.evaluate(() => Math.round(scrollY));

test("a day leads to the sessions that were active on it, ranked by their tokens that day", () =>
  onPage(overnight, {}, async (page) => {
    assert.ok((await column(page, 2)).includes("2026-09-01 to 2026-09-02"));
    const { width } = await page.locator(".chart").boundingBox();
    await navigate(page, () =>
      page.locator(".chart").click({ position: { x: width - 50, y: 90 } }),
    );
    assert.match(page.url(), /#overview\?day=2026-09-02$/);
    assert.deepEqual(await column(page, 4), ["90,240", "5,240"]);
    assert.match(await page.innerText(".lead .entry"), /shop overnigh.*90\.2k/s);
    await navigate(page, () => page.getByRole("button", { name: "model-a" }).click());
    assert.deepEqual(await column(page, 4), ["5,240"]);
    await navigate(page, () => page.getByText("Clear").click());
    assert.equal(await page.textContent("[data-figure=tokens]"), "96,720");
  }));

test("every day, project, harness and model of the demo has the figures of stats", () =>
  onPage(demo, {}, async (page) => {
    for (const facet of ["day", "project", "harness", "model"]) {
      const groups = json(["stats", "--demo", "--by", facet]).groups.filter((it) => it[facet]);
      assert.ok(groups.length > 0);
      for (const group of groups) {
        await navigate(page, () => page.selectOption(`#filter-${facet}`, group[facet]));
        const { usd } = group.cost;
        assert.equal(await page.textContent("[data-figure=tokens]"), worded(tokensOf(group)));
        if (usd >= 0.005) {
          assert.ok(
            (await page.textContent("[data-figure=cost]")).startsWith(`$${usd.toFixed(2)}`),
          );
        }
      }
      await navigate(page, () => page.getByText("Clear").click());
    }
  }));

test("the overview keeps its filter, search, order and position", () =>
  onPage(inspect([], largeHome(3)), { hash: "#overview?project=shop" }, async (page) => {
    await page.getByRole("searchbox").fill("session-");
    await page.locator("#sessions").getByRole("button", { name: "Session" }).click();
    await page.locator("#sessions .more").click();
    const link = page.locator("#sessions tbody a").nth(40);
    await link.scrollIntoViewIfNeeded();
    const state = async () => [page.url(), await column(page, 1), await scrolled(page)];
    const before = await state();
    assert.ok(before[2] > 1000);
    for (const back of [() => page.goBack(), () => page.locator("nav a").first().click()]) {
      await navigate(page, () => link.click());
      assert.equal(await scrolled(page), 0);
      await navigate(page, back);
      assert.deepEqual(await state(), before);
    }
    await page.reload();
    assert.deepEqual(await state(), before);
  }));

test("a failure and a subagent have addresses, and Back stays in the session", () =>
  onPage(inspect([], crowdedHome()), {}, async (page) => {
    await openFirstSession(page);
    const session = page.url();
    await cardOf(page, "Where did it fail?").locator(".entry").nth(2).click();
    assert.match(page.url(), /\?agent=a2&step=\d+$/);
    await page.reload();
    assert.match(await page.textContent(".subagent .step:focus"), /Failed/);
    await page.locator(".subagent > summary", { hasText: /a4\b|a4✕/ }).click();
    assert.match(page.url(), /\?agent=a4$/);
    await page.goBack();
    await page.goBack();
    await page.waitForFunction(() => scrollY === 0);
    assert.equal(page.url(), session);
    await page.locator(".anchor").first().click();
    await page.waitForSelector(".step:focus");
    assert.equal(page.url(), `${session}?step=0`);
  }));

test("the start of an id is a link, and one that fits several lists them", async () => {
  const { session_id } = sessions[0];
  await onPage(demo, { hash: `#session/${session_id.slice(0, -2)}` }, async (page) => {
    assert.equal(await page.textContent("h1 code"), session_id);
  });
  await onPage(overnight, { hash: "#session/claude-code:" }, async (page) => {
    assert.equal(await page.locator("main .entry").count(), 2);
  });
});

test("on a phone there are dates, answers on the first screen, and room for a finger", () =>
  onPage(overnight, { width: 390, hasTouch: true }, async (page) => {
    const small = () =>
      page.$$eval("button, select, input, summary, nav a, td > a, .entry, .anchor", (all) =>
        all.filter((it) => it.offsetHeight > 0 && it.offsetHeight < 44).map((it) => it.textContent),
      );
    assert.match((await column(page, 1))[0], /2026-09-02/);
    assert.deepEqual(await small(), []);
    await drawn(page);
    const tap = () => page.locator(".chart").tap({ position: { x: 80, y: 90 } });
    await tap();
    const [chart, tip] = await Promise.all(
      [".chart", ".tip"].map((it) => page.locator(it).boundingBox()),
    );
    assert.ok(tip.y >= chart.y + chart.height);
    await navigate(page, tap);
    assert.match(page.url(), /day=2026-09-01/);
    await openFirstSession(page);
    assert.ok((await page.locator(".answers").boundingBox()).y < 400);
    assert.deepEqual(await small(), []);
  }));
