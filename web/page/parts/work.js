// What is under way: reads of the org, and the page's own jobs.

import { banner, card, progress } from "../components/basics.js";
import { button } from "../components/controls.js";
import { h } from "../lib/dom.js";
import { ago, count, counted } from "../lib/format.js";
import { lastJob, now, status, writerOwner } from "../lib/mirror.js";
import { cancelJob } from "./actions.js";

const MOST_READS_SHOWN = 5;

/**
 * Routine reads come and go too quickly to be worth a bar.
 * @type {Record<string, string>}
 */
const READS = { load: "Loading", column_load: "Loading new fields of", catch_up: "Catching up with" };

/**
 * @param {string} label
 * @param {number} done
 * @param {number | null} total
 * @param {import("../lib/dom.js").Child} [action]
 */
function bar(label, done, total, action) {
  const amount = total ? `${count(done)} of ${counted(total, "row")}` : done > 0 && counted(done, "row");
  return h("div.work", null,
    h("div.row", null, h("p.grow", null, label), h("span.muted.number", null, amount), action),
    progress(label, done, total));
}

/** @param {import("../lib/types.js").Job} job */
function jobBar(job) {
  const label = job.kind === "verify" ? `Comparing ${job.step ?? "the mirror"} with Salesforce` : "Loading again";
  // A load that was left to a running writer cannot be taken back.
  const isQueued = job.kind === "backfill" && writerOwner() !== "nobody" && status.data?.command === "follow";
  return bar(label, job.done, job.total, !isQueued && button("Cancel", () => cancelJob(job), { kind: "plain" }));
}

/**
 * A job may fail while no page is open.
 * @param {import("../lib/types.js").Job} job
 */
function failure({ kind, error, ended_at: endedAt }) {
  const what = `The last ${kind === "verify" ? "verification" : "load"} failed ${ago(endedAt ?? "", now())}`;
  return error && banner("warn", { message: `${what}: ${error.message}`, hint: error.hint });
}

/**
 * Nothing while nothing is under way, and nothing has failed.
 * @param {import("../lib/types.js").ObjectStatus[]} objects
 */
export function workCard(objects) {
  const jobs = ["verify", "backfill"].flatMap((kind) => lastJob(kind) ?? []);
  const reads = writerOwner() === "nobody" ? [] : objects.filter(({ reading }) => reading && reading in READS)
    .sort((a, b) => Number(Boolean(b.rows_read)) - Number(Boolean(a.rows_read)));
  const running = jobs.filter(({ state }) => state === "running");
  return [
    jobs.filter(({ state }) => state === "failed").map(failure),
    reads.length + running.length > 0 && card({ title: "In progress" },
      running.map(jobBar),
      reads.slice(0, MOST_READS_SHOWN).map((object) =>
        bar(`${READS[object.reading ?? ""]} ${object.object}`, object.rows_read ?? 0, object.rows_total)),
      reads.length > MOST_READS_SHOWN && h("p.more.muted", null, `and ${count(reads.length - MOST_READS_SHOWN)} more`)),
  ];
}
