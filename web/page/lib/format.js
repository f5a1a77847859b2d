// Numbers, times and sentences, as people read them.

const WHOLE = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const COMPACT = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const CLOCK = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

export const UNKNOWN = "–";

/** @param {number | null | undefined} number */
export function count(number) {
  return typeof number === "number" ? WHOLE.format(number) : UNKNOWN;
}

/** @param {number} number */
export function compact(number) {
  return COMPACT.format(number);
}

/**
 * @param {number} number
 * @param {string} noun A regular one, in the singular.
 */
export function counted(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * In at most two units: 0.4s, 12s, 3m 20s, 2d 4h.
 * @param {number | null | undefined} seconds
 */
export function duration(seconds) {
  if (typeof seconds !== "number") return UNKNOWN;
  if (seconds < 10) return `${Number(seconds.toFixed(1))}s`;
  const whole = Math.round(seconds);
  const parts = [[Math.floor(whole / 86400), "d"], [Math.floor(whole / 3600) % 24, "h"],
    [Math.floor(whole / 60) % 60, "m"], [whole % 60, "s"]];
  const first = parts.findIndex(([amount]) => amount);
  return parts.slice(first, first + 2).filter(([amount]) => amount).map((part) => part.join("")).join(" ");
}

/**
 * @param {string} time
 * @param {number} now
 */
export function ago(time, now) {
  const seconds = (now - Date.parse(time)) / 1000;
  return seconds < 10 ? "just now" : `${duration(seconds).split(" ")[0]} ago`;
}

/** @param {string | number} time */
export function moment(time) {
  return MOMENT.format(new Date(time));
}

/** @param {string | number} time */
export function clock(time) {
  return CLOCK.format(new Date(time));
}

/**
 * A state or a code as words: "catching_up" gives "Catching up".
 * @param {string} code
 */
export function words(code) {
  return code.charAt(0).toUpperCase() + code.slice(1).replace(/_/g, " ");
}

/**
 * A message as a sentence. A first word that may be a name, such as client_id or sfmirror, keeps its case.
 * @param {string} text
 */
export function sentence(text) {
  const opened = /^(?!sfmirror|url )[a-z]+[ ,]/.test(text) ? text.charAt(0).toUpperCase() + text.slice(1) : text;
  return /[.?!]$/.test(opened) ? opened : `${opened}.`;
}

/**
 * Whether every word of the search is in one of the texts, whatever the case.
 * @param {string} search
 * @param {...(string | null | undefined)} texts
 */
export function matches(search, ...texts) {
  const all = texts.join(" ").toLowerCase();
  return search.toLowerCase().split(/\s+/).every((word) => all.includes(word));
}
