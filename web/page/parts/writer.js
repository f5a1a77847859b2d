// Starting the writer, and why it died, wherever a screen shows them.

import { note } from "../components/basics.js";
import { button } from "../components/controls.js";
import { site, writerOwner } from "../lib/mirror.js";
import { linkTo } from "../lib/router.js";
import { startWriter, startWriterRemoving } from "./actions.js";

/** Nothing while there is a writer. With no org to follow, it leads to set-up. */
export function startButton() {
  if (writerOwner() === "nobody" && site.data?.settings.has_org === false) {
    return button("Set up the mirror", linkTo("setup"), { kind: "primary" });
  }
  return writerOwner() === "nobody" && Boolean(site.data?.settings.has_org) &&
    button(site.data?.writer.state === "died" ? "Start again" : "Start", startWriter,
      { kind: "primary", icon: "play" });
}

/** Null unless this page's writer has died, and none has taken its place. */
export function lastWords() {
  const words = writerOwner() === "nobody" && site.data?.writer.last_words;
  if (!words) return null;
  const advice = `${words.message} ${words.hint}`;
  return note("bad", words,
    advice.includes("--clear-excluded") && button("Clear them…", () => startWriterRemoving("clear_excluded")),
    advice.includes("--allow-mass-delete") && button("Remove them…", () => startWriterRemoving("allow_mass_delete")));
}

/** What keeps this page's writer from getting going, which it may have nowhere to store. */
export function startingTrouble() {
  const writer = site.data?.writer;
  return writer?.state === "running" && writer.last_entry?.level === "warn" && note("warn", writer.last_entry);
}
