// A table that can be sorted, and draws only its first rows until more are asked for.

import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { redraw } from "../lib/live.js";
import { button } from "./controls.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => import("../lib/dom.js").Child} cell
 * @property {(row: Row) => string | number} [sortBy]
 * @property {string} [class] "number" aligns it right, and "wide-only" hides it on a phone.
 */

const PAGE_ROWS = 100;
const collator = new Intl.Collator("en", { numeric: true });

/**
 * @param {string | number} a
 * @param {string | number} b
 */
function compare(a, b) {
  return typeof a === "number" && typeof b === "number" ? a - b : collator.compare(String(a), String(b));
}

/**
 * Call it once, when a screen opens. It returns what draws the rows, and remembers the order between drawings.
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {(row: Row) => string} keyOf
 * @param {number} [shown] How many rows it starts with.
 * @returns {(rows: Row[]) => import("../lib/dom.js").Child}
 */
export function table(columns, keyOf, shown = PAGE_ROWS) {
  let direction = 1;
  /** @type {Column<Row> | null} */
  let sorted = null;

  /** @param {Column<Row>} column */
  function header(column) {
    const onclick = () => {
      direction = column === sorted ? -direction : column.class?.includes("number") ? -1 : 1;
      sorted = column;
      redraw();
    };
    const order = column === sorted && (direction > 0 ? "ascending" : "descending");
    return h("th", { "scope": "col", "class": column.class, "aria-sort": order },
      column.sortBy ? h("button", { type: "button", onclick }, column.title) : column.title);
  }

  return (rows) => {
    const sortBy = sorted?.sortBy;
    const ordered = sortBy ? [...rows].sort((a, b) => direction * compare(sortBy(a), sortBy(b))) : rows;
    return [
      h("div.scroller", null, h("table", null,
        h("thead", null, h("tr", null, columns.map(header))),
        h("tbody", null, ordered.slice(0, shown).map((row) =>
          h("tr", { key: keyOf(row) }, columns.map((column) => h("td", { class: column.class }, column.cell(row)))))))),
      rows.length > shown && h("div.more.row.spread", null,
        h("span.muted", null, `${count(shown)} of ${count(rows.length)}`),
        button("Show more", () => shown += Math.max(shown, PAGE_ROWS))),
    ];
  };
}
