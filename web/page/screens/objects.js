// Every mirrored object.

import { card, empty, heading } from "../components/basics.js";
import { button, choices, searchBox } from "../components/controls.js";
import { counted, matches } from "../lib/format.js";
import { differs, isRunning, status, verifiedObjects } from "../lib/mirror.js";
import { linkTo } from "../lib/router.js";
import { verify } from "../parts/actions.js";
import { objectTable, withMirror } from "../parts/objects.js";
import { workCard } from "../parts/work.js";

/** @type {import("../lib/router.js").Screen} */
export const objects = {
  path: "/objects",
  title: "Objects",
  menu: { icon: "table" },
  open() {
    const drawTable = objectTable();
    let search = "";
    let onlyTroubled = false;

    /** @param {import("../lib/types.js").Status} mirror */
    function list(mirror) {
      const named = new Set([...mirror.problems, ...mirror.warnings].map(({ object }) => object));
      const rows = verifiedObjects().filter((row) => matches(search, row.object, row.table_name) &&
        (!onlyTroubled || named.has(row.object) || differs(row)));
      const tools = [searchBox("Search objects", search, (text) => search = text),
        choices("Show", [[false, "All"], [true, "Need attention"]], onlyTroubled, (only) => onlyTroubled = only)];
      const nothing = search ? { icon: "search", title: "No object matches", text: "Try a part of its API name." }
        : { icon: "good", title: onlyTroubled ? "No object needs attention" : "No object is mirrored yet" };
      return [workCard(mirror.objects), card({ tools }, rows.length ? drawTable(rows) : empty(nothing))];
    }

    return () => {
      const mirrored = status.error ? 0 : status.data?.objects.length;
      return [
        heading("Objects", mirrored ? `${counted(mirrored, "object")} in the mirror` : "What the mirror holds",
          Boolean(mirrored) && button("Change the selection", linkTo("setup", "objects"), { icon: "settings" }),
          Boolean(mirrored) && button("Verify all", () => verify([]), { icon: "shield", busy: isRunning("verify") })),
        withMirror(list),
      ];
    };
  },
};
