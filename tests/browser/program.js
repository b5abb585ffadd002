// Runs the program that $HARNESSLENS names, with a scratch home and an empty environment.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

const root = mkdtempSync(join(tmpdir(), "harnesslens-browser-"));
process.on("exit", () => rmSync(root, { recursive: true, force: true }));

export const scratch = () => mkdtempSync(join(root, "scratch-"));

/** The home of a scenario such as `codex/basic`. */
export const fixture = (scenario) =>
  fileURLToPath(new URL(`../../fixtures/${scenario}/home`, import.meta.url));

function run(args, HOME = scratch()) {
  const options = { env: { HOME, TZ: "UTC" }, cwd: scratch(), encoding: "utf8", stdio: "pipe" };
  return execFileSync(process.env.HARNESSLENS, args, options);
}

export const json = (args, home) => JSON.parse(run([...args, "--json"], home));

/** Writes a page, and gives its path. */
export const inspect = (args, home) => run(["inspector", ...args], home).trim();
