// The document of `check --json`, with what needs doing first.

import { note } from "./basics.js";

/** @type {Record<string, import("../lib/types.js").Tone>} */
const TONES = { failed: "bad", warning: "warn", skipped: "quiet", ok: "good" };

/** @param {import("../lib/types.js").Checks} document */
export function checkList({ checks }) {
  return Object.entries(TONES).flatMap(([result, tone]) => checks.filter((check) => check.result === result).map(
    ({ message, fix: hint }) =>
      note(tone, { message: result === "skipped" ? `Not checked: ${message}` : message, hint })));
}
