// The `follow` that keeps the mirror current: its state, its log, and how to run it without the page.

import { card, empty, heading, loaded, note } from "../components/basics.js";
import { button, choices } from "../components/controls.js";
import { snippet } from "../components/overlays.js";
import { h } from "../lib/dom.js";
import { ago, clock } from "../lib/format.js";
import { watch } from "../lib/live.js";
import { isRunning, now, site, status, writerOwner } from "../lib/mirror.js";
import { reloadWriter, stopWriter } from "../parts/actions.js";
import { lastWords, startButton } from "../parts/writer.js";

/** @typedef {import("../lib/types.js").Writer} Writer */

/** @type {Record<string, string>} */
const LEVEL_TONES = { warn: "toned warn", error: "toned bad" };

/** @param {import("../lib/types.js").WriterState} child */
function state(child) {
  const owner = writerOwner();
  if (owner === "child") {
    const message = child.state === "stopping" ? "Stopping"
      : `Running as process ${child.pid}, started ${ago(child.started_at ?? "", now())}`;
    return note("good", { message, hint: "It stops when `sfmirror ui` does, and starts again with it." });
  }
  if (owner === "elsewhere" && status.data?.command !== "follow" && (isRunning("backfill") || isRunning("verify"))) {
    return note("busy", { message: "A load or a repair is writing", hint: "The writer can start after it." });
  }
  if (owner === "elsewhere") {
    return note("good", {
      message: `A \`${status.data?.command}\` that something else started is writing: ${status.data?.holder}`,
      hint: "Stop it, and read its log, where it was started. Everything else on this page works beside it.",
    });
  }
  return lastWords() ?? note("quiet", { message: "No writer is running", hint: "The mirror is not being updated." });
}

/** @param {Writer} writer */
function log({ log: entries }) {
  if (!entries.length) {
    return empty({ icon: "terminal", title: "Nothing is logged yet", text: "Start the writer to see its log." });
  }
  return h("div.log.mono", { "tabindex": 0, "role": "log", "aria-label": "Log", "aria-live": "off" }, h("div", null,
    entries.map(({ time, level, message, hint }) => h("p", null, h("time", { datetime: time }, clock(time)),
      h("span", { class: LEVEL_TONES[level] }, message, hint && `; hint: ${hint}`)))));
}

/**
 * @param {Writer} writer
 * @param {string} form
 */
function service({ service: { command, unit, variables } }, form) {
  return h("div.padded.stack", null,
    h("p.muted", null, form === "unit"
      ? ["Stop the writer here, save this as ", h("code", null, "/etc/systemd/system/sfmirror.service"), ", and run ",
        h("code", null, "systemctl enable --now sfmirror"), "."]
      : "Stop the writer here, and run this. It goes on from the same place."),
    snippet(form === "unit" ? unit : command),
    variables.length > 0 && h("p.muted", null, "It also needs these variables, whose values are not shown: ",
      variables.map((name) => [h("code", null, name), " "])));
}

/** @type {import("../lib/router.js").Screen} */
export const writer = {
  path: "/writer",
  title: "Writer",
  menu: { icon: "terminal" },
  open({ signal }) {
    /** @type {import("../lib/live.js").Resource<Writer>} */
    const details = watch("/api/writer", { everyMs: 1500, signal });
    let form = "command";
    const forms = () => choices("Form", [["command", "Command"], ["unit", "systemd unit"]], form, (to) => form = to);
    return () => [
      heading("Writer", "The process that keeps the mirror current", startButton(), writerOwner() === "child" && [
        button("Reload settings", reloadWriter, { icon: "reload" }),
        button("Stop", stopWriter, { icon: "stop", busy: site.data?.writer.state === "stopping" })]),
      card({}, loaded(site, (data) => state(data.writer))),
      writerOwner() !== "elsewhere" && card({ title: "Log" }, loaded(details, log)),
      card({ title: "Run it without this page", tools: forms() }, loaded(details, (data) => service(data, form))),
    ];
  },
};
