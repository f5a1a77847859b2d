// Buttons and inputs.

import { h, valueOf } from "../lib/dom.js";
import { redraw } from "../lib/live.js";
import { icon } from "./icons.js";

/** @typedef {import("../lib/dom.js").Child} Child */

/**
 * The page is drawn again after `action`. A disabled button stays focusable, so that the keyboard keeps its place.
 * @param {string} label
 * @param {(() => unknown) | string} action A function, or an address to go to.
 * @param {{kind?: "primary" | "danger" | "plain", icon?: string, busy?: boolean, disabled?: boolean}} [options]
 */
export function button(label, action, options = {}) {
  const face = [(options.busy || options.icon) && icon(options.busy ? "busy" : options.icon ?? ""), label];
  if (typeof action === "string") return h("a.button", { href: action, class: options.kind }, face);
  const disabled = options.disabled || options.busy;
  const onclick = () => {
    if (!disabled) action();
    redraw();
  };
  return h("button.button", { "type": "button", "class": options.kind, "aria-disabled": disabled, onclick }, face);
}

/**
 * The key / moves to the first of these on a screen.
 * @param {string} label
 * @param {string} value
 * @param {(value: string) => void} onChange
 */
export function searchBox(label, value, onChange) {
  const oninput = (/** @type {Event} */ event) => {
    onChange(valueOf(event));
    redraw();
  };
  return h("label.search", null, icon("search"),
    h("input", { "type": "search", "aria-label": label, "placeholder": label, "spellcheck": "false", value, oninput }));
}

/**
 * One of a few, side by side.
 * @template T
 * @param {string} label
 * @param {Array<[T, string]>} options Values with their labels.
 * @param {T} chosen
 * @param {(value: T) => void} onChange
 */
export function choices(label, options, chosen, onChange) {
  return h("div.choices", { "role": "group", "aria-label": label }, options.map(([value, text]) => h("button", {
    "type": "button",
    "aria-pressed": String(value === chosen),
    "onclick": () => {
      onChange(value);
      redraw();
    },
  }, text)));
}

/**
 * @param {string} label
 * @param {Child} input
 * @param {Child} [help]
 */
export function field(label, input, help) {
  return h("label.field", { key: label }, h("span", null, label), input, help && h("span.muted.small", null, help));
}
