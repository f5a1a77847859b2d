// One object's fields, each stored, hashed or left out, and the condition on its rows.

import { banner, card, empty, loaded } from "../components/basics.js";
import { button, choices, searchBox } from "../components/controls.js";
import { table } from "../components/table.js";
import { h } from "../lib/dom.js";
import { count, matches } from "../lib/format.js";
import { linkTo } from "../lib/router.js";
import { conditionsIn, withCondition } from "./conditions.js";
import { ask, choose, chooseLists, isOverridden, itemsOf, listWith, setting, task } from "./draft.js";
import { forgetTyped, overrideBanners, textField, typed } from "./form.js";
import { actionBar, framed } from "./frame.js";

/**
 * @typedef {object} Field
 * @property {string} name
 * @property {string | null} label
 * @property {string} type
 * @property {string | null} compound
 * @property {boolean} can_hash
 * @property {string | null} excluded_by
 * @property {string | null} hashed_by
 * @property {string | null} gives_away
 *
 * @typedef {"store" | "hash" | "exclude"} Treatment
 */

const FIRST_ROWS = 50;

/** @type {Array<[Treatment, string]>} */
const TREATMENTS = [["store", "Store"], ["hash", "Hash"], ["exclude", "Leave out"]];

/** @param {string} object */
function treatments(object) {
  const [excluded, hashed] = ["exclude", "hash"].map((list) => new Set(itemsOf(list).map((i) => i.toLowerCase())));
  /** @type {(field: Field) => Treatment} */
  return (field) => {
    const own = `${object}.${field.name}`.toLowerCase();
    if (field.excluded_by || excluded.has(own)) return "exclude";
    return field.hashed_by || hashed.has(own) ? "hash" : field.gives_away ? "exclude" : "store";
  };
}

/** @typedef {import("./draft.js").Task<{object: string, fields: Field[]}>} Described */

/**
 * A person's Name and its parts bear on one another, so the server is then asked again.
 * @param {Described} described
 * @param {Field[]} fields
 * @param {Treatment} treatment
 */
function treat(described, fields, treatment) {
  const names = fields.map(({ name }) => `${described.data?.object}.${name}`);
  const isLinked = (/** @type {Field} */ field) =>
    described.data?.fields.some((other) => other.name === field.compound || other.compound === field.name);
  chooseLists({
    exclude: listWith(itemsOf("exclude"), names, treatment === "exclude"),
    hash: listWith(itemsOf("hash"), names, treatment === "hash"),
  });
  if (fields.some(isLinked)) described.refresh();
}

/**
 * @param {Described} described
 * @param {Field} field
 * @param {Treatment} chosen
 */
function treatmentCell(described, field, chosen) {
  if (field.excluded_by) return h("span.muted", null, "Left out by ", h("code", null, field.excluded_by));
  const isOffered = (/** @type {Treatment} */ treatment) => treatment === chosen || (treatment === "store"
    ? !field.hashed_by && !field.gives_away && !isOverridden(chosen)
    : !isOverridden(treatment) && (treatment !== "hash" || field.can_hash));
  return h("div.choices.treatments", { "role": "group", "aria-label": field.name }, TREATMENTS.map(([value, text]) =>
    h("button", {
      "type": "button", "class": value, "disabled": !isOffered(value), "aria-label": `${text} ${field.name}`,
      "aria-pressed": String(value === chosen), "onclick": () => treat(described, [field], value),
      "title": field.hashed_by && `Hashed by ${field.hashed_by}`,
    }, text)));
}

/** @param {Field} field */
function nameCell({ name, label, gives_away: part }) {
  return [h("strong", null, name), " ", label !== name && h("span.muted.label", null, label),
    part && h("div.muted.small", null, `Stored in the clear, it would give ${part} away.`)];
}

/** @param {string} object */
function rowFilter(object) {
  const name = `where.${object}`;
  const stored = conditionsIn(setting("where").value).get(object.toLowerCase())?.condition ?? "";
  const onchange = async () => {
    const where = withCondition(setting("where").value, [object], (typed(name) ?? stored).trim());
    if (await choose({ where })) forgetTyped(name);
  };
  return card({ title: `Rows of ${object}` }, h("div.padded", null, textField("Only rows where", name, {
    value: typed(name) ?? stored, setting: "where",
    help: "A SOQL condition, which Salesforce judges. Leave it empty for every row. The review step tries it.",
    props: { class: "mono", placeholder: "CreatedDate = LAST_N_DAYS:730", onchange },
  })));
}

function keyNote() {
  const file = setting("hash").value && setting("hash_key").file;
  return file && banner("busy", {
    message: `Hashes are made with the key in \`${file}\``,
    hint: "Equal values hash alike, so they still join. Back the key up: without it, hashed fields are loaded again.",
  });
}

/** @param {import("../lib/router.js").Visit} visit */
export function fields({ params }) {
  let search = "";
  let view = "all";
  /** @type {Described} */
  const described = task(() => ask(`fields/${encodeURIComponent(params.name)}`));
  described.refresh();
  const object = () => described.data?.object ?? params.name;
  let treatmentOf = treatments(object());
  /** @type {(rows: Field[]) => import("../lib/dom.js").Child} */
  const drawTable = table([
    { title: "Field", cell: nameCell, sortBy: (field) => field.name },
    { title: "Type", class: "muted wide-only", cell: (field) => field.type, sortBy: (field) => field.type },
    { title: "In the mirror", class: "number", cell: (field) => treatmentCell(described, field, treatmentOf(field)) },
  ], (/** @type {Field} */ field) => field.name, FIRST_ROWS);

  /** @param {Field[]} all */
  function list(all) {
    const shown = all.filter((field) => matches(search, field.name, field.label, field.type) &&
      (view === "all" || view === treatmentOf(field)));
    const free = isOverridden("exclude", "hash") ? [] : shown.filter((field) => !field.excluded_by);
    const restores = free.every((field) => treatmentOf(field) === "exclude");
    return [
      h("div.toolbar.row", null, searchBox("Search fields", search, (text) => search = text),
        choices("Show", [["all", "All"], ["hash", "Hashed"], ["exclude", "Left out"]], view, (to) => view = to),
        h("span.grow"),
        free.length > 1 && shown.length < all.length &&
          button(`${restores ? "Store" : "Leave out"} all ${count(free.length)}`,
            () => treat(described, free, restores ? "store" : "exclude"))),
      shown.length ? drawTable(shown) : empty({ icon: "search", title: "No field matches" }),
    ];
  }

  function summary() {
    const all = described.data?.fields.map(treatmentOf);
    const of = (/** @type {Treatment} */ treatment) => count(all?.filter((other) => other === treatment).length);
    return all && `${of("store")} stored · ${of("hash")} hashed · ${of("exclude")} left out`;
  }

  return () => framed("privacy", () => {
    treatmentOf = treatments(object());
    return [
      overrideBanners("include", "exclude", "hash"),
      described.data && rowFilter(object()),
      card({ title: `Fields of ${object()}` }, loaded(described, (found) => list(found.fields))),
      keyNote(),
      actionBar(null, summary(), button("Done", linkTo("setup", "privacy"), { kind: "primary" })),
    ];
  });
}
