// The steps of set-up. The same ones change a mirror that exists.

import { h } from "../lib/dom.js";
import { connect } from "./connect.js";
import { destination } from "./destination.js";
import { draft } from "./draft.js";
import { fields } from "./fields.js";
import { objects } from "./objects.js";
import { privacy } from "./privacy.js";
import { review } from "./review.js";

/** @typedef {import("../lib/router.js").Screen} Screen */

/**
 * The draft is read on each arrival, since the settings file may have been edited by hand.
 * @param {string} path
 * @param {string} title
 * @param {Screen["open"]} open
 * @returns {Screen}
 */
function step(path, title, open) {
  return {
    path,
    title,
    open(visit) {
      draft.refresh();
      return open(visit);
    },
  };
}

const unsaved = () => Boolean(draft.data?.changed.length) && h("span.badge.busy.draft", null, "Draft");

export const setup = [
  { ...step("/setup", "Set-up", connect), menu: { icon: "settings", badge: unsaved } },
  step("/setup/connect", "Connect", connect),
  step("/setup/objects", "Choose objects", objects),
  step("/setup/privacy", "History and privacy", privacy),
  step("/setup/privacy/:name", "Choose fields", fields),
  step("/setup/destination", "Destination", destination),
  step("/setup/review", "Review", review),
];
