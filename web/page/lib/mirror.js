// The documents that every screen may use.

import { watch } from "./live.js";

/** @type {import("./live.js").Resource<import("./types.js").Site>} */
export const site = watch("/api/site", { everyMs: 1000 });

/** @type {import("./live.js").Resource<import("./types.js").Status>} */
export const status = watch("/api/status", { everyMs: 2000 });

/** @type {import("./live.js").Resource<{verifications: import("./types.js").Verification[]}>} */
export const verified = watch("/api/verifications", { everyMs: 5000 });

export async function refreshMirror() {
  await Promise.all([site.refresh(), status.refresh(), verified.refresh()]);
}

/** @returns {import("./types.js").VerifiedObject[]} */
export function verifiedObjects() {
  const byObject = new Map(verified.data?.verifications.map((found) => [found.object, found]));
  return status.data?.objects.map((object) => ({ ...object, verification: byObject.get(object.object) })) ?? [];
}

/**
 * Whether its last verification found a fault that nothing has been done about.
 * @param {import("./types.js").VerifiedObject} object
 */
export function differs({ verification: found, loaded_at: loadedAt, state }) {
  return Boolean(found && !found.ok && !found.repaired && state !== "retired" && loadedAt === found.loaded_at);
}

/** The server's time, which the documents' times are by. */
export function now() {
  return site.data && !site.error ? Date.parse(site.data.now) : Date.now();
}

/**
 * The newest job of that kind.
 * @param {string} kind
 */
export function lastJob(kind) {
  return site.data?.jobs.filter((job) => job.kind === kind).pop();
}

/** @param {string} kind */
export function isRunning(kind) {
  return lastJob(kind)?.state === "running";
}

/**
 * Who writes the mirror: this page's child, something else, or nobody.
 * @returns {"child" | "elsewhere" | "nobody"}
 */
export function writerOwner() {
  const child = site.data?.writer;
  if (child?.pid) return "child";
  const mirror = status.data;
  // A heartbeat counts as life for a while after its writer has gone.
  const isOurLastBeat = child?.state === "died" && child.exit_status !== 6 &&
    (mirror?.heartbeat_at ?? "") <= (child.ended_at ?? "");
  return mirror?.writer_alive && !isOurLastBeat ? "elsewhere" : "nobody";
}
