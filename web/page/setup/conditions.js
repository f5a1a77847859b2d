// The `where` setting, taken apart by object. What a condition means is for Salesforce to say.

/**
 * @param {string | null} text Such as "Account(Type = 'A'), Case(IsClosed = false)".
 * @returns {Map<string, {object: string, condition: string}>} By the name in lower case.
 */
export function conditionsIn(text) {
  const found = new Map();
  let depth = 0, object = "", condition = "";
  for (const token of text?.match(/'(?:\\.|[^'\\])*'|[^]/g) ?? []) {
    if (token === ")" && --depth === 0) {
      found.set(object.toLowerCase(), { object, condition: condition.trim() });
      object = condition = "";
    } else if (depth > 0) {
      condition += token;
    } else if (/\w/.test(token)) {
      object += token;
    }
    if (token === "(") depth++;
  }
  return found;
}

/**
 * @param {string | null} text
 * @param {string[]} objects
 * @param {string} condition Empty for none.
 */
export function withCondition(text, objects, condition) {
  const all = conditionsIn(text);
  let changed = Boolean(condition);
  for (const object of objects) {
    if (condition) all.set(object.toLowerCase(), { object, condition });
    else changed = all.delete(object.toLowerCase()) || changed;
  }
  return changed ? [...all.values()].map((entry) => `${entry.object}(${entry.condition})`).join(", ") || null : text;
}
