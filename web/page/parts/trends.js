// Lag, throughput and allowances over time, from the samples that the writer stores each minute.

import { card, loaded } from "../components/basics.js";
import { chart, roundUp } from "../components/chart.js";
import { choices } from "../components/controls.js";
import { h } from "../lib/dom.js";
import { compact, duration } from "../lib/format.js";
import { watch } from "../lib/live.js";
import { now } from "../lib/mirror.js";

/**
 * @typedef {object} Sample
 * @property {string} at
 * @property {number | null} lag_ms
 * @property {number} events Over the mirror's whole life.
 * @property {number} rows_read Since the sample before.
 * @property {number} api_used
 * @property {number} api_max
 * @property {number} events_used
 * @property {number} events_max
 */

const MINUTE = 60000;
const FEWEST_POINTS = 10;
const LAG_CEILINGS = [1, 2, 5, 10, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 43200];

/** @type {Record<string, {label: string, points: number, step: number}>} */
const SPANS = {
  "1h": { label: "Hour", points: 60, step: MINUTE },
  "24h": { label: "Day", points: 144, step: 10 * MINUTE },
  "7d": { label: "Week", points: 168, step: 60 * MINUTE },
};

/** @param {number[]} values */
const highest = (values) => Math.max(...values);

/** @param {number[]} values */
const mean = (values) => values.reduce((sum, value) => sum + value) / values.length;

/**
 * The times of a span's points. A young mirror's chart starts when it did.
 * @param {Sample[]} samples
 * @param {typeof SPANS[string]} span
 */
function timesOf(samples, { points, step }) {
  const end = Math.floor(now() / step);
  const lived = samples.length ? end - Math.floor(Date.parse(samples[0].at) / step) + 1 : points;
  const length = Math.min(points, Math.max(lived, FEWEST_POINTS));
  return Array.from({ length }, (_, i) => (end - length + 1 + i) * step);
}

/**
 * @param {Sample[]} samples
 * @param {number[]} times
 * @param {(sample: Sample, before: Sample | undefined) => number | null} measure
 * @param {(values: number[]) => number} combine For the samples that share a point.
 */
function valuesAt(samples, times, measure, combine) {
  const points = times.map(() => /** @type {number[]} */ ([]));
  samples.forEach((sample, i) => {
    const value = measure(sample, samples[i - 1]);
    if (value !== null) points[Math.floor((Date.parse(sample.at) - times[0]) / (times[1] - times[0]))]?.push(value);
  });
  return points.map((values) => values.length ? combine(values) : null);
}

/**
 * @param {Sample} sample
 * @param {Sample | undefined} before
 */
function eventsPerMinute(sample, before) {
  if (!before) return null;
  return Math.max(0, sample.events - before.events) * MINUTE / (Date.parse(sample.at) - Date.parse(before.at));
}

/**
 * @param {number} used
 * @param {number} allowed
 */
const percent = (used, allowed) => allowed > 0 ? 100 * used / allowed : null;

/**
 * Call it once, when there is a mirror. It returns what draws the charts.
 * @param {AbortSignal} signal
 */
export function trends(signal) {
  let span = "1h";
  /** @type {import("../lib/live.js").Resource<{samples: Sample[]}>} */
  const stored = watch(() => `/api/samples?span=${span}`, { everyMs: 15000, signal });
  const lag = chart({
    title: "Lag",
    format: duration,
    ceiling: (most) => LAG_CEILINGS.find((ceiling) => ceiling >= most) ?? 86400 * roundUp(most / 86400),
  });
  const throughput = chart({ title: "Throughput per minute", format: compact, ceiling: roundUp, scales: "separate" });
  const allowances = chart({
    title: "Daily allowances used",
    format: (value) => `${Number(value.toFixed(1))}%`,
    ceiling: (most) => roundUp(Math.max(most, 5)),
  });

  /** @param {Sample[]} samples */
  function charts(samples) {
    const times = timesOf(samples, SPANS[span]);
    /**
     * @param {string} name
     * @param {Parameters<typeof valuesAt>[2]} measure
     * @param {typeof mean} combine
     */
    const series = (name, measure, combine) => ({ name, values: valuesAt(samples, times, measure, combine) });
    return h("div.columns", null,
      lag(times, [series("behind", ({ lag_ms: ms }) => ms === null ? null : ms / 1000, highest)]),
      throughput(times, [
        series("events", eventsPerMinute, mean), series("rows read", (sample) => sample.rows_read, mean)]),
      allowances(times, [
        series("API calls", (sample) => percent(sample.api_used, sample.api_max), highest),
        series("events", (sample) => percent(sample.events_used, sample.events_max), highest)]));
  }

  /** @param {string} chosen */
  function show(chosen) {
    span = chosen;
    stored.refresh();
  }

  return () => {
    const options = Object.keys(SPANS).map((key) => /** @type {[string, string]} */ ([key, SPANS[key].label]));
    return h("section.stack.trends", { "aria-label": "Trends" },
      h("div.row.spread", null, h("h2", null, "Trends"), choices("Time span", options, span, show)),
      stored.data && !stored.error ? charts(stored.data.samples) : card({}, loaded(stored, () => null)));
  };
}
