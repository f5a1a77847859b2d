// One object: whether it matches Salesforce, its columns, and how they have changed.

import { badge, card, empty, heading, loaded, note } from "../components/basics.js";
import { button, searchBox } from "../components/controls.js";
import { figures } from "../components/figures.js";
import { icon } from "../components/icons.js";
import { table } from "../components/table.js";
import { h } from "../lib/dom.js";
import { UNKNOWN, count, counted, duration, matches, moment, words } from "../lib/format.js";
import { watch } from "../lib/live.js";
import { differs, isRunning, verifiedObjects } from "../lib/mirror.js";
import { linkTo } from "../lib/router.js";
import { loadAgain, repair, verify } from "../parts/actions.js";
import { findings } from "../parts/findings.js";
import { historyCard } from "../parts/history.js";
import { stateBadge, verificationBadge, when, withMirror } from "../parts/objects.js";
import { workCard } from "../parts/work.js";

/** @typedef {import("../lib/types.js").VerifiedObject} VerifiedObject */
/** @typedef {import("../lib/types.js").Verification} Verification */
/**
 * @typedef {{field: string, label: string?, help: string?, column_name: string, field_type: string, state: string,
 *   hashed: boolean}} StoredColumn
 * @typedef {{field: string, change: string, old_column: string?, applied_at: string}} SchemaChange
 * @typedef {{label: string?, columns: StoredColumn[], schema_changes: SchemaChange[]}} StoredTable
 */

const COLUMNS_AT_FIRST = 12;

/** @type {import("../components/table.js").Column<StoredColumn>[]} */
const COLUMNS = [
  {
    title: "Field",
    sortBy: (row) => row.field,
    cell: (row) => [row.field, " ", row.hashed && badge("quiet", "Hashed"),
      row.state !== "live" && badge(row.state === "loading" ? "busy" : "quiet", words(row.state))],
  },
  {
    title: "Label",
    class: "muted wide-only",
    sortBy: (row) => row.label ?? "",
    cell: (row) => [row.label, row.help && h("p.small", null, row.help)],
  },
  { title: "Column", class: "mono wide-only", cell: (row) => row.column_name },
  { title: "Type", class: "muted", sortBy: (row) => row.field_type, cell: (row) => row.field_type },
];

/** @type {import("../components/table.js").Column<SchemaChange>[]} */
const SCHEMA_CHANGES = [
  { title: "Field", cell: (row) => row.field },
  {
    title: "Change",
    cell: (row) => [words(row.change),
      row.old_column && h("span.muted", null, "; earlier values are in ", h("code", null, row.old_column))],
  },
  { title: "When", class: "muted number", cell: (row) => when(row.applied_at) },
];

/** @type {import("../components/table.js").Column<Verification["examples"][number]>[]} */
const EXAMPLES = [
  { title: "Such as", class: "mono", cell: (row) => row.id },
  { title: "Finding", cell: (row) => words(row.finding) },
  { title: "Fields", class: "muted", cell: (row) => row.fields.join(", ") },
];

/** @param {VerifiedObject} object */
function summary(object) {
  const found = object.verification;
  const compared = found && !found.problem ? found : null;
  return figures([
    { label: "Rows in the mirror", value: count(object.row_count), detail: "By the writer's count" },
    {
      label: "Rows in Salesforce",
      value: count(compared?.org_rows),
      detail: compared ? [`The mirror had ${count(compared.mirror_rows)}, `, when(compared.verified_at)]
        : "Verify to count them",
    },
    { label: "Lag", value: duration(object.lag_seconds), detail: object.mode === "poll" ? "Polled" : "Streamed" },
    {
      label: "Last loaded",
      value: when(object.loaded_at),
      detail: object.loaded_at ? moment(object.loaded_at) : UNKNOWN,
    },
  ]);
}

