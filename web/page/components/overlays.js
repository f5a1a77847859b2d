// What appears over a screen: a question, and a passing message.

import { expected } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { note } from "./basics.js";
import { button } from "./controls.js";
import { icon } from "./icons.js";

const TOAST_MS = 6000;

/**
 * Asks before something is done. Focus starts on Cancel, and Escape cancels.
 * @param {{title: string, text: import("../lib/dom.js").Child, action: string, danger?: boolean}} question
 * @returns {Promise<boolean>}
 */
export function confirm({ title, text, action, danger }) {
  const dialog = /** @type {HTMLDialogElement} */ (h("dialog", { "aria-label": title },
    h("div.stack", null, h("h2", null, title), h("p.muted", null, text), h("div.row", null,
      button("Cancel", () => dialog.close()),
      button(action, () => dialog.close("yes"), { kind: danger ? "danger" : "primary" })))));
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => {
    dialog.remove();
    resolve(dialog.returnValue === "yes");
  }));
}

/**
 * A failure stays until it is dismissed.
 * @param {import("../lib/types.js").Tone} tone
 * @param {import("./basics.js").Message} message
 */
export function toast(tone, message) {
  const onclick = () => element.remove();
  const element = h("div.card", null,
    note(tone, message, h("button.button.plain", { "aria-label": "Dismiss", onclick }, icon("close"))));
  document.getElementById("toasts")?.append(element);
  if (tone !== "bad") setTimeout(onclick, TOAST_MS);
}

/**
 * For a promise's `catch`.
 * @param {unknown} error
 */
export function toastError(error) {
  const failure = expected(error);
  toast(failure.code === "cancelled" ? "quiet" : "bad", failure);
}

/**
 * Text to copy into a terminal or a file.
 * @param {string} text
 */
export function snippet(text) {
  const copy = () => navigator.clipboard.writeText(text).then(
    () => toast("good", { message: "Copied" }), () => toast("warn", { message: "The browser refused to copy it" }));
  // A page that is neither on loopback nor behind TLS has no clipboard.
  return h("div.snippet", null, h("pre", null, text),
    Boolean(navigator.clipboard) && button("Copy", copy, { kind: "plain", icon: "copy" }));
}
