// The first screen: one verdict, and each problem with its fix.

import { card, note, skeleton } from "../components/basics.js";
import { icon } from "../components/icons.js";
import { h } from "../lib/dom.js";
import { status } from "../lib/mirror.js";
import { verdict } from "../parts/verdict.js";
import { lastWords, startButton } from "../parts/writer.js";

/** @type {import("../lib/router.js").Screen} */
export const overview = {
  path: "/",
  title: "Overview",
  menu: { icon: "pulse" },
  open: () => () => {
    const said = verdict();
    return card({}, !said ? skeleton(3) : [
      h("div.verdict", { class: said.tone }, icon(said.tone),
        h("div.grow", null, h("h1", null, said.title), h("p.muted", null, said.text)), startButton()),
      lastWords(),
      status.data?.problems.map((problem) => note("bad", problem)),
      status.data?.warnings.map((warning) => note("warn", warning)),
    ]);
  },
};
