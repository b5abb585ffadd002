// Prints the size of a large page and the time that it takes to open. It is no test.
// Usage: HARNESSLENS=/path/to/harnesslens node tests/browser/measure.js

import { statSync } from "node:fs";
import { drawn, launch, visit } from "./browser.js";
import { largeHome } from "./homes.js";
import { inspect } from "./program.js";

const RUNS = 3;
const path = inspect([], largeHome(200));
console.log(`100 sessions, 24,800 calls: ${statSync(path).size} bytes`);

const browser = await launch();
for (const hash of ["#overview", "#session/claude-code:long"]) {
  const [times, work] = [[], []];
  for (let run = 0; run < RUNS; run += 1) {
    const { page } = await visit(browser, path, { hash });
    await drawn(page);
    times.push(Math.round(await page.evaluate(() => performance.now())));
    const session = await page.context().newCDPSession(page);
    await session.send("Performance.enable");
    const { metrics } = await session.send("Performance.getMetrics");
    work.push(Math.round(1000 * metrics.find(({ name }) => name === "ProcessTime").value));
    await page.close();
  }
  console.log(`${hash}, from navigation to drawn charts: ${times.sort((a, b) => a - b)} ms`);
  console.log(`  processor time of the renderer: ${work.sort((a, b) => a - b)} ms`);
}
await browser.close();
