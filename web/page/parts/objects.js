// How an object and its last verification are shown, on every screen that has them.

import { badge, card, empty, loaded } from "../components/basics.js";
import { button } from "../components/controls.js";
import { table } from "../components/table.js";
import { h } from "../lib/dom.js";
import { UNKNOWN, ago, count, duration, moment, words } from "../lib/format.js";
import { differs, now, status, verified, writerOwner } from "../lib/mirror.js";
import { linkTo } from "../lib/router.js";

/** @typedef {import("../lib/types.js").ObjectStatus} ObjectStatus */
/** @typedef {import("../lib/types.js").VerifiedObject} VerifiedObject */

/** @type {Record<string, import("../lib/types.js").Tone>} */
const STATE_TONES = { live: "good", loading: "busy", catching_up: "busy", partial: "warn", failed: "bad" };

/** @param {string | null} time */
export function when(time) {
  return time ? h("time", { datetime: time, title: moment(time) }, ago(time, now())) : UNKNOWN;
}

/** @param {ObjectStatus} object */
export function stateBadge({ state }) {
  const tone = STATE_TONES[state] ?? "quiet";
  const isWaiting = writerOwner() === "nobody" && (tone === "good" || tone === "busy");
  return isWaiting ? badge("quiet", "Stopped") : badge(tone, words(state));
}

/** @param {VerifiedObject} object */
export function verificationBadge(object) {
  const found = object.verification;
  if (!found) return h("span.muted", null, verified.data ? "Never" : UNKNOWN);
  if (found.ok) return badge("good", "Matched");
  if (!differs(object)) return badge("quiet", found.repaired ? "Repaired" : "Outdated");
  return badge("bad", found.problem ? "Not compared" : `${count(found.missing + found.extra + found.different)} wrong`);
}

/** @param {VerifiedObject} object */
function bothCounts({ verification: found }) {
  if (!found || found.problem) return h("span.muted", null, UNKNOWN);
  return [count(found.org_rows), h("span.muted", null, " / "), count(found.mirror_rows)];
}

export function objectTable() {
  /** @type {import("../components/table.js").Column<VerifiedObject>[]} */
  const columns = [
    {
      title: "Object",
      sortBy: (row) => row.object,
      cell: (row) => [h("a", { href: linkTo("objects", row.object) }, row.object),
        row.mode === "poll" && h("span.muted.small.wide-only", null, " · polled")],
    },
    { title: "State", sortBy: (row) => row.state, cell: stateBadge },
    { title: "Rows", class: "number", sortBy: (row) => row.row_count, cell: (row) => count(row.row_count) },
    {
      title: "Lag",
      class: "number wide-only",
      sortBy: (row) => row.lag_seconds ?? -1,
      cell: (row) => duration(row.lag_seconds),
    },
    {
      title: "Last verified",
      class: "apart",
      sortBy: (row) => row.verification?.verified_at ?? "",
      cell: (row) => [verificationBadge(row),
        row.verification && h("span.muted.wide-only", null, " ", when(row.verification.verified_at))],
    },
    { title: "Salesforce / mirror, then", class: "number wide-only", cell: bothCounts },
  ];
  return table(columns, (row) => row.object);
}

/**
 * Draws a screen that needs a mirror, or says why it cannot.
 * @param {(mirror: import("../lib/types.js").Status) => import("../lib/dom.js").Child} draw
 */
export function withMirror(draw) {
  if (status.error?.code === "no_mirror") {
    return card({}, empty({ icon: "table", title: "There is no mirror yet", text: "Start it, and this fills in." },
      button("Go to the overview", linkTo())));
  }
  const isUsable = status.data && (!status.error || status.error.code === "unreachable");
  return isUsable ? loaded(status, draw) : card({}, loaded(status, draw));
}
