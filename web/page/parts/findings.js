// The problems and warnings of `status`, each with its fix, and a button where the page can apply it.

import { note } from "../components/basics.js";
import { button } from "../components/controls.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { isRunning } from "../lib/mirror.js";
import { currentPath, linkTo } from "../lib/router.js";
import { loadAgain } from "./actions.js";

/** @typedef {import("../lib/types.js").Diagnostic} Diagnostic */

const SHOWN_OF_A_CODE = 3;

/** @param {Diagnostic} finding */
function remedy({ code, object, message, hint }) {
  const advice = `${message} ${hint}`;
  const disabled = isRunning("backfill");
  if (code === "rejected") return button("See rejections", linkTo("rejections"));
  if (object && advice.includes("--allow-mass-delete")) {
    return button("Remove the rows…", () => loadAgain([object], { massDelete: true }), { disabled });
  }
  if (object && advice.includes("sfmirror backfill")) {
    return button("Load again…", () => loadAgain([object]), { disabled });
  }
  if (advice.includes("sfmirror check")) return button("Open checks", linkTo("checks"));
  return object && !currentPath().startsWith("/objects/") && button("Open", linkTo("objects", object));
}

/** Call it once, when a screen opens. It returns what draws findings, folding away most of those that repeat. */
export function findings() {
  const unfolded = new Set();

  /**
   * @param {"bad" | "warn"} tone
   * @param {Diagnostic[]} all
   */
  return (tone, all) => [...new Set(all.map(({ code }) => code))].flatMap((code) => {
    const alike = all.filter((finding) => finding.code === code);
    const shown = unfolded.has(code) ? alike : alike.slice(0, SHOWN_OF_A_CODE);
    return [...shown.map((finding) => note(tone, finding, remedy(finding))),
      shown.length < alike.length && h("div.note", null,
        button(`Show ${count(alike.length - shown.length)} more like this`, () => unfolded.add(code)))];
  });
}
