// What the page says about a session is true.

import assert from "node:assert/strict";
import { test } from "node:test";
import { drawn } from "./browser.js";
import { crowdedHome, homeWith, overnightHome, patchyHome } from "./homes.js";
import { cardOf, demo, onPage, routeOf, sessions, tokensOf, unfold } from "./pages.js";
import { fixture, inspect, json } from "./program.js";

const onSession = (write, check, flags = []) =>
  onPage(inspect(flags, homeWith(write)), { hash: "#session/one" }, check);

const calls = (contexts, options) => (transcript) =>
  contexts.reduce((it, context) => it.call(context, options), transcript);

test("a call that lacks a lane has no context, and is no shrink", () =>
  onSession(
    (it) => it.call(9000, {}).call(0, { usage: { input_tokens: 43, output_tokens: 5 } }),
    async (page) => {
      assert.match(await page.locator(".is-response").last().innerText(), /context not recorded/);
      assert.doesNotMatch(await page.innerText("main"), /shrink|shrank/);
      assert.match(await page.innerText(".verdict"), /^1 of 2 calls × 9k of context: 97% of/);
      assert.match(await page.innerText(".verdict"), /Output is 3%\. Input of side calls/);
    },
  ));

test("a reply without usage has a row, and the window is that of any call", () =>
  onPage(inspect([], patchyHome()), {}, async (page) => {
    await page.locator("#sessions tbody a").first().click();
    assert.match(await page.locator(".tiles", { hasText: "Duration" }).innerText(), /200k window/);
    assert.match(await page.innerText(".is-unrecorded"), /not recorded: the usage of a reply/);
    assert.match(await cardOf(page, "Usage & Context").innerText(), /Peak .* of a 200k window/);
  }));

test("the turns of every session of the demo add up to it", () =>
  onPage(demo, {}, async (page) => {
    for (const session of sessions.filter(tokensOf)) {
      await page.goto(page.url().split("#")[0] + routeOf(session));
      await page.waitForFunction((id) => document.body.innerText.includes(id), session.session_id);
      const turns = await page.locator(".card > .paged > .turn > summary").allTextContents();
      const tokens = turns.map((turn) => /([\d.]+)([kM]?) tokens/.exec(turn) ?? [0, 0, ""]);
      const sum = tokens.reduce((all, [, n, unit]) => all + n * ({ k: 1e3, M: 1e6 }[unit] ?? 1), 0);
      assert.ok(Math.abs(sum / tokensOf(session) - 1) < 0.006, session.session_id);
    }
  }));

test("a compaction reads the same in its card and its row, and names its measure", () => {
  const compactMetadata = { preTokens: 13_000, postTokens: 1120 };
  const marker = { type: "system", subtype: "compact_boundary", compactMetadata };
  return onSession(
    (it) => it.call(12_700, {}).record(marker).call(13_900, {}),
    async (page) => {
      for (const place of [cardOf(page, "When did it compact?"), page.locator(".is-compaction")]) {
        assert.match(await place.innerText(), /13k → 1\.12k as the harness counts/);
      }
    },
  );
});

test("only a session that the time window cuts says so", async () => {
  const path = inspect(["--since", "2026-09-02"], overnightHome());
  for (const [id, count] of [
    ["overnight", 1],
    ["brief", 0],
  ]) {
    await onPage(path, { hash: `#session/${id}` }, async (page) => {
      assert.equal(await page.getByText("Part of a session").count(), count);
    });
  }
});

test("a subagent's chart has that subagent's peak", () =>
  onPage(inspect([], crowdedHome()), { hash: "#session/crowded" }, async (page) => {
    const card = cardOf(page, "Usage & Context");
    assert.match(await card.innerText(), /Peak 38,900 tokens/);
    await page.getByRole("combobox", { name: "Agent" }).selectOption("7");
    await page.reload();
    assert.match(await card.innerText(), /Peak 20,800 tokens/);
  }));

test("the largest loss of the cache is listed first", () =>
  onSession(
    (it) => [3000, 4000, 5000, 90_000, 91_000].reduce((t, n) => t.call(n + 5, { written: n }), it),
    async (page) => {
      const first = cardOf(page, "Did it keep its cache?").locator(".entry").first();
      assert.match(await first.innerText(), /90k not reused/);
    },
  ));

test("a small fall is no shrink, and a small rise no large jump", () =>
  onSession(calls([20_000, 19_800, 20_178], {}), async (page) => {
    await drawn(page);
    assert.doesNotMatch(await page.innerText("main"), /shrink|shrank|Large jump|Largest jump/);
  }));

test("hundreds of failures are counted above the chart", () =>
  onSession(calls(Array(400).fill(5000), { failed: true }), async (page) => {
    await drawn(page);
    const counts = await page.locator(".chart .count").allTextContents();
    assert.ok(counts.length < 25);
    assert.equal(
      counts.reduce((sum, text) => sum + Number(text.slice(1)), 0),
      400,
    );
  }));

test("with content, the conversation comes first, with a title, diffs and no colour codes", () => {
  const input = { old_string: "keep\nfloor", new_string: `keep\nround\n${"long\n".repeat(900)}` };
  return onSession(
    (it) => it.call(5000, { name: "Edit", file: "a.py", input, output: "\u001b[31mred\u001b[0m" }),
    async (page) => {
      assert.match(await page.innerText("h1"), /^Mend the rounding\./);
      const titles = await page.locator("main > .card h2").allTextContents();
      assert.deepEqual(titles.slice(0, 2), ["Conversation", "Usage & Context"]);
      assert.equal(await page.textContent(".removed"), "-floor\n");
      assert.equal(await page.textContent(".added"), "+round\n");
      const [change, result] = await page.locator(".is-tool pre").allTextContents();
      assert.ok(change.length < 2020 && change.endsWith("cut"));
      assert.equal(result, "Result red");
      await page.getByRole("button", { name: "Fold all", exact: true }).click();
      assert.equal(await page.locator(".turn[open]").count(), 0);
      await page.getByRole("button", { name: "Unfold all" }).click();
      assert.ok(await page.locator(".removed").isVisible());
    },
    ["--include-content"],
  );
});

test("long text from the harness is folded, and a long prompt is not", () =>
  onSession(
    (it) =>
      it.user("A note.\nIt goes on.", { isMeta: true }).user("A wish.\nIt goes on.").call(900, {}),
    async (page) => {
      assert.deepEqual(await page.locator(".long").allTextContents(), ["A note.\nIt goes on."]);
    },
    ["--include-content"],
  ));

test("diagnostics are one line, which opens and leads to the session", () => {
  const home = fixture("codex/damaged");
  return onPage(inspect([], home), {}, async (page) => {
    assert.ok((await page.locator(".notices").boundingBox()).height < 40);
    await unfold(page);
    await page.locator(".notice", { hasText: "Damage" }).locator("a").first().click();
    await page.waitForSelector("h1 code");
    const id = await page.textContent("h1 code");
    assert.ok(json(["sessions"], home).sessions.some((it) => it.session_id === id));
  });
});
