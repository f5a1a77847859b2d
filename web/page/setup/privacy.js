// The third step: what is kept of each chosen object, and for how long.

import { card, empty } from "../components/basics.js";
import { button, searchBox } from "../components/controls.js";
import { table } from "../components/table.js";
import { h } from "../lib/dom.js";
import { count, matches } from "../lib/format.js";
import { linkTo } from "../lib/router.js";
import { conditionsIn } from "./conditions.js";
import { choose, chooseLists, globTaking, isOverridden, itemsOf, listWith, selectedObjects, setting } from "./draft.js";
import { checkbox, overrideBanners, selectField } from "./form.js";
import { actionBar, framed, withInventory } from "./frame.js";

/** @typedef {import("./draft.js").OrgObject} OrgObject */

const SEARCH_FROM = 8;
const KEEP = [["", "For ever"], ["90d", "90 days"], ["365d", "1 year"], ["730d", "2 years"], ["2555d", "7 years"]];
const DELETES = [["", "The default"], ["hard", "Remove the row"], ["soft", "Keep the row, flagged"]];

/** @param {OrgObject} object */
function historyCell({ name }) {
  const items = itemsOf("history");
  const glob = globTaking(items, name);
  const kept = Boolean(glob) || items.some((item) => item.toLowerCase() === name.toLowerCase());
  return h("label.pick", null,
    checkbox(`Keep the history of ${name}`, kept, (on) => chooseLists({ history: listWith(items, [name], on) }),
      Boolean(glob) || isOverridden("history")),
    h("span.muted.wide-only", null, glob ? ["By ", h("code", null, glob)] : "Keep every version"));
}

/** @param {OrgObject} object */
function fieldsCell({ name }) {
  const rules = (/** @type {string} */ list) => itemsOf(list).map((item) => item.split(".")[0])
    .filter((half) => half.toLowerCase() === name.toLowerCase() || globTaking([half], name)).length;
  const parts = [rules("include") && "Only some", rules("exclude") && `${count(rules("exclude"))} left out`,
    rules("hash") && `${count(rules("hash"))} hashed`].filter(Boolean);
  return h("span", { class: !parts.length && "muted" }, parts.join(", ") || "All");
}

/** @param {OrgObject} object */
function rowsCell({ name }) {
  const found = conditionsIn(setting("where").value).get(name.toLowerCase());
  return found ? h("code", null, found.condition) : h("span.muted", null, "All");
}

/** @param {OrgObject} object */
function editCell({ name }) {
  return h("a", { "href": linkTo("setup", "privacy", name), "aria-label": `Fields of ${name}` }, "Choose");
}

/**
 * @param {string} label
 * @param {string} name
 * @param {string[][]} options
 * @param {string} help
 */
function settingSelect(label, name, options, help) {
  return selectField(label, options, setting(name).value ?? "", (value) => choose({ [name]: value || null }),
    { setting: name, help });
}

export function privacy() {
  let search = "";
  /** @type {(rows: OrgObject[]) => import("../lib/dom.js").Child} */
  const drawTable = table([
    { title: "Object", cell: ({ name }) => h("strong", null, name) },
    { title: "History", cell: historyCell },
    { title: "Fields", cell: fieldsCell },
    { title: "Rows", class: "wide-only", cell: rowsCell },
    { title: "Privacy", class: "number", cell: editCell },
  ], (/** @type {OrgObject} */ object) => object.name);

  return () => framed("privacy", () => withInventory(() => {
    const selected = selectedObjects();
    const shown = selected.filter((object) => matches(search, object.name, object.label));
    const tools = selected.length > SEARCH_FROM && searchBox("Search objects", search, (text) => search = text);
    return [
      overrideBanners("history"),
      card({ title: "What is kept of each object", tools }, shown.length ? drawTable(shown)
        : empty({ icon: "table", title: selected.length ? "No object matches" : "No object is chosen" })),
      card({ title: "Old data" }, h("div.padded.fields", null,
        settingSelect("Keep old versions", "history_keep", KEEP, "Versions that ended longer ago are removed."),
        settingSelect("When a record is deleted", "deletes", DELETES,
          "By default the row is removed, except in Fivetran's shape."),
        (setting("deletes").value === "soft" || setting("soft_delete_keep").value) &&
          settingSelect("Keep flagged rows", "soft_delete_keep", KEEP, "Rows deleted longer ago are removed."))),
      actionBar("objects", "All of this is optional",
        button("Continue", linkTo("setup", "destination"), { kind: "primary" })),
    ];
  }));
}
