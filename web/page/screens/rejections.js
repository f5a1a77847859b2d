// What could not be understood or stored.

import { badge, card, empty, heading, loaded } from "../components/basics.js";
import { searchBox } from "../components/controls.js";
import { table } from "../components/table.js";
import { h } from "../lib/dom.js";
import { compact, matches } from "../lib/format.js";
import { watch } from "../lib/live.js";
import { status } from "../lib/mirror.js";
import { linkTo } from "../lib/router.js";
import { when, withMirror } from "../parts/objects.js";

/** @typedef {{object: string?, id: string?, reason: string, rejected_at: string, resolved_at: string?}} Rejection */

/** @type {import("../components/table.js").Column<Rejection>[]} */
const COLUMNS = [
  {
    title: "Record",
    class: "whole",
    sortBy: (row) => row.object ?? "",
    cell: (row) => [row.object ? h("a", { href: linkTo("objects", row.object) }, row.object) : "Unknown",
      h("p.mono.muted", null, row.id)],
  },
  { title: "Reason", cell: (row) => h("p", null, row.reason) },
  { title: "When", class: "muted wide-only", sortBy: (row) => row.rejected_at, cell: (row) => when(row.rejected_at) },
  { title: "State", cell: (row) => row.resolved_at ? badge("quiet", "Resolved") : badge("bad", "Open") },
];

/** @type {import("../lib/router.js").Screen} */
export const rejections = {
  path: "/rejections",
  title: "Rejections",
  menu: {
    icon: "inbox",
    badge: () => !status.error && Boolean(status.data?.rejections_unresolved) &&
      h("span.badge.bad", null, compact(status.data?.rejections_unresolved ?? 0)),
  },
  open({ signal }) {
    /** @type {import("../lib/live.js").Resource<{rejections: Rejection[], more: boolean}>} */
    const stored = watch("/api/rejections", { everyMs: 5000, signal });
    const drawTable = table(COLUMNS, (row) => `${row.id}`);
    let search = "";

    /** @param {NonNullable<typeof stored.data>} data */
    function list(data) {
      if (!data.rejections.length) {
        const text = "An event that cannot be understood, or a row that the database refuses, would be listed here.";
        return empty({ icon: "good", tone: "good", title: "Nothing has been rejected", text });
      }
      const rows = data.rejections.filter((row) => matches(search, row.object, row.id, row.reason));
      return [rows.length ? drawTable(rows) : empty({ icon: "search", title: "No rejection matches" }),
        h("p.more.muted", null, "Fix the cause, then load the object again. ", h("code", null, "_sfmirror_rejected"),
          data.more ? " has older ones too, and the payloads." : " has the payloads.")];
    }

    const tools = () => Boolean(stored.data?.rejections.length) &&
      searchBox("Search rejections", search, (text) => search = text);
    return () => [
      heading("Rejections", "What was set aside, so that the rest could go on"),
      withMirror(() => card({ tools: tools() }, loaded(stored, list))),
    ];
  },
};
