// The document of `check --json`, with what needs doing first.

import { words } from "../lib/format.js";
import { note } from "./basics.js";

/** @type {Record<string, import("../lib/types.js").Tone>} */
const TONES = { failed: "bad", warning: "warn", skipped: "quiet", ok: "good" };

/** @param {string} check */
function topicOf(check) {
  return words(check).replace(/\b(api|cdc)\b/i, (initials) => initials.toUpperCase());
}

/** @param {import("../lib/types.js").Checks} document */
export function checkList({ checks }) {
  return Object.entries(TONES).flatMap(([result, tone]) => checks.filter((check) => check.result === result).map(
    ({ check, message, fix: hint }) => note(tone,
      { topic: topicOf(check), message: result === "skipped" ? `Not checked: ${message}` : message, hint })));
}
