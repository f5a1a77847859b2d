// The first screen: one verdict, each problem with its fix, and how the mirror has been doing.

import { card, note, skeleton } from "../components/basics.js";
import { button } from "../components/controls.js";
import { figures } from "../components/figures.js";
import { icon } from "../components/icons.js";
import { h } from "../lib/dom.js";
import { UNKNOWN, count, counted, duration } from "../lib/format.js";
import { differs, isRunning, site, status, verifiedObjects } from "../lib/mirror.js";
import { linkTo } from "../lib/router.js";
import { verify } from "../parts/actions.js";
import { findings } from "../parts/findings.js";
import { objectTable, when } from "../parts/objects.js";
import { trends } from "../parts/trends.js";
import { verdict } from "../parts/verdict.js";
import { workCard } from "../parts/work.js";
import { lastWords, startButton, startingTrouble } from "../parts/writer.js";

/** @typedef {import("../lib/types.js").VerifiedObject} VerifiedObject */

const MOST_OBJECTS_SHOWN = 8;

/** @param {VerifiedObject[]} objects */
function proof(objects) {
  const times = objects.flatMap(({ verification }) => verification?.ok ? [verification.verified_at] : []).sort();
  if (!times.length || times.length < objects.length) {
    return { value: times.length ? `${count(times.length)} of ${count(objects.length)}` : UNKNOWN,
      detail: times.length ? "Objects matched Salesforce" : "Not proven yet" };
  }
  return { value: when(times[0]), detail: "Every object matched" };
}

/**
 * @param {import("../lib/types.js").Status} mirror
 * @param {VerifiedObject[]} objects
 */
function summary(mirror, objects) {
  const rows = objects.reduce((sum, object) => sum + object.row_count, 0);
  return figures([
    { label: "Lag", value: duration(mirror.lag_seconds), detail: "Of the slowest object" },
    { label: "Rows", value: count(rows), detail: `In ${counted(objects.length, "object")}` },
    {
      label: "Changes applied",
      value: count(mirror.events),
      detail: mirror.applied_at ? ["Latest: ", when(mirror.applied_at)] : "None yet",
    },
    { label: "Verified", ...proof(objects) },
  ]);
}

/**
 * Those that need attention, and then the largest.
 * @param {VerifiedObject[]} objects
 */
function notable(objects) {
  const urgency = (/** @type {VerifiedObject} */ object) => Number(object.state === "failed" || differs(object));
  return [...objects].sort((a, b) => urgency(b) - urgency(a) || b.row_count - a.row_count).slice(0, MOST_OBJECTS_SHOWN);
}

/** @type {import("../lib/router.js").Screen} */
export const overview = {
  path: "/",
  title: "Overview",
  menu: { icon: "pulse" },
  open({ signal }) {
    const drawFindings = findings();
    const drawObjects = objectTable();
    /** @type {ReturnType<typeof trends> | undefined} */
    let drawTrends;

    /** @param {import("../lib/types.js").Status | null} mirror */
    function verdictCard(mirror) {
      const said = verdict();
      if (!said) return card({}, skeleton(3));
      const died = lastWords();
      const unreadable = site.data?.settings.error ?? (status.error?.code === "target" && status.error);
      // The verdict and the last words say these already.
      const repeats = died ? ["no_writer", "failed"] : said.tone === "bad" ? [] : ["no_writer"];
      const isNews = (/** @type {{code: string}} */ { code }) => !repeats.includes(code);
      return card({},
        h("div.verdict", { class: said.tone }, icon(said.tone),
          h("div.grow", null, h("h1", null, said.title), h("p.muted", null, said.text)), startButton()),
        unreadable && note("bad", unreadable), died, !mirror?.writer_alive && startingTrouble(),
        mirror && [drawFindings("bad", mirror.problems.filter(isNews)), drawFindings("bad", mismatches()),
          drawFindings("warn", mirror.warnings.filter(isNews))]);
    }

    function mismatches() {
      return verifiedObjects().filter(differs).map(({ object, verification }) => ({
        code: "differs", object, hint: "Open it to see more, and to repair it.",
        message: `${object}: ${verification?.problem ?? "it did not match Salesforce when it was last verified"}`,
      }));
    }

    return () => {
      const mirror = !status.error || status.error.code === "unreachable" ? status.data : null;
      if (!mirror) return verdictCard(null);
      drawTrends = drawTrends ?? trends(signal);
      const objects = verifiedObjects().filter(({ state }) => state !== "retired");
      const tools = h("div.row", null,
        objects.length > MOST_OBJECTS_SHOWN && button(`See all ${count(objects.length)}`, linkTo("objects")),
        button("Verify all", () => verify([]), { icon: "shield", busy: isRunning("verify") }));
      return [verdictCard(mirror), summary(mirror, objects), workCard(objects), drawTrends(),
        objects.length > 0 && card({ title: "Objects", tools }, drawObjects(notable(objects)))];
    };
  },
};
