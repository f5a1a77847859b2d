// The last step: what was chosen, what `check` makes of it, and putting it in force.

import { banner, card, loaded } from "../components/basics.js";
import { checkList } from "../components/checks.js";
import { button } from "../components/controls.js";
import { confirm, toast, toastError } from "../components/overlays.js";
import { post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, counted, sentence, words } from "../lib/format.js";
import { redraw } from "../lib/live.js";
import { refreshMirror, writerOwner } from "../lib/mirror.js";
import { goTo, linkTo } from "../lib/router.js";
import { conditionsIn } from "./conditions.js";
import { ask, change, itemsOf, setting, task } from "./draft.js";
import { forgetTyped, hasTyped } from "./form.js";
import { actionBar, framed } from "./frame.js";

/** @typedef {import("../lib/types.js").Check} Check */
/** @typedef {import("./draft.js").Draft} Draft */

const MOST_NAMES_SHOWN = 8;
const CONSENTS = ["clear_excluded", "allow_mass_delete"];
const EXPIRING = { history_keep: "Versions that ended", soft_delete_keep: "Flagged rows that were deleted" };

/** @type {Record<string, string>} */
const METHODS = { browser: "A person's sign-in", jwt: "JWT bearer" };

/** @param {string} consent */
const flagOf = (consent) => `--${consent.replace(/_/g, "-")}`;

/** @param {Check} check */
const consentFor = ({ result, fix }) =>
  result === "failed" ? CONSENTS.find((consent) => fix?.includes(flagOf(consent))) : undefined;

/** @param {string} list */
function some(list) {
  const items = itemsOf(list);
  const more = items.length - MOST_NAMES_SHOWN;
  return items.slice(0, MOST_NAMES_SHOWN).join(", ") + (more > 0 ? ` and ${count(more)} more` : "");
}

/** @param {Draft} data */
function summary({ method, changed, file_exists: existed }) {
  /** @type {Array<[string, string, string, string | null]>} */
  const lines = [
    ["Org", "connect", "url", setting("url").value ?? "As the login has it"],
    ["Login", "connect", "client_id", method ? METHODS[method] ?? words(method) : "None yet"],
    ["Objects", "objects", "objects", some("objects") || "All that have change events on"],
    ["Except", "objects", "exclude_objects", some("exclude_objects")],
    ["History", "privacy", "history", some("history") || "None"],
    ["Left out", "privacy", "exclude", some("exclude")],
    ["Hashed", "privacy", "hash", some("hash")],
    ["Row filters", "privacy", "where", setting("where").value],
    ["Target", "destination", "target", setting("target").value],
    ["Shape", "destination", "shape", setting("shape").value],
    ["Lake", "destination", "lake", setting("lake").value],
  ];
  return h("dl.summary", null, lines.map(([title, step, name, text]) => text && h("div", { key: title },
    h("dt.muted", null, title),
    h("dd", null, text, " ", existed && changed.includes(name) && h("span.badge.busy", null, "Changed"),
      setting(name).overridden_by && h("span.badge.warn", null, `Set by ${setting(name).overridden_by}`)),
    h("dd", null,
      h("a", { "href": linkTo("setup", step), "aria-label": `Change ${title.toLowerCase()}` }, "Change")))));
}

/**
 * What saving would remove from the mirror, in sentences.
 * @param {Draft} data
 * @param {Check[]} checks
 */
function losses({ changed, file_exists: existed }, checks) {
  const before = conditionsIn(setting("where").saved);
  const narrowed = [...conditionsIn(setting("where").value)]
    .filter(([key, { condition }]) => before.get(key)?.condition !== condition).map(([, { object }]) => object);
  const expiring = Object.entries(EXPIRING).filter(([name]) => changed.includes(name) && setting(name).value);
  const mayHoldData = existed || !checks.some(({ message }) => message.endsWith("holds no mirror yet"));
  return [
    ...checks.filter(consentFor).map(({ message }) => sentence(message)),
    ...mayHoldData && changed.includes("where") && narrowed.length
      ? [`Rows of ${narrowed.join(", ")} that fail the new filter are removed.`] : [],
    ...mayHoldData ? expiring.map(([name, what]) => `${what} more than ${setting(name).value} ago are removed.`) : [],
  ];
}

