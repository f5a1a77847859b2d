// The way into an object's timelines, and the words for a version.

import { badge, card, loaded, note } from "../components/basics.js";
import { button } from "../components/controls.js";
import { table } from "../components/table.js";
import { h } from "../lib/dom.js";
import { words } from "../lib/format.js";
import { watch } from "../lib/live.js";
import { goTo, linkTo } from "../lib/router.js";
import { when } from "./objects.js";

/**
 * @typedef {object} Version
 * @property {string} id
 * @property {string | null} name
 * @property {number} version
 * @property {string} valid_from
 * @property {string} change
 * @property {string | null} changed
 * @property {string | null} user
 * @property {string | null} user_name
 *
 * @typedef {import("../lib/live.js").Resource<{table_name: string?, is_on: boolean, recent: Version[]}>} History
 */

/** @type {Record<string, {tone: import("../lib/types.js").Tone, label: string, caveat?: string}>} */
const CHANGES = {
  create: { tone: "good", label: "Created" },
  update: { tone: "busy", label: "Updated" },
  delete: { tone: "bad", label: "Deleted" },
  undelete: { tone: "good", label: "Restored" },
  load: { tone: "quiet", label: "First seen", caveat: "What happened before this is not known." },
  read: { tone: "warn", label: "Found changed", caveat: "A read found this, so steps before it may be missing." },
  leave: { tone: "quiet", label: "Left the filter" },
};

/** Every change moves these, and a version's time and user say the same. */
export const STAMPS = new Set(["LastModifiedDate", "LastModifiedById"]);

/** @param {Version} version */
function changedFields({ changed }) {
  return changed?.split(",").filter((field) => !STAMPS.has(field)).join(", ");
}

/** @param {Version} version */
export function changeOf({ change }) {
  return CHANGES[change] ?? { tone: "quiet", label: words(change) };
}

/**
 * @param {string} object
 * @param {SubmitEvent} event
 */
function openTimeline(object, event) {
  event.preventDefault();
  const id = new FormData(/** @type {HTMLFormElement} */ (event.currentTarget)).get("id");
  goTo("objects", object, String(id).trim());
}

/**
 * Call it once, when a screen opens. It returns what draws the card.
 * @param {string} object
 * @param {AbortSignal} signal
 */
export function historyCard(object, signal) {
  const path = `/api/history/${encodeURIComponent(object)}`;
  /** @type {History} */
  const history = watch(path, { everyMs: 15000, signal });
  // Finding these takes a scan, so they are read only when asked for.
  /** @type {History | null} */
  let recent = null;

  /** @type {import("../components/table.js").Column<Version>[]} */
  const columns = [
    { title: "Record", cell: (row) => h("a", { href: linkTo("objects", object, row.id) }, row.name ?? row.id) },
    { title: "Change", cell: (row) => badge(changeOf(row).tone, changeOf(row).label) },
    { title: "Fields", class: "muted wide-only", cell: changedFields },
    { title: "By", class: "muted wide-only", cell: (row) => row.user_name ?? row.user },
    { title: "When", class: "muted number", cell: (row) => when(row.valid_from) },
  ];
  const drawRecent = table(columns, (row) => `${row.id} ${row.version}`);

  const form = () => h("form.row.padded", { onsubmit: openTimeline.bind(null, object) },
    h("input.grow", {
      "name": "id", "aria-label": "Record id", "placeholder": "A record's id", "required": true, "spellcheck": "false",
      "pattern": "\\s*[A-Za-z0-9]{15}([A-Za-z0-9]{3})?\\s*", "title": "15 or 18 letters and digits",
    }),
    h("button.button", null, "Show its timeline"),
    button("Latest changes", () => recent = watch(`${path}?recent`, { signal }), { icon: "clock" }));

  return () => card({ title: "History" }, loaded(history, ({ table_name: name }) => name
    ? [form(), recent && loaded(recent, (data) => data.recent.length ? drawRecent(data.recent)
      : note("quiet", { message: "No record has a version yet" }))]
    : note("quiet", {
      message: "No history is kept of this object",
      hint: "Name it in the `history` setting to see what changed in each record, when, and by whom.",
    })));
}
