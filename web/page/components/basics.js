// What every screen is made of.

import { h } from "../lib/dom.js";
import { sentence } from "../lib/format.js";
import { icon } from "./icons.js";

/** @typedef {import("../lib/dom.js").Child} Child */
/** @typedef {import("../lib/types.js").Tone} Tone */
/** @typedef {{message: string, hint?: string | null, topic?: string}} Message */

/**
 * What a colour and an icon say, for those who cannot see them.
 * @type {Partial<Record<Tone, string>>}
 */
const TONE_WORDS = { bad: "Problem", warn: "Warning" };

/**
 * A screen's title, with its actions.
 * @param {Child} title
 * @param {Child} [subtitle]
 * @param {...Child} actions
 */
export function heading(title, subtitle, ...actions) {
  return h("header.heading.row.spread", null,
    h("div", null, h("h1", null, title), subtitle && h("p.muted", null, subtitle)), h("div.row", null, actions));
}

/**
 * @param {{title?: string, tools?: Child}} top
 * @param {...Child} contents They reach the card's edges: wrap prose in "div.padded".
 */
export function card({ title, tools }, ...contents) {
  return h("section.card", { "key": title, "aria-label": title },
    (title || tools) && h("header.row.spread", null, title && h("h2", null, title), tools), contents);
}

/**
 * @param {Tone} tone
 * @param {Child} text
 */
export function badge(tone, text) {
  return h("span.badge.dotted", { class: tone }, text);
}

/**
 * A message of the program's, in which `backquotes` mark what is typed.
 * @param {string} text
 */
export function prose(text) {
  return sentence(text).split(/`([^`]+)`/).map((part, i) => i % 2 ? h("code", null, part) : part);
}

/**
 * A finding with its fix, as a line of a card.
 * @param {Tone} tone
 * @param {Message} finding
 * @param {...Child} actions
 */
export function note(tone, { message, hint, topic }, ...actions) {
  return h("div.note", { class: tone }, icon(tone),
    tone in TONE_WORDS && h("span.unseen", null, TONE_WORDS[tone]), topic && h("strong.topic", null, topic),
    h("div.grow", null, h("p", null, prose(message)), hint && h("p.muted", null, prose(hint))), actions);
}

/**
 * The same, standing alone.
 * @param {Tone} tone
 * @param {Message} finding
 * @param {...Child} actions
 */
export function banner(tone, finding, ...actions) {
  const element = note(tone, finding, ...actions);
  return h("div.banner.note", { class: tone, role: tone === "bad" ? "alert" : "status" }, [...element.childNodes]);
}

/**
 * In place of a list that has nothing, or of what could not be had.
 * @param {{icon: string, title: string, text?: Child, tone?: Tone}} what
 * @param {...Child} actions
 */
export function empty(what, ...actions) {
  return h("div.empty", { class: what.tone ?? "quiet" }, icon(what.icon), h("h2", null, what.title),
    what.text && h("p", null, what.text), actions.some(Boolean) && h("div.row", null, actions));
}

export function skeleton(lines = 4) {
  return h("div.skeleton", { "role": "status", "aria-label": "Loading" },
    Array.from({ length: lines }, () => h("div")));
}

/**
 * @param {string} label
 * @param {number} done
 * @param {number | null} total Null while it is not known.
 */
export function progress(label, done, total) {
  const percent = total ? Math.min(100, Math.round(100 * done / total)) : null;
  return h("div.progress", { "role": "progressbar", "aria-label": label, "aria-valuenow": percent },
    h("div", { "--share": `${percent ?? 0}%` }));
}

/**
 * Draws a resource's data, or that it is loading, or why it could not be had.
 * @template T
 * @param {import("../lib/live.js").Resource<T>} resource
 * @param {(data: T) => Child} draw
 * @returns {Child}
 */
export function loaded({ data, error }, draw) {
  if (data && (!error || error.code === "unreachable")) return draw(data);
  if (!error) return skeleton();
  const text = [prose(error.message), " ", error.hint && prose(error.hint)];
  return empty({ icon: "bad", tone: "bad", title: "This could not be read", text });
}
