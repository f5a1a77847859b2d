// Chooses a screen by the part of the address after #, so that each can be linked to and survives a reload.

/**
 * @typedef {object} Visit
 * @property {Record<string, string>} params The path's :names.
 * @property {AbortSignal} signal Aborted when the screen is left.
 *
 * @typedef {object} Screen
 * @property {string} path Such as "/objects/:name".
 * @property {string} title
 * @property {{icon: string, label?: string, badge?: () => import("./dom.js").Child}} [menu] Its entry in the menu.
 * @property {(visit: Visit) => () => import("./dom.js").Child} open Called on arrival; returns what draws it.
 */

/**
 * @param {string} pattern
 * @param {string} path
 * @returns {Record<string, string> | null}
 */
function match(pattern, path) {
  const wanted = pattern.split("/");
  const given = path.split("/");
  if (wanted.length !== given.length || wanted.some((part, i) => !part.startsWith(":") && part !== given[i])) {
    return null;
  }
  try {
    return Object.fromEntries(
      wanted.flatMap((part, i) => part.startsWith(":") ? [[part.slice(1), decodeURIComponent(given[i])]] : []));
  } catch (badEscape) {
    return null;
  }
}

export function currentPath() {
  return location.hash.slice(1) || "/";
}

/** @param {Screen[]} screens */
export function currentScreen(screens) {
  for (const screen of screens) {
    const params = match(screen.path, currentPath());
    if (params) return { screen, params };
  }
  return null;
}

/**
 * The address of a screen, for an href: linkTo("objects", name).
 * @param {...string} parts
 */
export function linkTo(...parts) {
  return `#/${parts.map(encodeURIComponent).join("/")}`;
}

/** @param {...string} parts */
export function goTo(...parts) {
  location.hash = linkTo(...parts);
}
