// Documents that keep themselves fresh while the page is looked at, and the redrawing that follows from them.

import { expected, get } from "./api.js";

/**
 * While both `data` and `error` are null, it is loading. A failure leaves the last good data in place.
 * @template T
 * @typedef {{data: T | null, error: import("./api.js").ApiError | null, refresh: () => Promise<void>}} Resource
 */

let draw = () => {};
let drawIsDue = false;

/** @param {() => void} drawPage */
export function onRedraw(drawPage) {
  draw = drawPage;
}

/** Draws the page again, once, as soon as the running code has finished. */
export function redraw() {
  if (drawIsDue) return;
  drawIsDue = true;
  queueMicrotask(() => {
    drawIsDue = false;
    draw();
  });
}

/**
 * @param {string | (() => string)} path
 * @param {{everyMs?: number, signal?: AbortSignal}} [options] Without `everyMs` it is read once.
 * @returns {Resource<any>}
 */
export function watch(path, options = {}) {
  const { everyMs, signal } = options;
  let timer = 0;
  let newest = 0;
  /** @type {Resource<any>} */
  const resource = { data: null, error: null, refresh };

  async function refresh() {
    clearTimeout(timer);
    if (signal?.aborted) return;
    const turn = ++newest;
    const startedAt = performance.now();
    const outcome = await get(typeof path === "string" ? path : path())
      .then((data) => ({ data, error: null }), (error) => ({ error: expected(error) }));
    if (turn !== newest) return;
    Object.assign(resource, outcome);
    redraw();
    // A slow target is asked less often, so that the page never takes more than a fifth of its time.
    const pause = Math.max(everyMs ?? 0, Math.min(4 * (performance.now() - startedAt), 15000));
    if (everyMs && resource.error?.code !== "no_token") timer = setTimeout(() => document.hidden || refresh(), pause);
  }

  if (everyMs) document.addEventListener("visibilitychange", () => document.hidden || refresh(), { signal });
  refresh();
  return resource;
}
