// A line chart over time, in SVG. A pointer or the arrow keys choose the moment whose values are spelled out.

import { h } from "../lib/dom.js";
import { UNKNOWN } from "../lib/format.js";
import { redraw } from "../lib/live.js";

/** @typedef {{name: string, values: Array<number | null>}} Series A null is a moment with no sample. */

const SIZE = 100;
const MARK = new Intl.DateTimeFormat(undefined, { hour: "numeric", minute: "2-digit", hourCycle: "h23" });
const DAY_MARK = new Intl.DateTimeFormat(undefined,
  { month: "short", day: "numeric", hour: "numeric", minute: "2-digit", hourCycle: "h23" });

/**
 * The least of 1, 2 and 5 times a power of ten that is no less.
 * @param {number} number
 */
export function roundUp(number) {
  const power = 10 ** Math.floor(Math.log10(Math.max(number, 1)));
  return power * ([1, 2, 5].find((step) => step * power >= number) ?? 10);
}

/**
 * The stretches between gaps, as points.
 * @param {Series["values"]} values
 * @param {number} top
 */
function stretches(values, top) {
  /** @type {number[][][]} */
  const found = [[]];
  values.forEach((value, i) => {
    if (value === null) found.push([]);
    else found[found.length - 1].push([SIZE * i / (values.length - 1), SIZE * (1 - Math.min(value / top, 1))]);
  });
  return found.filter((points) => points.length);
}

/**
 * @param {Series} series
 * @param {number} index
 * @param {number} top
 * @param {number} at The moment that gets a dot.
 */
function trace({ values }, index, top, at) {
  const all = stretches(values, top);
  const line = (/** @type {number[][]} */ points) => `M${points.map((point) => point.join(" ")).join("L")}h0.01`;
  return h("g", { class: `series-${index}` },
    h("path.area", { d: all.map((points) => `${line(points)}V${SIZE}H${points[0][0]}z`).join("") }),
    h("path.line", { d: all.map(line).join("") }),
    h("path.dot", { d: stretches(values.map((value, i) => i === at ? value : null), top).map(line).join("") }));
}

/**
 * Call it once, when a screen opens. It returns what draws the chart, from two or more evenly spaced times.
 * @param {{title: string, format: (value: number) => string, ceiling: (highest: number) => number,
 *   scales?: "shared" | "separate"}} kind With separate scales, the second one's top is named on the right.
 * @returns {(times: number[], series: Series[]) => Element}
 */
export function chart({ title, format, ceiling, scales }) {
  /** @type {number | null} */
  let chosen = null;

  return (times, series) => {
    const last = times.length - 1;
    const newest = times.map((_, i) => series.some(({ values }) => values[i] !== null)).lastIndexOf(true);
    const at = Math.min(chosen ?? newest, last);
    const tops = (scales === "separate" ? series.map((one) => [one]) : [series]).map((group) =>
      ceiling(Math.max(0, ...group.flatMap(({ values }) => values.map((value) => value ?? 0)))));
    const mark = times[last] - times[0] > 12 * 3600000 ? DAY_MARK : MARK;

    const choose = (/** @type {number | null} */ index) => {
      chosen = index === null ? null : Math.max(0, Math.min(index, last));
      redraw();
    };
    const onpointermove = (/** @type {PointerEvent} */ event) => {
      const box = /** @type {Element} */ (event.currentTarget).getBoundingClientRect();
      choose(Math.round(last * (event.clientX - box.left) / box.width));
    };
    const onkeydown = (/** @type {KeyboardEvent} */ event) => {
      if (event.key === "ArrowLeft" || event.key === "ArrowRight") choose(at + (event.key === "ArrowLeft" ? -1 : 1));
    };
    const leave = () => choose(null);
    const x = SIZE * at / last;
    const readings = series.map(({ name, values }, i) => {
      const value = values[at] ?? null;
      return h("span", { class: series.length > 1 && `swatch series-${i}` },
        h("strong", null, value === null ? UNKNOWN : format(value)), " ", h("span.muted.small", null, name));
    });

    return h("figure.card.chart", { "key": title, "aria-label": title },
      h("div.row.spread.muted.small", null, h("h3", null, title), at >= 0 && mark.format(times[at])),
      h("figcaption.reading.row", { "aria-live": chosen === null ? "off" : "polite" }, readings),
      h("div.plot", {
        "tabindex": 0, "role": "img", "aria-label": `${title} over time. The arrow keys move through it.`,
        onpointermove, onkeydown, "onpointerleave": leave, "onblur": leave,
      },
      newest >= 0 ? h("div.top.row.spread", null,
        tops.map((top, i) => h("span", { class: tops.length > 1 && `series-${i}` }, format(top))))
        : h("span.none.muted.small", null, "No samples in this time"),
      h("svg", { viewBox: `0 0 ${SIZE} ${SIZE}`, preserveAspectRatio: "none" },
        (newest >= 0 ? [0, SIZE / 2, SIZE] : [SIZE]).map((y) => h("line.rule", { x1: 0, x2: SIZE, y1: y, y2: y })),
        series.map((one, i) => trace(one, i, tops[i] ?? tops[0], at)),
        chosen !== null && h("line.cursor", { x1: x, x2: x, y1: 0, y2: SIZE }))),
      h("div.axis.row.spread", null, [0, last].map((i) => h("span", null, mark.format(times[i])))));
  };
}
