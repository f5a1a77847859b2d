// Line icons on a grid of 24. They are decoration: the words beside them say the same.

import { h } from "../lib/dom.js";

const RING = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z";

/** @type {Record<string, string>} */
const PATHS = {
  back: "M14 6l-6 6 6 6",
  bad: `${RING}M12 7.5v5.5M12 16.4v.1`,
  busy: "M12 3a9 9 0 1 1-9 9",
  check: "M5 12.5l4.5 4.5L19 7.5",
  checks: "M4 7l2 2 3-4M4 17l2 2 3-4M13 7h7M13 17h7",
  clock: `${RING}M12 7v5l3 2`,
  close: "M6 6l12 12M18 6L6 18",
  copy: "M9 9h11v11H9zM5 15H4V4h11v1",
  good: `${RING}M8 12.3l2.8 2.7L16 9.5`,
  inbox: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5",
  play: "M7 5l12 7-12 7z",
  pulse: "M3 12h4l3-7 4 14 3-7h4",
  quiet: `${RING}M8 12h8`,
  reload: "M20 12a8 8 0 1 1-2.6-5.9L20 8.5M20 4v4.5h-4.5",
  search: "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM16 16l5 5",
  settings: "M4 7h9M19 7h1M4 17h1M11 17h9M16 4v6M8 14v6",
  shield: "M12 3l8 3v6c0 4.5-3.5 7.5-8 9-4.5-1.5-8-4.5-8-9V6zM9 12l2.2 2.2L15 10",
  stop: "M6 6h12v12H6z",
  table: "M4 5h16v14H4zM4 10h16M10 10v9",
  terminal: "M5 7l5 5-5 5M13 17h6",
  warn: "M12 4l9.5 16h-19zM12 10v4.5M12 17.2v.1",
};

/** @param {string} name A key of PATHS. Each tone is one. */
export function icon(name) {
  return h("svg.icon", { "viewBox": "0 0 24 24", "aria-hidden": true, "class": name === "busy" && "spinner" },
    h("path", { d: PATHS[name] }));
}