/** @param {VerifiedObject} object */
function verificationNote(object) {
  const found = object.verification;
  if (!found) {
    return note("quiet", {
      message: "It has not been verified yet",
      hint: "Verifying reads every record from Salesforce, and compares it with the mirror field by field.",
    });
  }
  if (found.ok) {
    const allowed = [
      found.stale && `${counted(found.stale, "row")} differed only in what is refreshed, such as formulas.`,
      found.pending && `${counted(found.pending, "change")} had yet to arrive.`];
    return note("good",
      { message: `${counted(found.org_rows, "row")} matched Salesforce`, hint: allowed.filter(Boolean).join(" ") });
  }
  const message = found.problem ??
    `${count(found.missing)} missing, ${count(found.extra)} extra and ${count(found.different)} different`;
  if (!differs(object)) return note("quiet", { message, hint: "It has been read again since. Verify to prove it." });
  return note("bad", { message, hint: "A repair reads what differs from Salesforce again." },
    button("Repair…", () => repair([object.object]), { kind: "primary", disabled: isRunning("verify") }));
}

/**
 * @param {VerifiedObject} object
 * @param {string | null | undefined} label
 */
function top(object, label) {
  const name = object.object;
  return heading(h("span.row", null, name, stateBadge(object)),
    [label && label !== name ? `${label}, in the table ` : "Table ", h("code", null, object.table_name)],
    object.state !== "retired" && [
      button("Load again…", () => loadAgain([name]), { icon: "reload", busy: isRunning("backfill") }),
      button("Verify", () => verify([name]), { icon: "shield", busy: isRunning("verify") })]);
}

/** @type {import("../lib/router.js").Screen} */
export const object = {
  path: "/objects/:name",
  title: "Object",
  open({ params: { name }, signal }) {
    /** @type {import("../lib/live.js").Resource<StoredTable>} */
    const stored = watch(`/api/tables/${encodeURIComponent(name)}`, { everyMs: 5000, signal });
    const drawFindings = findings();
    const drawExamples = table(EXAMPLES, (row) => row.id);
    const drawColumns = table(COLUMNS, (row) => row.column_name, COLUMNS_AT_FIRST);
    const drawChanges = table(SCHEMA_CHANGES, (row) => row.field, COLUMNS_AT_FIRST);
    const drawHistory = historyCard(name, signal);
    let search = "";

    /** @param {StoredTable} data */
    function columns(data) {
      const rows = data.columns.filter(
        (row) => matches(search, row.field, row.label, row.help, row.column_name, row.field_type));
      return rows.length ? drawColumns(rows) : empty({ icon: "search", title: "No column matches" });
    }

    /** @param {import("../lib/types.js").Status} mirror */
    function details(mirror) {
      const shown = verifiedObjects().find((row) => row.object.toLowerCase() === name.toLowerCase());
      if (!shown) return card({}, empty({ icon: "search", title: `${name} is not mirrored` }));
      const [problems, warnings] =
        [mirror.problems, mirror.warnings].map((list) => list.filter((finding) => finding.object === shown.object));
      const found = shown.verification;
      return [
        top(shown, stored.data?.label),
        problems.length + warnings.length > 0 &&
          card({ title: "Needs attention" }, drawFindings("bad", problems), drawFindings("warn", warnings)),
        summary(shown),
        workCard([shown]),
        card({ title: "Last verification", tools: found && h("div.row.muted", null, when(found.verified_at),
          verificationBadge(shown)) }, verificationNote(shown),
        found && differs(shown) && found.examples.length > 0 && drawExamples(found.examples)),
        drawHistory(),
        card({ title: "Columns", tools: searchBox("Search columns", search, (text) => search = text) },
          loaded(stored, columns)),
        card({ title: "Schema changes" }, loaded(stored, ({ schema_changes: changes }) => changes.length
          ? drawChanges(changes) : note("quiet", { message: "No field has changed since the table was made" }))),
      ];
    }

    return () => [h("a.back", { href: linkTo("objects") }, icon("back"), "All objects"), withMirror(details)];
  },
};
