// Synthetic homes that are too large, or too odd, to keep as fixtures.

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { scratch } from "./program.js";

const START = Date.parse("2026-09-01T08:00:00Z");
const HOUR = 3_600_000;

class Transcript {
  lines = [];

  constructor(time, envelope) {
    Object.assign(this, { time, envelope: { cwd: "/home/dev/shop", ...envelope } });
  }

  get nextId() {
    return `${this.envelope.sessionId}-${this.envelope.agentId ?? "main"}-${this.lines.length}`;
  }

  record(fields) {
    const timestamp = this.time ? new Date((this.time += 1700)).toISOString() : undefined;
    this.lines.push(JSON.stringify({ ...this.envelope, uuid: this.nextId, timestamp, ...fields }));
    return this;
  }

  user(content, fields) {
    return this.record({ type: "user", message: { role: "user", content }, ...fields });
  }

  call(context, options) {
    const { name = "Read", file, model = "model-a", output = "ok", failed = false } = options;
    const { result, written = 900, input, usage: given } = options;
    const id = this.nextId;
    const content = [{ type: "tool_use", id, name, input: { file_path: file, ...input } }];
    const usage = given ?? {
      input_tokens: 5,
      cache_read_input_tokens: context - written - 5,
      cache_creation_input_tokens: written,
      output_tokens: 240,
    };
    this.record({ type: "assistant", message: { id, role: "assistant", model, content, usage } });
    const block = { type: "tool_result", tool_use_id: id, content: output, is_error: failed };
    return this.user([block], { toolUseResult: result });
  }

  save(home) {
    const { sessionId, agentId } = this.envelope;
    const name = agentId ? `${sessionId}/subagents/agent-${agentId}` : sessionId;
    const path = join(home, ".claude/projects/-home-dev-shop", `${name}.jsonl`);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, this.lines.join("\n"));
    return home;
  }
}

/** A prompt every 25 calls, a compaction every 200, and a failure in the last. */
function work(transcript, calls) {
  for (let call = 0; call < calls; call += 1) {
    if (call % 25 === 0) transcript.user("Go on.");
    if (call > 0 && call % 200 === 0) {
      transcript.record({ type: "system", subtype: "compact_boundary", compactMetadata: {} });
    }
    const file = `/home/dev/shop/src/module${call % 37}.rs`;
    const name = call % 5 ? "Read" : "Edit";
    transcript.call(20_000 + (call % 200) * 800, { name, file, failed: call === calls - 1 });
  }
  return transcript;
}

/** 99 sessions of `calls` calls, and `long`, which has 5,000. */
export function largeHome(calls) {
  const home = scratch();
  for (let n = 0; n < 99; n += 1) {
    work(new Transcript(START + n * 7 * HOUR, { sessionId: `session-${n}` }), calls).save(home);
  }
  return work(new Transcript(START + 700 * HOUR, { sessionId: "long" }), 5000).save(home);
}

/** A session that starts 300 subagents. Each ends in a failure. */
export function crowdedHome() {
  const [home, sessionId] = [scratch(), "crowded"];
  const main = new Transcript(START, { sessionId }).user("Delegate.");
  for (let n = 0; n < 300; n += 1) {
    const agentId = `a${n}`;
    work(new Transcript(main.time + 2000, { sessionId, agentId, isSidechain: true }), 2).save(home);
    main.call(9000 + n * 100, { name: "Agent", result: { agentId } });
  }
  return main.save(home);
}

/** A session whose second call writes 100,000 tokens to the cache again. */
export function coldCacheHome() {
  const cold = { model: "claude-haiku-4-5", written: 100_000 };
  const transcript = new Transcript(START, { sessionId: "cold" }).user("Go on.");
  return transcript.call(100_005, cold).call(100_005, cold).save(scratch());
}

/** A home with one session, `one`, which `write` fills. */
export const homeWith = (write) =>
  write(new Transcript(START, { sessionId: "one" }).user("Mend the rounding.")).save(scratch());

/** `overnight` starts on the first day, and does the most on the second. `brief` starts then. */
export function overnightHome() {
  const home = scratch();
  const overnight = new Transcript(START, { sessionId: "overnight" }).user("Go on.");
  overnight.call(1000, {}).time += 24 * HOUR;
  overnight.call(90_000, { model: "model-b" }).save(home);
  const brief = new Transcript(START + 26 * HOUR, { sessionId: "brief", cwd: "/home/dev/blog" });
  return brief.user("Go on.").call(5000, {}).save(home);
}

/** An Augment session. Its first reply has the window, its second no usage, and its third the peak. */
export function patchyHome() {
  const usages = [{ input_tokens: 100, max_context_tokens: 200_000 }, null, { input_tokens: 900 }];
  const chatHistory = usages.map((usage, n) => {
    const response_nodes = [{ id: 1, type: 0, content: "Done." }];
    if (usage)
      response_nodes.push({ id: 2, type: 10, token_usage: { ...usage, output_tokens: 9 } });
    const exchange = {
      request_id: `r${n}`,
      request_message: "Go on.",
      request_nodes: [],
      response_nodes,
    };
    return { exchange, completed: true, finishedAt: new Date(START + n * 1000) };
  });
  const home = scratch();
  mkdirSync(join(home, ".augment/sessions"), { recursive: true });
  const session = { sessionId: "patchy", created: new Date(START), chatHistory };
  writeFileSync(join(home, ".augment/sessions/patchy.json"), JSON.stringify(session));
  return home;
}

export const undatedHome = () =>
  work(new Transcript(null, { sessionId: "undated" }), 8).save(scratch());

/** A session in which every recorded string is `text`. */
export function homeSaying(text) {
  const transcript = new Transcript(START, { sessionId: "odd", cwd: text, gitBranch: text });
  const everywhere = { name: text, file: text, model: text, output: text, failed: true };
  transcript
    .user(text)
    .call(1000, everywhere)
    .call(2000, { file: text })
    .call(3000, { file: text });
  return transcript.save(scratch());
}
