// The second step: which objects are mirrored, with their sizes and costs.

import { badge, card, empty } from "../components/basics.js";
import { button, choices, searchBox } from "../components/controls.js";
import { confirm, toast, toastError } from "../components/overlays.js";
import { table } from "../components/table.js";
import { h } from "../lib/dom.js";
import { compact, count, counted, matches, sentence } from "../lib/format.js";
import { redraw } from "../lib/live.js";
import { goTo } from "../lib/router.js";
import { withCondition } from "./conditions.js";
import {
  ask, choose, chooseLists, globTaking, inventory, isOverridden, itemsOf, listWith, selectedObjects, setting,
} from "./draft.js";
import { checkbox, overrideBanners } from "./form.js";
import { actionBar, framed, withInventory } from "./frame.js";

/** @typedef {import("./draft.js").OrgObject} OrgObject */

const FIRST_ROWS = 50;

/** @type {Record<string, (object: OrgObject) => boolean>} */
const VIEWS = {
  available: (object) => object.mode !== null,
  selected: (object) => object.selected,
  unavailable: (object) => object.mode === null,
};

/** @param {OrgObject} object */
function isFixed({ name, mode, note }) {
  return !mode || isOverridden("objects") || Boolean(note && globTaking(itemsOf("exclude_objects"), name));
}

/**
 * Globs in the settings stay, so an object that one takes is left out through `exclude_objects`.
 * @param {OrgObject[]} changed
 */
function send(changed) {
  const namesOf = (/** @type {OrgObject[]} */ objects) => objects.map(({ name }) => name);
  const added = changed.filter(({ selected }) => selected);
  const removed = namesOf(changed.filter(({ selected }) => !selected));
  const without = (/** @type {string} */ list, /** @type {string[]} */ names) =>
    listWith(itemsOf(list), names, false)?.split(", ") ?? [];
  const globs = itemsOf("objects").filter((item) => /[*?]/.test(item));
  const lists = {
    objects: listWith(without("objects", removed), namesOf(setting("objects").value ? added : selectedObjects()), true),
    exclude_objects: listWith(without("exclude_objects", namesOf(added)),
      removed.filter((name) => globTaking(globs, name)), true),
    // `check` fails an object that could have change events and has none, unless `poll` says that this is meant.
    poll: listWith(without("poll", removed), namesOf(added.filter(({ mode }) => mode === "poll")), true),
    history: listWith(itemsOf("history"), removed, false),
  };
  chooseLists(Object.fromEntries(
    Object.entries(lists).filter(([name]) => name === "exclude_objects" || !isOverridden(name))));
  const where = withCondition(setting("where").value, removed, "");
  if (where !== setting("where").value && !isOverridden("where")) choose({ where });
}

/** @type {WeakSet<OrgObject>} */
const unsent = new WeakSet();

/**
 * Nothing is sent while nothing is selected, since an empty list would mean all that the channel carries.
 * @param {OrgObject[]} objects
 * @param {boolean} selected
 */
function select(objects, selected) {
  objects.forEach((object) => unsent.add(Object.assign(object, { selected, note: null })));
  redraw();
  if (selectedObjects().length > 0) send(inventory.data?.objects.filter((object) => unsent.delete(object)) ?? []);
}

/** @param {OrgObject} object */
async function enable({ name }) {
  const text = "This writes to Salesforce: it selects the object for Change Data Capture, for everyone who listens " +
    "to the channel. Its changes then count against the org's daily event allowance.";
  if (!await confirm({ title: `Turn on change events for ${name}?`, text, action: "Turn on" })) return;
  await ask(`enable/${name}`).then(async () => {
    if (itemsOf("poll").length) await chooseLists({ poll: listWith(itemsOf("poll"), [name], false) });
    toast("good", { message: `Change events are on for ${name}` });
    await inventory.refresh();
  }, toastError);
}

/** @param {OrgObject} object */
function nameCell(object) {
  const remark = object.reason ?? object.note;
  return h("label.pick", null,
    checkbox(object.name, object.selected, (selected) => select([object], selected), isFixed(object)),
    h("span", null, h("strong", null, object.name), " ",
      object.label !== object.name && h("span.muted.label", null, object.label),
      remark && h("div.muted.small", null, sentence(remark))));
}

/** @param {OrgObject} object */
function modeCell(object) {
  if (object.mode === "stream") return h("div.row", null, badge("good", "Streamed"));
  return object.mode && h("div.row", null, badge("quiet", "Polled"), object.selected &&
    h("button.link.small", { "type": "button", "aria-label": `Stream ${object.name}`, "onclick": () => enable(object) },
      "Stream it…"));
}

/** @param {OrgObject[]} selected */
function totals(selected) {
  const sum = (/** @type {"rows" | "calls_per_day"} */ key) =>
    selected.reduce((total, object) => total + (object[key] ?? 0), 0);
  return `${counted(selected.length, "object")} · ${compact(sum("rows"))} rows · ` +
    `about ${count(sum("calls_per_day"))} API calls a day`;
}

export function objects() {
  let search = "";
  let view = "available";
  /** @type {Map<string, boolean>} As they were on arrival, so that a row stays put when it is ticked. */
  const wasSelected = new Map();
  /** @type {(rows: OrgObject[]) => import("../lib/dom.js").Child} */
  const drawTable = table([
    { title: "Object", cell: nameCell, sortBy: (object) => object.name },
    { title: "Kept current", cell: modeCell, sortBy: (object) => object.mode ?? "" },
    { title: "Rows", class: "number", cell: (object) => count(object.rows), sortBy: (object) => object.rows ?? -1 },
    {
      title: "API calls a day", class: "number wide-only",
      cell: (object) => count(object.calls_per_day), sortBy: (object) => object.calls_per_day ?? -1,
    },
  ], (/** @type {OrgObject} */ object) => object.name, FIRST_ROWS);

  /** @param {OrgObject[]} all */
  function list(all) {
    if (wasSelected.size === 0) all.forEach(({ name, selected }) => wasSelected.set(name, selected));
    const rank = (/** @type {OrgObject} */ { name }) => wasSelected.get(name) ? 0 : 1;
    const shown = all.filter((object) => VIEWS[view](object) && matches(search, object.name, object.label))
      .sort((a, b) => rank(a) - rank(b));
    const free = shown.filter((object) => !isFixed(object));
    const adds = free.some((object) => !object.selected);
    return card({ title: "Choose the objects", tools: h("span.muted", null, counted(shown.length, "object")) },
      h("div.toolbar.row", null, searchBox("Search objects", search, (text) => search = text),
        choices("Show", [["available", "Available"], ["selected", "Selected"], ["unavailable", "Unavailable"]], view,
          (to) => view = to),
        h("span.grow"),
        free.length > 0 && button(`${adds ? "Select" : "Clear"} all ${count(free.length)}`,
          () => select(free, adds))),
      shown.length ? h("div.catalog", null, drawTable(shown)) : empty({
        icon: "search", title: "No object matches",
        text: search ? "Salesforce lists only the objects that this login may read." : null,
      }));
  }

  return () => framed("objects", () => withInventory((all) => {
    const selected = selectedObjects();
    return [overrideBanners("objects", "exclude_objects", "poll"), list(all),
      actionBar("connect", selected.length ? totals(selected) : "Choose at least one object",
        button("Continue", () => goTo("setup", "privacy"), { kind: "primary", disabled: !selected.length }))];
  }));
}
