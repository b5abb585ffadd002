// A table that sorts by any column, and draws a few rows until it is asked for more.

import { attributed, button, el, fill } from "./dom.js";
import { NOT_RECORDED, NO_PRICE, exact } from "./units.js";

/** @import { Child } from "./dom.js" */
/** @import { Count } from "./units.js" */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => Child} cell
 * @property {(row: Row) => string | Count} [order] Without it the column does not sort.
 * @property {string} [classes] `figure` aligns right, and `wide` hides on a narrow screen.
 */

/** Sets a figure that was not recorded apart from those that were. @param {string} text */
export const shown = (text) =>
  text === NOT_RECORDED || text === NO_PRICE ? el("span", "absent", text) : text;

/**
 * @template Row
 * @param {string} title
 * @param {(row: Row) => Count} value
 * @returns {Column<Row>}
 */
export function figureColumn(title, value, word = exact, classes = "") {
  return {
    title,
    cell: (row) => shown(word(value(row))),
    order: value,
    classes: `figure ${classes}`,
  };
}

/** @typedef {{sortedBy?: string, descending?: boolean, limit?: number}} Arrangement `sortedBy` is a column's title. */

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 * @param {Arrangement} arrangement
 * @param {(arrangement: Arrangement) => void} [changed]
 */
export function table(columns, rows, { sortedBy, descending = true, limit = 8 } = {}, changed) {
  let sorted = columns.find((column) => column.title === sortedBy);
  const rearranged = () => {
    draw();
    changed?.({ sortedBy: sorted?.title, descending, limit });
  };
  const body = el("tbody");
  const more = button("more", () => {
    limit += 100;
    rearranged();
  });

  const sortBy = (/** @type {Column<Row>} */ column) => {
    descending = column === sorted ? !descending : !!column.classes?.includes("figure");
    sorted = column;
    rearranged();
  };
  const heads = columns.map((column) => {
    const title = column.order ? button("sort", () => sortBy(column), column.title) : column.title;
    return attributed(el("th", column.classes, title), { scope: "col" });
  });

  function draw() {
    const direction = descending ? "descending" : "ascending";
    heads.forEach((head, index) => (head.ariaSort = columns[index] === sorted ? direction : null));
    const ordered = sorted?.order ? inOrder(rows, sorted.order, descending) : rows;
    const cells = (/** @type {Row} */ row) =>
      columns.map((it) => el("td", it.classes, it.cell(row)));
    fill(
      body,
      ordered.slice(0, limit).map((row) => el("tr", "", cells(row))),
    );
    fill(more, `Show more (${exact(rows.length - limit)})`).hidden = rows.length <= limit;
  }
  draw();

  const node = el(
    "div",
    "table",
    el("table", "", el("thead", "", el("tr", "", heads)), body),
    more,
  );
  const replaceRows = (/** @type {Row[]} */ others) => {
    rows = others;
    draw();
  };
  return { node, replaceRows };
}

/**
 * What was not recorded comes last, in either direction.
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => string | Count} order
 * @param {boolean} descending
 */
function inOrder(rows, order, descending) {
  return rows.toSorted((first, second) => {
    const [a, b] = [order(first), order(second)];
    if (a == null || b == null) return Number(a == null) - Number(b == null);
    return (Number(a > b) - Number(a < b)) * (descending ? -1 : 1);
  });
}
