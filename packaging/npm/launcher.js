#!/usr/bin/env node
// Starts the program from this platform's package, and ends as the program does.

import { spawn } from "node:child_process";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { constants } from "node:os";

const require = createRequire(import.meta.url);

// The exit codes that a shell gives in the same cases. The program uses neither.
const CANNOT_START = 126;
const NOT_FOUND = 127;

const IS_WINDOWS = process.platform === "win32";

// On Windows the console sends Ctrl-C to both processes, and Node's children end when it does.
/** @type {NodeJS.Signals[]} */
const FORWARDED_SIGNALS = IS_WINDOWS ? [] : ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"];

/**
 * @param {number} exitCode
 * @param {string} message
 * @returns {never}
 */
function fail(exitCode, message) {
  console.error(`error: ${message}`);
  process.exit(exitCode);
}

/** @returns {boolean} */
function isLinuxWithoutGlibc() {
  if (process.platform !== "linux") return false;
  const report = /** @type {{header: {glibcVersionRuntime?: string}}} */ (
    process.report.getReport()
  );
  return report.header.glibcVersionRuntime === undefined;
}

/**
 * @param {string} platform
 * @returns {never}
 */
function failAsUnsupported(platform) {
  fail(
    NOT_FOUND,
    `harnesslens has no package for ${platform}. ` +
      "Build it from its source with `cargo install --locked --path .`.",
  );
}

/** @returns {string} */
function findProgram() {
  const platform = `${process.platform}-${process.arch}`;
  const name = `harnesslens-${platform}`;
  /** @type {{optionalDependencies: Record<string, string>}} */
  const manifest = JSON.parse(readFileSync(new URL("../package.json", import.meta.url), "utf8"));
  const version = manifest.optionalDependencies[name];
  if (version === undefined) failAsUnsupported(platform);
  try {
    return require.resolve(`${name}/bin/harnesslens${IS_WINDOWS ? ".exe" : ""}`);
  } catch {
    if (isLinuxWithoutGlibc()) failAsUnsupported(`${platform} without glibc`);
    fail(
      NOT_FOUND,
      `the package ${name}, which holds the program, is not installed. ` +
        `Install harnesslens again on this machine, together with ${name}-${version}.tgz ` +
        "and without --omit=optional.",
    );
  }
}

/** @param {NodeJS.Signals} signal */
function endBySignal(signal) {
  process.exitCode = 128 + constants.signals[signal];
  // Node ignores or handles some signals itself. Removing the last listener restores the default.
  if (signal !== "SIGKILL") process.on(signal, () => {}).removeAllListeners(signal);
  process.kill(process.pid, signal);
}

/**
 * @param {string} program
 * @param {string[]} args
 */
function run(program, args) {
  // Listening starts first, so that no signal can end the launcher and leave the program running.
  for (const signal of FORWARDED_SIGNALS) process.on(signal, () => child.kill(signal));
  const child = spawn(program, args, { stdio: "inherit" });
  child.on("error", (error) => {
    fail(CANNOT_START, `cannot start the program: ${error.message}. Install harnesslens again.`);
  });
  child.on("exit", (exitCode, signal) => {
    if (signal === null) process.exit(exitCode);
    endBySignal(signal);
  });
}

run(findProgram(), process.argv.slice(2));
