// Words figures. What was not recorded says so, and never reads as 0.

/** @typedef {number | null | undefined} Count */

export const NOT_RECORDED = "not recorded";
export const NO_PRICE = "no price";

const GROUPED = new Intl.NumberFormat("en-US");
const CURRENCY = new Intl.NumberFormat("en-US", { style: "currency", currency: "USD" });
const COMPACT = new Intl.NumberFormat("en-US", {
  notation: "compact",
  maximumSignificantDigits: 3,
});

/** @type {(word: (value: number) => string) => (value: Count) => string} */
const ifRecorded = (word) => (value) => (value == null ? NOT_RECORDED : word(value));

export const exact = ifRecorded((count) => GROUPED.format(count));

export const rounded = ifRecorded((count) => COMPACT.format(count).replace("K", "k"));

/** @param {Count} usd */
export function dollars(usd) {
  if (usd == null) return NO_PRICE;
  return usd > 0 && usd < 0.005 ? "<$0.01" : CURRENCY.format(usd);
}

export const bytes = ifRecorded((count) => {
  if (count < 1000) return `${count} B`;
  return count < 999_950 ? `${(count / 1e3).toFixed(1)} kB` : `${(count / 1e6).toFixed(1)} MB`;
});

export const duration = ifRecorded((ms) => {
  if (ms < 1000) return `${ms} ms`;
  if (ms < 59_950) return `${(ms / 1000).toFixed(1)} s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  if (minutes < 60) return `${minutes} min ${seconds % 60} s`;
  return `${exact(Math.floor(minutes / 60))} h ${minutes % 60} min`;
});

/** @type {(part: Count, whole: Count) => string} */
export function percent(part, whole) {
  if (part == null || whole == null) return NOT_RECORDED;
  const share = whole ? (100 * part) / whole : 0;
  if (share > 0 && share < 1) return "<1%";
  return share > 99 && share < 100 ? ">99%" : `${Math.round(share)}%`;
}

/** @type {(count: number, noun: string) => string} */
export const counted = (count, noun) => `${exact(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @type {(change: number) => string} */
export const signed = (change) => `${change < 0 ? "−" : "+"}${exact(Math.abs(change))}`;

// A clock reading is already in the page's zone, so it is worded as if it were in UTC.
const isoOf = (/** @type {number} */ clock) => new Date(clock * 1000).toISOString();

export const timeOfDay = ifRecorded((clock) => isoOf(clock).slice(-13, -5));

export const dayOf = ifRecorded((clock) => isoOf(clock).slice(0, -14));

export const dayAndTime = ifRecorded((clock) => isoOf(clock).slice(0, -8).replace("T", " "));

/** @type {(...parts: (string | null | undefined | false)[]) => string} */
export const dotted = (...parts) => parts.filter(Boolean).join(" · ");
