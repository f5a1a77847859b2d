// A record's timeline: what changed, when, and by whom.

import { badge, banner, card, empty, heading, loaded } from "../components/basics.js";
import { button } from "../components/controls.js";
import { icon } from "../components/icons.js";
import { h } from "../lib/dom.js";
import { counted, moment } from "../lib/format.js";
import { watch } from "../lib/live.js";
import { linkTo } from "../lib/router.js";
import { STAMPS, changeOf } from "../parts/history.js";

/**
 * @typedef {{field: string, label: string?, before: string?, after: string?}} FieldChange
 * @typedef {import("../parts/history.js").Version & {is_first: boolean, fields: FieldChange[]}} Step
 * @typedef {{is_on: boolean, more: boolean, versions: Step[]}} Timeline
 */

/** @param {FieldChange[]} fields */
function changes(fields) {
  return h("dl.changes", null, fields.map(({ field, label, before, after }) => [
    h("dt", { title: field }, label ?? field),
    h("dd", null, before !== null && [h("del", null, before), h("span.muted", null, " → ")],
      after === null ? h("em.muted", null, "empty") : h("ins", null, after))]));
}

/** @param {Step} step */
function entry(step) {
  const { tone, label, caveat } = changeOf(step);
  const fields = step.fields.filter(({ field }) => !STAMPS.has(field));
  return h("li", { key: step.version, class: tone },
    h("div.row", null, badge(tone, label), h("time", { datetime: step.valid_from }, moment(step.valid_from)),
      step.user && h("span.muted", { title: step.user }, `by ${step.user_name ?? step.user}`)),
    caveat && h("p.muted.small", null, caveat),
    step.is_first
      ? h("details", null, h("summary", null, `${counted(step.fields.length, "field")} had a value`),
        changes(step.fields))
      : fields.length > 0 && changes(fields));
}

/** @type {import("../lib/router.js").Screen} */
export const record = {
  path: "/objects/:name/:id",
  title: "Timeline",
  open({ params: { name, id }, signal }) {
    let page = "";
    /** @type {import("../lib/live.js").Resource<Timeline>} */
    const timeline = watch(() => `/api/timeline/${encodeURIComponent(name)}?id=${encodeURIComponent(id)}${page}`,
      { everyMs: 3000, signal });

    /** @param {Step} [last] */
    function turnTo(last) {
      page = last ? `&before=${last.version}` : "";
      timeline.refresh().then(() => scrollTo(0, 0));
    }

    /** @param {Timeline} data */
    function steps({ versions, more }) {
      if (!versions.length) {
        const text = `Check that the id belongs to ${name}.`;
        return empty({ icon: "clock", title: "This record has no history", text });
      }
      return [h("ol.timeline", null, versions.map(entry)), (more || page) && h("div.more.row", null,
        page && button("Newest", () => turnTo()),
        more && button("Earlier", () => turnTo(versions[versions.length - 1])))];
    }

    return () => [
      h("a.back", { href: linkTo("objects", name) }, icon("back"), name),
      heading(timeline.data?.versions[0]?.name ?? "Timeline", h("span.mono", null, id)),
      timeline.data?.is_on === false && banner("warn", { message: "History is off now, so later changes are missing" }),
      card({}, loaded(timeline, steps)),
    ];
  },
};
