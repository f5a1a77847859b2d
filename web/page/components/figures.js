// A row of four numbers that sum something up.

import { h } from "../lib/dom.js";

/** @typedef {import("../lib/dom.js").Child} Child */

/** @param {Array<{label: string, value: Child, detail: Child}>} all */
export function figures(all) {
  return h("dl.card.figures", null, all.map(({ label, value, detail }) =>
    h("div", null, h("dt", null, label), h("dd.value", null, value), h("dd.muted.small", null, detail))));
}
