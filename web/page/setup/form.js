// The inputs of set-up. What is typed and not yet sent survives a reload, except for secrets, which stay in memory.

import { banner } from "../components/basics.js";
import { field } from "../components/controls.js";
import { h, valueOf } from "../lib/dom.js";
import { redraw } from "../lib/live.js";
import { setting } from "./draft.js";

/** @typedef {import("../lib/dom.js").Child} Child */

const PREFIX = "setup.";

/** @type {Map<string, string>} */
const secrets = new Map();

/** @param {string} name */
export function typed(name) {
  return secrets.get(name) ?? sessionStorage.getItem(PREFIX + name);
}

/**
 * @param {string} name
 * @param {string} value
 * @param {boolean} [isSecret]
 */
export function setTyped(name, value, isSecret) {
  if (isSecret) secrets.set(name, value);
  else sessionStorage.setItem(PREFIX + name, value);
  redraw();
}

/** @param {string} start Of the names. */
export function hasTyped(start) {
  return Object.keys(sessionStorage).some((key) => key.startsWith(PREFIX + start));
}

/** @param {string} start Of the names. */
export function forgetTyped(start) {
  [...secrets.keys()].filter((name) => name.startsWith(start)).forEach((name) => secrets.delete(name));
  Object.keys(sessionStorage).filter((key) => key.startsWith(PREFIX + start))
    .forEach((key) => sessionStorage.removeItem(key));
}

/** @param {string} name Of a setting. */
export function overrideText(name) {
  const place = setting(name).overridden_by;
  return place && [h("code", null, place), " sets this, and beats the settings file."];
}

/** @param {...string} names */
export function overrideBanners(...names) {
  return names.map((name) => setting(name).overridden_by && banner("warn", {
    message: `\`${setting(name).overridden_by}\` sets \`${name}\`, and beats the settings file`,
    hint: "Start `sfmirror ui` without it to choose this here.",
  }));
}

/**
 * @param {string} label
 * @param {string} name Under which it is remembered.
 * @param {{value: string, setting?: string, help?: Child, secret?: boolean, props?: object}} options
 */
export function textField(label, name, options) {
  const overridden = options.setting && overrideText(options.setting);
  return field(label, h("input", {
    type: options.secret ? "password" : "text",
    value: options.value,
    autocomplete: options.secret ? "new-password" : "off",
    autocapitalize: "off",
    spellcheck: "false",
    disabled: Boolean(overridden),
    oninput: (/** @type {Event} */ event) => setTyped(name, valueOf(event), options.secret),
    ...options.props,
  }), overridden || options.help);
}

/**
 * @param {string} label
 * @param {string[][]} options Values with their labels.
 * @param {string} chosen One that is not among them is added.
 * @param {(value: string) => void} onChange
 * @param {{setting?: string, help?: Child}} [more]
 */
export function selectField(label, options, chosen, onChange, more = {}) {
  const overridden = more.setting && overrideText(more.setting);
  const all = options.some(([value]) => value === chosen) ? options : [...options, [chosen, chosen]];
  const onchange = (/** @type {Event} */ event) => onChange(valueOf(event));
  return field(label, h("select", { disabled: Boolean(overridden), onchange },
    all.map(([value, text]) => h("option", { key: value, value, selected: value === chosen }, text))),
  overridden || more.help);
}

/**
 * One of a few, each with a line that explains it.
 * @param {string} label
 * @param {Array<{value: string, title: string, text: string, disabled?: boolean}>} options
 * @param {string} chosen
 * @param {(value: string) => void} onChange
 */
export function tiles(label, options, chosen, onChange) {
  return h("div.tiles", { "role": "radiogroup", "aria-label": label }, options.map(({ value, title, text, disabled }) =>
    h("label.tile", { key: value, class: [value === chosen && "chosen", disabled && "off"].filter(Boolean).join(" ") },
      h("input", { type: "radio", name: label, checked: value === chosen, disabled, onchange: () => onChange(value) }),
      h("div", null, h("strong", null, title), h("div.muted.small", null, text)))));
}

/**
 * @param {string} label
 * @param {boolean} checked
 * @param {(checked: boolean) => void} onChange
 * @param {boolean} [disabled]
 */
export function checkbox(label, checked, onChange, disabled) {
  return h("input",
    { "type": "checkbox", "aria-label": label, checked, disabled, "onchange": () => onChange(!checked) });
}

/**
 * Enter in any input submits it, once the browser is content with the required ones.
 * @param {() => void} onSubmit
 * @param {...Child} contents
 */
export function form(onSubmit, ...contents) {
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    onSubmit();
  };
  return h("form.stack", { onsubmit }, contents);
}
