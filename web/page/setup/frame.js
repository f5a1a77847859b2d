// What surrounds each step: the list of steps, and the bar that leads on.

import { banner, card, empty, heading, loaded, note, prose } from "../components/basics.js";
import { button } from "../components/controls.js";
import { icon } from "../components/icons.js";
import { confirm, toast, toastError } from "../components/overlays.js";
import { call } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { redraw } from "../lib/live.js";
import { goTo, linkTo } from "../lib/router.js";
import { change, draft, inventory, needInventory } from "./draft.js";
import { forgetTyped } from "./form.js";

/** @typedef {import("../lib/dom.js").Child} Child */

const STEPS = [["connect", "Connect"], ["objects", "Objects"], ["privacy", "History and privacy"],
  ["destination", "Destination"], ["review", "Review"]];

async function discard() {
  const text = "The settings file stays as it is. Secrets that were typed since it was saved are removed.";
  if (!await confirm({ title: "Discard the unsaved changes?", text, action: "Discard", danger: true })) return;
  await change(() => call("DELETE", "/api/setup")).then(() => {
    forgetTyped("");
    inventory.forget();
    toast("quiet", { message: "The changes were discarded" });
    goTo("setup");
    redraw();
  }, toastError);
}

/** @param {string} current */
function stepList(current) {
  const at = STEPS.findIndex(([name]) => name === current);
  return h("nav.steps", { "aria-label": "Steps" }, h("ol", null, STEPS.map(([name, title], i) =>
    h("li", null, h("a", { "href": linkTo("setup", name), "aria-label": `${title} step`,
      "aria-current": i === at && "step" },
      h("span.mark", { class: i < at && "passed" }, i + 1), h("span.title", null, title))))));
}

/**
 * @param {string} step
 * @param {(data: import("./draft.js").Draft) => Child} draw
 */
export function framed(step, draw) {
  const data = draft.data;
  const isUnsaved = Boolean(data?.changed.length);
  return [
    heading("Set-up",
      data && [isUnsaved ? "Not yet saved to " : "Settings are kept in ",
        h("code", null, data.file)],
      isUnsaved && button("Discard…", discard, { kind: "plain" })),
    stepList(step),
    data?.error && banner("bad", data.error),
    data ? draw(data) : card({}, loaded(draft, () => null)),
  ];
}

/**
 * @param {string | null} back The step before.
 * @param {Child} summary
 * @param {...Child} actions
 */
export function actionBar(back, summary, ...actions) {
  return h("div.action-bar", null, back && button("Back", linkTo("setup", back), { icon: "back" }),
    h("p.grow.muted", { role: "status" }, summary), actions);
}

/**
 * @param {string} label
 * @param {boolean} busy
 */
export function submitButton(label, busy) {
  return h("button.button.primary", { "type": "submit", "aria-disabled": busy }, busy && icon("busy"), label);
}

/**
 * The failures among some checks, or why they could not be run.
 * @param {import("./draft.js").Task<import("../lib/types.js").Checks | null>} attempt
 */
export function failures({ data, error }) {
  const found = data?.checks.filter(({ result }) => result === "failed")
    .map(({ message, fix: hint }) => ({ message, hint })) ?? [];
  const all = error && error.code !== "cancelled" ? [error] : found;
  return all.length > 0 && h("div.failures.bad", { role: "alert" }, all.map((finding) => note("bad", finding)));
}

/** Once the page has been drawn again. */
export function revealFailures() {
  requestAnimationFrame(() => document.querySelector(".failures")?.scrollIntoView({ block: "center" }));
}

/**
 * Draws what needs the org's objects, or why they are not there yet.
 * @param {(objects: import("./draft.js").OrgObject[]) => Child} draw
 */
export function withInventory(draw) {
  if (!draft.data?.method) {
    return card({}, empty({ icon: "table", title: "No org is connected", text: "Its objects appear here once it is." },
      button("Connect an org", linkTo("setup", "connect"), { kind: "primary" })));
  }
  needInventory();
  if (inventory.data) return draw(inventory.data.objects);
  if (!inventory.error) return card({ title: "Asking Salesforce for its objects…" }, loaded(inventory, () => null));
  const text = [prose(inventory.error.message), " ", inventory.error.hint && prose(inventory.error.hint)];
  return card({}, empty({ icon: "bad", tone: "bad", title: "The objects could not be listed", text },
    button("Try again", inventory.refresh), button("Check the connection", linkTo("setup", "connect"))));
}
