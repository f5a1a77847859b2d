// The frame: the menu, and the screen that the address names.

import { badge, banner, card, empty } from "./components/basics.js";
import { button } from "./components/controls.js";
import { icon } from "./components/icons.js";
import { h, render } from "./lib/dom.js";
import { onRedraw } from "./lib/live.js";
import { site } from "./lib/mirror.js";
import { currentPath, currentScreen, linkTo } from "./lib/router.js";
import { verdict } from "./parts/verdict.js";
import { screens } from "./screens.js";

const root = /** @type {HTMLElement} */ (document.getElementById("app"));

let leaving = new AbortController();
let visit = open();

function notFound() {
  return card({}, empty({ icon: "search", title: "There is no such page" }, button("Go to the overview", linkTo())));
}

function open() {
  const found = currentScreen(screens);
  return {
    path: currentPath(),
    title: found?.screen.title ?? "Not found",
    draw: found ? found.screen.open({ params: found.params, signal: leaving.signal }) : notFound,
  };
}

function menu() {
  const section = visit.path.split("/")[1];
  return h("nav", { "aria-label": "Main" }, screens.map(({ path, title, menu: entry }) => entry &&
    h("a", { "href": `#${path}`, "aria-current": path.split("/")[1] === section && "page" },
      icon(entry.icon), entry.label ?? title, entry.badge?.())));
}

function lostServer() {
  if (site.error?.code !== "no_token") return site.error && banner("bad", site.error);
  const hint = "`sfmirror ui` has started again. Open the address that it printed.";
  return banner("bad", { message: "This page's token is no longer valid", hint });
}

function focusMain() {
  document.querySelector("main")?.focus({ preventScroll: true });
}

function draw() {
  const said = verdict();
  document.title = [said?.tone === "bad" && said.label, visit.title, "sfmirror"].filter(Boolean).join(" · ");
  render(root, h("div.shell", null,
    h("button.skip.button", { onclick: focusMain }, "Skip to the content"),
    h("aside.sidebar", null,
      h("a.brand", { href: linkTo() }, h("img", { src: "/icon.svg", alt: "", width: 24, height: 24 }), "sfmirror"),
      menu(),
      h("footer", null, h("div", { role: "status" }, said && badge(said.tone, said.label)),
        h("p", null, site.data?.settings.target), h("p", null, site.data && `Version ${site.data.version}`))),
    h("main.stack", { key: visit.path, tabindex: -1 }, lostServer(), visit.draw())));
}

addEventListener("hashchange", () => {
  leaving.abort();
  leaving = new AbortController();
  visit = open();
  draw();
  scrollTo(0, 0);
  focusMain();
});

addEventListener("keydown", (event) => {
  const search = document.querySelector("input[type=search]");
  const isTyping = event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
  if (event.key === "/" && !isTyping && search instanceof HTMLElement) {
    event.preventDefault();
    search.focus();
  }
});

onRedraw(draw);
draw();
