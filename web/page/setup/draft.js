// The unsaved settings, which the server keeps, and the slow questions that are asked under them.

import { toastError } from "../components/overlays.js";
import { expected, get, post, runJob } from "../lib/api.js";
import { redraw } from "../lib/live.js";

/**
 * @typedef {{value: string?, saved: string?, is_set: boolean, file: string?, overridden_by: string?, sslmode?: string}}
 *   Setting
 * @typedef {object} Draft
 * @property {string} file
 * @property {boolean} file_exists
 * @property {string | null} method
 * @property {string[]} changed
 * @property {Record<string, Setting>} settings
 * @property {import("../lib/types.js").Fault | null} error
 *
 * @typedef {object} OrgObject An entry of `objects --json`.
 * @property {string} name
 * @property {string | null} label
 * @property {number | null} rows
 * @property {"stream" | "poll" | null} mode
 * @property {boolean} selected
 * @property {string | null} reason
 * @property {string | null} note
 * @property {number | null} calls_per_day
 */
/**
 * A resource that is read when asked to be. Only the newest run counts.
 * @template T
 * @typedef {import("../lib/live.js").Resource<T> & {busy: boolean, forget: () => void}} Task
 */

/**
 * @template T
 * @param {() => Promise<T>} work
 * @returns {Task<T>}
 */
export function task(work) {
  let newest = 0;
  /** @type {Task<T>} */
  const self = {
    data: null,
    error: null,
    busy: false,
    forget() {
      newest++;
      Object.assign(self, { data: null, error: null, busy: false });
    },
    async refresh() {
      const turn = ++newest;
      Object.assign(self, { error: null, busy: true });
      redraw();
      const outcome = await work().then((data) => ({ data }), (error) => ({ data: null, error: expected(error) }));
      if (turn === newest) Object.assign(self, outcome, { busy: false });
      redraw();
    },
  };
  return self;
}

/** @type {Promise<unknown>} */
let lastChange = Promise.resolve();

/**
 * It is read in turn with the changes, so that an older reply never undoes a newer choice.
 * @type {Task<Draft>}
 */
export const draft = task(() => change(() => get("/api/setup")).then((reply) => draft.data ?? reply));

/**
 * Runs a job once every change has reached the server.
 * @param {string} path Below /api/setup/.
 */
export function ask(path) {
  return lastChange.then(() => runJob(`/api/setup/${path}`));
}

/** @type {Task<{objects: OrgObject[]}>} */
export const inventory = task(() => ask("objects"));

export function needInventory() {
  if (draft.data?.method && !inventory.data && !inventory.busy && !inventory.error) inventory.refresh();
}

export function selectedObjects() {
  return inventory.data?.objects.filter((object) => object.selected) ?? [];
}

/**
 * Sends changes in the order that they were made.
 * @param {() => Promise<Draft>} request
 */
export function change(request) {
  const sent = lastChange.then(request);
  const settled = lastChange = sent.then((reply) => {
    if (settled === lastChange) draft.data = reply;
    redraw();
  }, () => {});
  return settled.then(() => sent);
}

/**
 * Shows the choice at once. If the server refuses it, that is said, and the page goes back to what the server has.
 * @param {Record<string, string | null>} values
 */
export function choose(values) {
  for (const [name, value] of Object.entries(values)) setting(name).value = value;
  redraw();
  return change(() => post("/api/setup", values)).then(() => true, (error) => {
    toastError(error);
    inventory.forget();
    draft.refresh();
    return false;
  });
}

/**
 * @param {string} name
 * @returns {Setting}
 */
export function setting(name) {
  return draft.data?.settings[name] ?? { value: null, saved: null, is_set: false, file: null, overridden_by: null };
}

/** @param {...string} names */
export function isOverridden(...names) {
  return names.some((name) => setting(name).overridden_by);
}

/** @param {string} name Of a list. */
export function itemsOf(name) {
  return (setting(name).value ?? "").split(",").map((item) => item.trim()).filter(Boolean);
}

/**
 * The list's text with `entries` put in or taken out, whatever their case.
 * @param {string[]} items
 * @param {string[]} entries
 * @param {boolean} present
 */
export function listWith(items, entries, present) {
  const named = new Set(entries.map((entry) => entry.toLowerCase()));
  return [...items.filter((item) => !named.has(item.toLowerCase())), ...present ? entries : []].join(", ") || null;
}

/**
 * As `choose`, for those of the lists that differ.
 * @param {Record<string, string | null>} lists
 */
export function chooseLists(lists) {
  return choose(Object.fromEntries(
    Object.entries(lists).filter(([name, text]) => (text ?? "") !== itemsOf(name).join(", "))));
}

/**
 * The first of a list's globs that takes the name. It only explains a choice: the server decides.
 * @param {string[]} items
 * @param {string} name
 */
export function globTaking(items, name) {
  return items.find((item) => /^[\w*?]*$/.test(item) && /[*?]/.test(item) &&
    new RegExp(`^${item.replace(/\*+/g, ".*").replace(/\?/g, ".")}$`, "i").test(name));
}
