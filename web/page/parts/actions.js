// What the page can do to a mirror. Each asks first if it may remove data, and reports how it ended.

import { confirm, toast, toastError } from "../components/overlays.js";
import { call, jobResult, post } from "../lib/api.js";
import { counted } from "../lib/format.js";
import { refreshMirror, site } from "../lib/mirror.js";

const MASS_DELETE = {
  title: "Remove the rows?",
  text: "Salesforce no longer shows a large part of a table. A lost permission looks the same as a deletion, so " +
    "make sure that the records are really gone. This cannot be undone.",
  action: "Remove the rows",
  danger: true,
};

const CLEAR_EXCLUDED = {
  title: "Clear the stored values?",
  text: "The values of fields that are now excluded are removed from the mirror. This cannot be undone.",
  action: "Clear the values",
  danger: true,
};

/**
 * @param {string} path
 * @param {object} body
 * @returns {Promise<any>} The result; or null, once the failure is shown.
 */
async function run(path, body) {
  try {
    const job = await post(path, body);
    site.refresh();
    return await jobResult(job);
  } catch (error) {
    toastError(error);
    return null;
  } finally {
    refreshMirror();
  }
}

/** @param {string[]} objects None means all, here and below. */
function subject(objects) {
  return objects.join(", ") || "the mirror";
}

/** @param {string[]} objects */
export async function verify(objects) {
  const result = await run("/api/verify", { objects });
  if (!result) return;
  const wrong = result.objects.filter((/** @type {{ok: boolean}} */ object) => !object.ok).length;
  toast(result.ok ? "good" : "warn",
    { message: result.ok ? `${subject(objects)} matches Salesforce` : `${counted(wrong, "object")} did not match` });
}

/** @param {string[]} objects */
export async function repair(objects) {
  const text = "It is compared with Salesforce again. Rows that differ are overwritten, and rows that Salesforce no " +
    "longer has are removed.";
  if (!await confirm({ title: `Repair ${subject(objects)}?`, text, action: "Repair" })) return;
  let result = await run("/api/verify", { objects, repair: true });
  if (result?.repair.withheld > 0 &&
      await confirm({ ...MASS_DELETE, title: `Remove ${counted(result.repair.withheld, "row")}?` })) {
    result = await run("/api/verify", { objects, repair: true, allow_mass_delete: true });
  }
  if (!result) return;
  toast(result.ok ? "good" : "warn", result.ok
    ? { message: `Repaired ${counted(result.repair.queued, "row")}`, hint: "Verify again to prove it." }
    : { message: "Some rows were not repaired" });
}

/**
 * @param {string[]} objects
 * @param {{massDelete?: boolean}} [consent]
 */
export async function loadAgain(objects, consent = {}) {
  const massDelete = consent.massDelete ?? false;
  const text = "Every record is read again, which spends API calls. The table stays readable meanwhile, and rows " +
    "that Salesforce no longer has are removed.";
  const question = massDelete ? MASS_DELETE : { title: `Load ${subject(objects)} again?`, text, action: "Load again" };
  if (await confirm(question) && await run("/api/backfill", { objects, full: true, allow_mass_delete: massDelete })) {
    toast("good", { message: `${subject(objects)} was loaded again` });
  }
}

/**
 * @param {string} action
 * @param {object} [body]
 */
function tellWriter(action, body) {
  return post(`/api/writer/${action}`, body).then(() => true, toastError).finally(refreshMirror);
}

export function startWriter() {
  return tellWriter("start");
}

/** @param {"allow_mass_delete" | "clear_excluded"} flag */
export async function startWriterRemoving(flag) {
  const question = flag === "clear_excluded" ? CLEAR_EXCLUDED : MASS_DELETE;
  if (await confirm(question)) await tellWriter("start", { [flag]: true });
}

export async function stopWriter() {
  const text = "The tables stay as they are, and fall behind until it is started again. It then goes on from here.";
  if (await confirm({ title: "Stop the writer?", text, action: "Stop" })) await tellWriter("stop");
}

export async function reloadWriter() {
  if (await tellWriter("reload")) toast("good", { message: "The writer is reading its settings again" });
}

/** @param {import("../lib/types.js").Job} job */
export function cancelJob(job) {
  return call("DELETE", `/api/jobs/${job.id}`).then(site.refresh, toastError);
}
