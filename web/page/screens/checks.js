// `sfmirror check`. It calls Salesforce, so it runs only when asked to.

import { banner, card, empty, heading, skeleton } from "../components/basics.js";
import { checkList } from "../components/checks.js";
import { button } from "../components/controls.js";
import { toastError } from "../components/overlays.js";
import { post } from "../lib/api.js";
import { ago, counted } from "../lib/format.js";
import { watch } from "../lib/live.js";
import { isRunning, lastJob, now, site } from "../lib/mirror.js";

/** @param {import("../lib/types.js").Checks} result */
function summary({ checks }) {
  const failed = checks.filter((check) => check.result === "failed").length;
  return failed ? `${counted(failed, "check")} failed` : "Everything is ready";
}

/** @type {import("../lib/router.js").Screen} */
export const checks = {
  path: "/checks",
  title: "Checks",
  menu: { icon: "checks" },
  open({ signal }) {
    /** @type {{id: number, job: import("../lib/live.js").Resource<import("../lib/types.js").Job>} | null} */
    let read = null;

    function outcome() {
      const job = lastJob("check");
      if (!job) {
        const text = "They try the settings, the login, permissions, Change Data Capture, the allowances and the " +
          "target. They change nothing, and cost a few API calls.";
        return card({}, empty({ icon: "checks", title: "No checks have been run yet", text }));
      }
      if (job.error) return banner("bad", job.error);
      if (job.state === "done" && read?.id !== job.id) {
        read = { id: job.id, job: watch(`/api/jobs/${job.id}`, { signal }) };
      }
      const result = read?.id === job.id && read.job.data?.result;
      return result ? card({ title: summary(result), tools: ago(job.started_at, now()) }, checkList(result))
        : card({ title: "Checking…" }, skeleton(6));
    }

    const run = () => post("/api/check").then(site.refresh, toastError);
    return () => [
      heading("Checks", "Is everything set up as the mirror needs it?",
        button("Run checks", run, { kind: "primary", busy: isRunning("check") })),
      outcome(),
    ];
  },
};
