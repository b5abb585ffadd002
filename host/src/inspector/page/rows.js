// One step of a timeline.

import { attributed, el, folded, link } from "./dom.js";
import { cacheReuse, tokensOf } from "./figures.js";
import { MARKS, glyph } from "./marks.js";
import {
  NOT_RECORDED,
  bytes,
  dollars,
  dotted,
  duration,
  exact,
  signed,
  timeOfDay,
} from "./units.js";

/** @import { Child } from "./dom.js" */
/** @import { Mark } from "./marks.js" */
/** @import { Call, Excerpt, Step, Tool } from "./steps.js" */
/** @import { Count } from "./units.js" */

const LINE_LENGTH = 100;

/** @typedef {{what: Child[], figures: string, ms?: Count, quotes?: Child[]}} Wording */

/**
 * @param {Step} step
 * @param {Mark[]} marks Those at this step.
 * @param {number} longest The duration that fills the meter.
 * @param {string} address
 */
export function stepRow(step, marks, longest, address) {
  const { what, figures, ms, quotes = [] } = wordStep(step, marks);
  const tags = marks
    .filter(({ kind }) => kind !== "failure" && kind !== "compaction")
    .map(({ kind, detail }) =>
      attributed(el("span", "tag", glyph(kind), MARKS[kind].title), { title: detail }),
    );
  const failed = step.kind === "tool" && step.outcome === "failed";
  const row = el(
    "div",
    `step is-${step.kind}${failed ? " is-failed" : ""}`,
    attributed(link(address, el("time", "", step.time == null ? "#" : timeOfDay(step.time))), {
      class: "anchor",
      title: "The link to this step",
    }),
    el("span", "what", ...what, tags),
    el("span", "numbers", figures),
    meter(ms, longest),
    ...quotes,
  );
  return attributed(row, { tabindex: -1 });
}

/** A duration, as a bar and in words. @type {(ms: Count, longest: number) => HTMLElement} */
export function meter(ms, longest) {
  if (ms == null) return el("span", "meter");
  const bar = el("i");
  bar.style.width = `${(100 * ms) / (longest || 1)}%`;
  return el("span", "meter", el("span", "bar", bar), duration(ms));
}

/** @type {(step: Step, marks: Mark[]) => Wording} */
function wordStep(step, marks) {
  switch (step.kind) {
    case "message": {
      const figures = step.size == null ? "" : bytes(step.size);
      if (!step.isDialogue)
        return { what: [step.label], figures, quotes: [foldedQuote(step.text)] };
      return { what: [el("b", "", step.label)], figures, quotes: [quote(step.text)] };
    }
    case "response":
      return wordCall(step);
    case "usage":
      return {
        what: [`A total for ${step.model ?? "the session"}, beyond the calls that are listed`],
        figures:
          step.tokens == null
            ? NOT_RECORDED
            : dotted(`${exact(step.tokens)} tokens`, dollars(step.usd)),
      };
    case "unrecorded":
      return { what: ["Model call"], figures: `${NOT_RECORDED}: ${step.what}` };
    case "tool":
      return wordTool(step);
    case "compaction": {
      const figures = marks.find(({ kind }) => kind === "compaction")?.detail ?? "";
      return { what: [glyph("compaction"), el("b", "", MARKS.compaction.title)], figures };
    }
  }
}

/** @type {(call: Call) => Wording} */
function wordCall({ model, purpose, usage, context, delta, ms, usd }) {
  const figures = dotted(
    `context ${exact(context)}${delta == null ? "" : ` (${signed(delta)})`}`,
    context != null && usage.cache_read !== null && `${cacheReuse(usage)} cached`,
    `output ${exact(usage.output)}`,
    dollars(usd),
  );
  return {
    what: [dotted(model ?? "Model call", purpose)],
    figures: tokensOf(usage) === null ? `usage ${NOT_RECORDED}` : figures,
    ms,
  };
}

/** @type {(tool: Tool) => Wording} */
function wordTool({ name, outcome, code, file, size, ms, nested, input, result, isDiff }) {
  const what = [
    nested && "↳ ",
    el("b", "", name ?? "Result of no recorded call"),
    file && el("code", "", file),
    outcome === "failed" && el("span", "tag", glyph("failure"), dotted("Failed", code)),
    outcome === "unanswered" && el("span", "tag", "No result"),
  ];
  const figures = dotted(!outcome && `outcome ${NOT_RECORDED}`, size != null && bytes(size));
  return {
    what,
    figures,
    ms,
    quotes: [
      isDiff ? diffQuote(input) : foldedQuote(input, "Input"),
      foldedQuote(result, "Result"),
    ],
  };
}

/** @type {(excerpt: Excerpt, label?: string, body?: Child) => Child} */
function quote(excerpt, label, body = excerpt?.value) {
  if (!excerpt?.value) return null;
  const cut = excerpt.truncated && el("span", "tag", "cut");
  return el("pre", "quote", label && el("span", "aside", `${label} `), body, cut);
}

/** More than a line is folded behind its start. @type {(excerpt: Excerpt, label?: string) => Child} */
function foldedQuote(excerpt, label) {
  const text = excerpt?.value.trim() ?? "";
  if (text.length <= LINE_LENGTH && !text.includes("\n")) return quote(excerpt, label);
  const start = [label && el("span", "aside", `${label} `), text.slice(0, 2 * LINE_LENGTH)];
  return folded("long", start, () => ({ node: el("div", "", quote(excerpt)) })).node;
}

/** @param {Excerpt} excerpt */
function diffQuote(excerpt) {
  const change = (/** @type {string} */ line) => ({ "+": "added", "-": "removed" })[line[0]] ?? "";
  const lines = excerpt?.value.trimEnd().split("\n");
  return quote(
    excerpt,
    "Change",
    lines?.map((line) => el("span", `line ${change(line)}`, `${line}\n`)),
  );
}