/**
 * A running writer reads the settings again, unless it needs a consent or another target, which take a restart.
 * @param {Draft} data As it was before saving.
 * @param {string[]} consents
 */
async function putInForce({ changed }, consents) {
  const owner = writerOwner();
  const restarts = consents.length > 0 || changed.includes("target") || changed.includes("db_schema");
  if (owner === "elsewhere") {
    const flags = consents.map((consent) => ` \`${flagOf(consent)}\``).join(" and");
    const hint = restarts ? `Restart it${flags && `, once with${flags}`}.` : "Send it SIGHUP, or reload its service.";
    toast("warn", { message: "Saved, but the writer was started elsewhere and still has the old settings", hint });
  } else if (owner === "child" && !restarts) {
    await post("/api/writer/reload");
    toast("good", { message: "Saved. The writer is reading its settings again" });
  } else {
    if (owner === "child") await post("/api/writer/stop");
    await post("/api/writer/start", Object.fromEntries(consents.map((consent) => [consent, true])));
  }
}

/** @param {import("./draft.js").Task<import("../lib/types.js").Checks>} checked */
function checksCard(checked) {
  const all = checked.data?.checks ?? [];
  const failed = all.filter((check) => check.result === "failed" && !consentFor(check)).length;
  const title = checked.busy ? "Checking…" : checked.error ? "Checks" : failed ? `${counted(failed, "check")} failed`
    : all.some(consentFor) ? "Ready, once stored data is removed" : "Everything is ready";
  const passed = all.filter(({ result }) => result === "ok");
  const others = all.filter(({ result }) => result !== "ok").map((check) => consentFor(check)
    ? { ...check, result: /** @type {const} */ ("warning"), fix: "Saving asks before it removes anything." } : check);
  const again = () => {
    checked.forget();
    checked.refresh();
  };
  return card({ title, tools: button("Check again", again, { icon: "reload", busy: checked.busy }) },
    loaded(checked, () => [checkList({ ok: !failed, checks: others }),
      h("details.passed", { open: others.length === 0 },
        h("summary", null, `${counted(passed.length, "check")} passed`), checkList({ ok: true, checks: passed }))]));
}

/**
 * @param {string} prefix Of what the step remembers.
 * @param {string} step
 */
function unfinished(prefix, step) {
  const hint = "What was typed there counts once you continue from it.";
  return hasTyped(prefix) && banner("warn", { message: `The ${words(step)} step is not finished`, hint },
    button("Finish it", linkTo("setup", step)));
}

export function review() {
  /** @type {import("./draft.js").Task<import("../lib/types.js").Checks>} */
  const checked = task(() => ask("check"));
  checked.refresh();
  let isSaving = false;

  /**
   * @param {Draft} data
   * @param {boolean} starts
   */
  async function save(data, starts) {
    const checks = checked.data?.checks ?? [];
    const lost = losses(data, starts ? checks : checks.filter((check) => !consentFor(check)));
    const text = `${lost.join(" ")} This cannot be undone.`;
    const question = { title: "Remove stored data?", text, action: "Remove and save", danger: true };
    if (lost.length && !await confirm(question)) return;
    isSaving = true;
    redraw();
    try {
      await change(() => post("/api/setup/save"));
      forgetTyped("");
      if (starts) await putInForce(data, CONSENTS.filter((consent) => checks.map(consentFor).includes(consent)));
      else toast("good", { message: `Saved to \`${data.file}\`` });
      await refreshMirror();
      if (starts) goTo();
    } catch (error) {
      toastError(error);
    }
    isSaving = false;
    redraw();
  }

  return () => framed("review", (data) => {
    const isReady = checked.data?.checks.every((check) => check.result !== "failed" || consentFor(check));
    const label = writerOwner() === "nobody" ? "Save and start" : "Save and apply";
    return [
      unfinished("login.", "connect"),
      unfinished("to.", "destination"),
      card({ title: "Your mirror" }, summary(data)),
      checksCard(checked),
      actionBar("destination", checked.data && !isReady ? "Fix what failed, and check again" : "",
        button("Only save", () => save(data, false), { disabled: isSaving || checked.busy || !data.changed.length }),
        button(label, () => save(data, true), { kind: "primary", icon: "play", busy: isSaving, disabled: !isReady })),
    ];
  });
}
