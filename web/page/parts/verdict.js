// The one thing to know about the mirror. It words what `status` and `verify` have judged.

import { counted, duration } from "../lib/format.js";
import { differs, site, status, verifiedObjects, writerOwner } from "../lib/mirror.js";

/** @typedef {{tone: import("../lib/types.js").Tone, label: string, title: string, text: string}} Verdict */

/**
 * @param {Verdict["tone"]} tone
 * @param {string} label In a word or two.
 * @param {string} title
 * @param {string} text
 * @returns {Verdict}
 */
const said = (tone, label, title, text) => ({ tone, label, title, text });

/** @param {import("../lib/types.js").Status} mirror */
function ofMirror(mirror) {
  const objects = mirror.objects.filter((object) => object.state !== "retired");
  const loading = objects.filter((object) => object.state === "loading").length;
  const behind = mirror.lag_seconds === null ? "" : `It is ${duration(mirror.lag_seconds)} behind Salesforce.`;
  if (!mirror.ok) {
    const problems = counted(mirror.problems.length, "problem");
    return said("bad", problems, `The mirror has ${problems}`, "It may differ from Salesforce until this is fixed.");
  }
  const wrong = verifiedObjects().filter(differs).length;
  if (wrong) {
    return said("bad", "Not proven", "The mirror failed its last verification",
      `${counted(wrong, "object")} could not be shown to match Salesforce.`);
  }
  if (writerOwner() === "nobody") return said("warn", "Stopped", "The mirror is not being updated", behind);
  if (!mirror.writer_alive) return said("busy", "Starting", "The writer is starting", behind);
  if (mirror.state === "paused") return said("warn", "Paused", "The mirror is paused", behind);
  if (loading || mirror.state === "loading") {
    return said("busy", "Loading", "The mirror is loading",
      `${objects.length - loading} of ${counted(objects.length, "object")} loaded. Changes are applied meanwhile.`);
  }
  if (mirror.warnings.some(({ code }) => code === "behind")) {
    return said("warn", "Behind", "The mirror is behind", behind);
  }
  if (mirror.state === "catching_up") return said("busy", "Catching up", "The mirror is catching up", behind);
  const following = `It is following ${counted(objects.length, "object")} in Salesforce`;
  const warnings = counted(mirror.warnings.length, "warning");
  return mirror.warnings.length ? said("warn", warnings, `The mirror is running, with ${warnings}`, `${following}.`)
    : said("good", "Healthy", "The mirror is healthy", `${following}, with no problems or warnings.`);
}

/** @returns {Verdict | null} Null until enough is known. */
export function verdict() {
  if (site.error) return said("quiet", "Unknown", "The mirror's state is not known", "This page has lost its server.");
  if (!site.data) return null;
  const { settings, writer } = site.data;
  if (settings.error) return said("bad", "Bad settings", "The settings cannot be used", `See ${settings.file}.`);
  if (writer.state === "died" && writerOwner() === "nobody") {
    return said("bad", "Writer died", "The writer has died", "The mirror is not being updated.");
  }
  if (status.error?.code === "no_mirror") {
    if (writer.pid) return said("busy", "Starting", "The writer is starting", "It is signing in to Salesforce.");
    return said("quiet", "No mirror", "There is no mirror yet",
      settings.has_org ? `Start it to load Salesforce into ${settings.target}.` : "Connect a Salesforce org to begin.");
  }
  if (status.error) return said("bad", "No target", "The mirror cannot be read", settings.target ?? "");
  return status.data && ofMirror(status.data);
}
