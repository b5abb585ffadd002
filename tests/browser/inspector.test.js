import assert from "node:assert/strict";
import { statSync } from "node:fs";
import { test } from "node:test";
import { drawn, navigate, visit } from "./browser.js";
import { coldCacheHome, crowdedHome, homeSaying, largeHome, undatedHome } from "./homes.js";
import {
  assertFigures,
  assertSound,
  browser,
  cardOf,
  demo,
  onPage,
  openFirstSession,
  routeOf,
  sessions,
  tokensOf,
  unfold,
  worded,
} from "./pages.js";
import { fixture, inspect, json } from "./program.js";

for (const [width, colorScheme] of [
  [1440, "light"],
  [390, "dark"],
]) {
  test(`every view of the demo fits ${width} px and has the figures of stats`, () =>
    onPage(demo, { width, colorScheme }, async (page) => {
      await assertFigures(page, json(["stats", "--demo"]).totals, ["sessions", "compactions"]);
      await assertSound(page);
      for (const session of sessions) {
        await navigate(page, () => page.evaluate((to) => (location.hash = to), routeOf(session)));
        await assertFigures(page, session, ["human_prompts"]);
        await unfold(page);
        await assertSound(page);
      }
      await navigate(page, () => page.getByText("Compare…").click());
      await assertSound(page);
      await navigate(page, () => page.locator("nav a").first().click());
      await openFirstSession(page);
    }));
}

test("sessions sort and filter", () =>
  onPage(demo, {}, async (page) => {
    const tokens = page.locator("#sessions td:nth-child(4)");
    const ranked = sessions.map(tokensOf).sort((a, b) => (b ?? -1) - (a ?? -1));
    await page.locator("#sessions").getByRole("button", { name: "Tokens" }).click();
    assert.deepEqual((await tokens.allTextContents()).slice(0, 5), ranked.slice(0, 5).map(worded));

    await page.getByRole("searchbox").fill(sessions[1].session_id.toUpperCase());
    assert.deepEqual(await tokens.allTextContents(), [worded(tokensOf(sessions[1]))]);
    await page.getByRole("searchbox").fill("");
    await navigate(page, () => page.selectOption("#filter-harness", "codex"));
    assert.equal(await tokens.count(), sessions.filter((it) => it.harness === "codex").length);
  }));

test("sessions of two harnesses compare, under a link of their own", () =>
  onPage(demo, { hash: "#compare" }, async (page) => {
    const other = sessions.findLast((it) => it.harness !== sessions[0].harness);
    await page.locator("#side-1 summary").click();
    await page.getByRole("searchbox").fill(other.session_id);
    assert.match(await page.innerText("#side-1 .entry"), /\d{4}-\d\d-\d\d.*(\$|no price)/s);
    await navigate(page, () => page.locator("#side-1 .entry").click());
    assert.match(await page.innerText("#measures .legend"), /Session A.*Session B/s);
    await page.reload();
    const cells = await page.locator("#measures tbody tr:first-child td").allTextContents();
    assert.deepEqual(cells.slice(1, 3), [sessions[0], other].map(tokensOf).map(worded));
  }));

test("the keys and the pointer walk the context chart, and lead to the timeline", async () => {
  const home = fixture("claude-code/basic");
  const { session_id } = json(["sessions"], home).sessions[0];
  const { steps } = json(["show", session_id], home).timelines[0];
  const contexts = steps.flatMap((step) => step.context_tokens ?? []).map(worded);
  await onPage(inspect([], home), {}, async (page) => {
    await openFirstSession(page);
    await page.locator(".chart").press("ArrowRight");
    assert.match(await page.textContent(".tip"), RegExp(`Response 2.*Context${contexts[1]} `));
    await page.keyboard.press("Enter");
    assert.match(await page.textContent(".step:focus"), RegExp(`context ${contexts[1]} `));
    await page.locator(".chart").hover({ position: { x: 60, y: 100 } });
    assert.match(await page.textContent(".tip"), RegExp(`Response 1.*Context${contexts[0]}`));
  });
});

test("a compaction and an unexplained shrink differ in name and in look", async () => {
  for (const [scenario, kind, other, name] of [
    ["claude-code/compaction", "compaction", "shrink", /◆Compaction/],
    ["augment/shrink", "shrink", "compaction", /▽Unexplained shrink/],
  ]) {
    const oldest = json(["sessions"], fixture(scenario)).sessions.at(-1);
    await onPage(inspect([], fixture(scenario)), { hash: routeOf(oldest) }, async (page) => {
      await drawn(page);
      assert.match(await cardOf(page, "When did it compact?").textContent(), name);
      assert.ok(await page.locator(`.rule.${kind}`).count());
      assert.equal(await page.locator(`.rule.${other}`).count(), 0);
    });
  }
});

test("cost is that of stats, and says what it leaves out", () =>
  onPage(demo, {}, async (page) => {
    const { usd, unpriced_models } = json(["stats", "--demo"]).totals.cost;
    assert.equal(await page.textContent("[data-figure=cost]"), `$${usd.toFixed(2)}+`);
    assert.ok((await page.textContent(".notices")).includes(unpriced_models[0]));
    assert.match(await page.innerText("body"), /estimate at list prices of \d{4}-/);
  }));

test("a lost cache has its price", () =>
  onPage(inspect([], coldCacheHome()), {}, async (page) => {
    await openFirstSession(page);
    // A million tokens cost $1.25 to write, and $0.10 to read.
    assert.match(await page.innerText("main"), /lost the cache once.*That cost \$0\.1[12] more/s);
  }));

test("a session without usage says so, and still has its tools", () =>
  onPage(inspect([], fixture("antigravity/older-build")), { width: 390 }, async (page) => {
    await openFirstSession(page);
    assert.equal(await page.textContent("[data-figure=tokens]"), "not recorded");
    assert.ok(await page.locator(".step.is-tool").count());
  }));

test("a session without times still has its chart", () =>
  onPage(inspect([], undatedHome()), {}, async (page) => {
    assert.match(await cardOf(page, "Tokens per day").textContent(), /no recorded date/);
    await openFirstSession(page);
    assert.equal(await page.textContent("[data-figure=wall_time]"), "not recorded");
    assert.equal(await page.locator(".chart svg").count(), 1);
  }));

test("damage, partial totals and sessions left out are in plain sight", async () => {
  await onPage(inspect([], fixture("codex/damaged")), { width: 390 }, async (page) => {
    assert.match(await page.textContent(".notices"), /Partial totals.*Damage.*\.jsonl:\d+/s);
  });
  await onPage(inspect(["--demo", "--limit", "2"]), {}, async (page) => {
    assert.match(
      await page.textContent(".notices"),
      RegExp(`leaves out ${sessions.length - 2}\\.`),
    );
  });
});

test("an empty page and a stale link explain themselves", () =>
  onPage(inspect([]), { hash: "#session/codex:gone" }, async (page) => {
    assert.match(await page.innerText("main"), /not in this page/);
    await navigate(page, () => page.locator("main a").click());
    assert.match(await page.innerText("main"), /No sessions were found/);
    await navigate(page, () => page.locator("nav a").last().click());
    assert.match(await page.innerText("main"), /nothing to compare/);
  }));

test("recorded markup is shown as text, under the content banner", () => {
  const markup = `</script><img src=x onerror="document.title='ran'">${"w".repeat(300)}`;
  return onPage(
    inspect(["--include-content"], homeSaying(markup)),
    { width: 390 },
    async (page) => {
      await assertSound(page);
      await openFirstSession(page);
      assert.match(await page.innerText(".notice.content"), /Contains content.*redacted/s);
      assert.equal(await page.textContent(".is-message .quote"), markup);
      assert.equal(await page.textContent(".is-failed b"), "(unprintable)");
      assert.equal(await page.locator("img").count(), 0);
    },
  );
});

test("the policy stops a script that is not the page's own", async () => {
  const { page } = await visit(browser, demo);
  const ran = await page.evaluate(() => {
    const script = document.createElement("script");
    script.append("window.ran = true");
    document.body.append(script);
    return window.ran;
  });
  assert.equal(ran, undefined);
  await page.close();
});

test("the theme follows the system until it is switched, and is remembered", () =>
  onPage(demo, { colorScheme: "dark" }, async (page) => {
    const red = () =>
      page.evaluate(() => +getComputedStyle(document.body).backgroundColor.match(/\d+/));
    assert.ok((await red()) < 50);
    await page.getByRole("button", { name: "Switch between light and dark" }).click();
    assert.ok((await red()) > 200);
    await page.reload();
    assert.ok((await red()) > 200);
  }));

test("a failure in the last of 300 subagents is reached under the call that started it", () =>
  onPage(inspect([], crowdedHome()), { width: 390 }, async (page) => {
    await openFirstSession(page);
    await page.getByRole("combobox", { name: "Agent" }).selectOption("300");
    await drawn(page);
    await page.locator(".chart").press("End");
    await page.keyboard.press("Enter");
    const subagent = page.locator(".step.is-tool + .paged > .subagent:has(.step:focus)");
    assert.match(await subagent.textContent(), /a299.*Failed/);
  }));

test("of 5,000 calls in a page under 5 MB, only a stretch is drawn and the last is reached", () => {
  const path = inspect([], largeHome(20));
  assert.ok(statSync(path).size < 5e6);
  return onPage(path, { hash: "#session/claude-code:long" }, async (page) => {
    await cardOf(page, "Where did it fail?").locator(".entry").click();
    assert.match(await page.textContent(".step:focus"), /src\/module4\.rs.*Failed/);
    assert.ok((await page.locator("*").count()) < 5000);
  });
});

test("the overview and the session say that steps are left out", () =>
  onPage(inspect(["--demo", "--max-steps", "5"]), {}, async (page) => {
    const notice = page.locator(".notice", { hasText: "Steps left out" });
    assert.match(await notice.textContent(), /include [\d,]+ steps .* --max-steps 0/);
    await openFirstSession(page);
    assert.equal(await notice.count(), 1);
  }));
