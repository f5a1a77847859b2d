// The fourth step: the database, the shape of its tables, and the lake.

import { card } from "../components/basics.js";
import { post } from "../lib/api.js";
import { h, valueOf } from "../lib/dom.js";
import { goTo } from "../lib/router.js";
import { ask, change, isOverridden, setting, task } from "./draft.js";
import { forgetTyped, form, overrideBanners, selectField, setTyped, textField, tiles, typed } from "./form.js";
import { actionBar, failures, framed, revealFailures, submitButton } from "./frame.js";

const POSTGRES_URL = /^postgres(?:ql)?:\/\/(?:([^:@/]*)(?::([^@]*))?@)?(\[.*?\]|[^:/?]*)(?::(\d+))?\/?([^?]*)\??(.*)$/;
const SERVER_PARTS = ["host", "port", "database", "user", "password", "tls"];

const KINDS = [
  { value: "sqlite", title: "SQLite", text: "One file on this machine, with nothing to install." },
  { value: "postgres", title: "PostgreSQL", text: "A server of version 15 or later, for many readers." },
];
const SHAPES = [
  { value: "sfmirror", title: "sfmirror", text: "Salesforce's own names, in lower case." },
  { value: "fivetran", title: "Fivetran", text: "For models built on its tables." },
  { value: "heroku", title: "Heroku Connect", text: "For its apps. Needs PostgreSQL." },
];
const TLS = [["", "If the server offers it"], ["require", "Required"], ["verify-full", "Required and verified"]];

/**
 * @param {string} url
 * @returns {Record<string, string> | null}
 */
function serverOf(url) {
  const found = POSTGRES_URL.exec(url);
  if (!found) return null;
  const [user, password, host, port, database] = found.slice(1).map((part = "") => {
    try {
      return decodeURIComponent(part);
    } catch (badEscape) {
      return part;
    }
  });
  return { user, password, host, port, database, tls: new URLSearchParams(found[6]).get("sslmode") ?? "" };
}

/**
 * The page names files beside the settings, so it shows those by their names alone.
 * @param {string} path
 */
const shortName = (path) => path.includes("://") ? path : path.replace(/.*\//, "");

/**
 * @param {string} name
 * @returns {string}
 */
function stored(name) {
  const target = setting("target").value ?? "";
  const server = serverOf(target);
  if (name === "kind") return server ? "postgres" : "sqlite";
  if (name === "file") return server ? "mirror.db" : shortName(target);
  if (name === "tls") return setting("target").sslmode ?? "";
  if (name === "shape") return setting(name).value?.toLowerCase() ?? "sfmirror";
  return SERVER_PARTS.includes(name) ? server?.[name] ?? "" : shortName(setting(name).value ?? "");
}

/** @param {string} name */
const value = (name) => typed(`to.${name}`) ?? stored(name);

/** @param {string} name */
const isEdited = (name) => value(name).trim() !== stored(name);

function postgresUrl() {
  const [host, port, database, user] = SERVER_PARTS.map((name) => value(name).trim());
  const password = value("password") && `:${encodeURIComponent(value("password"))}`;
  const account = (user || password) && `${encodeURIComponent(user)}${password}@`;
  const address = /^\[[\da-f:]+\]$/i.test(host) ? host : encodeURIComponent(host);
  return `postgresql://${account}${address}${port && `:${port}`}/${encodeURIComponent(database)}` +
    `${value("tls") && `?sslmode=${encodeURIComponent(value("tls"))}`}`;
}

function edits() {
  const isPostgres = value("kind") === "postgres";
  const plain = ["shape", "lake", ...isPostgres ? ["db_schema"] : []].filter(isEdited);
  const movesTarget = ["kind", ...isPostgres ? SERVER_PARTS : ["file"]].some(isEdited);
  return {
    ...Object.fromEntries(plain.map((name) => [name, value(name)])),
    ...movesTarget && { target: isPostgres ? postgresUrl() : value("file") },
  };
}

/**
 * @param {string} label
 * @param {string} name
 * @param {object} props
 * @param {import("../lib/dom.js").Child} [help]
 */
function input(label, name, props, help) {
  return textField(label, `to.${name}`,
    { value: value(name), setting: name, secret: name === "password", help, props });
}

/** A whole URL that is pasted as the host fills in the rest, so that its password is never remembered. */
function hostField() {
  const oninput = (/** @type {Event} */ event) => {
    const text = valueOf(event);
    const isPasted = /** @type {InputEvent} */ (event).inputType !== "insertText";
    const server = isPasted && serverOf(text.trim());
    forgetTyped("to.host");
    if (server) SERVER_PARTS.forEach((name) => setTyped(`to.${name}`, server[name], name === "password"));
    else setTyped("to.host", text, text.includes("://"));
  };
  const props = { required: SERVER_PARTS.some(isEdited) || isEdited("kind"), placeholder: "db.example.com", oninput };
  return input("Host", "host", props, "Or paste a whole postgresql:// URL here.");
}

function server() {
  const isStored = setting("target").file && stored("kind") === "postgres";
  const isKept = isStored && !SERVER_PARTS.some(isEdited);
  return h("div.fields", null,
    hostField(),
    input("Port", "port", { inputmode: "numeric", pattern: "[0-9]{1,5}", placeholder: "5432" }),
    input("Database", "database", {}),
    input("Schema", "db_schema", { placeholder: "salesforce" }),
    input("User", "user", {}, "It needs no more than the right to create the schema."),
    input("Password", "password", { placeholder: isKept && "••••••••••••" },
      isKept ? "One may be stored. It is kept until you change the server."
        : isStored ? "Type it again: a stored password is not sent to a changed server."
          : "It goes into a file that only you can read."),
    selectField("Encryption", TLS, value("tls"), (mode) => setTyped("to.tls", mode)));
}

function database() {
  if (isOverridden("target")) return [overrideBanners("target"), h("p.mono", null, setting("target").value)];
  return [tiles("Database", KINDS, value("kind"), (kind) => setTyped("to.kind", kind)),
    value("kind") === "postgres" ? server() : h("div.fields", null,
      input("File name", "file", { required: true }, isEdited("file") || isEdited("kind")
        ? "It is made beside the settings file." : ["Now ", h("code", null, setting("target").value)]))];
}

function shapes() {
  const options = SHAPES.map((shape) => ({
    ...shape, disabled: isOverridden("shape") || (shape.value === "heroku" && value("kind") !== "postgres"),
  }));
  return tiles("Shape", options, value("shape"), (shape) => setTyped("to.shape", shape));
}

/** @param {import("../lib/router.js").Visit} visit */
export function destination({ signal }) {
  const attempt = task(async () => {
    await change(() => post("/api/setup", edits()));
    const checks = await ask("check/destination");
    if (checks.ok) forgetTyped("to.");
    return checks;
  });

  async function submit() {
    if (attempt.busy) return;
    attempt.forget();
    await attempt.refresh();
    if (attempt.data?.ok && !signal.aborted) goTo("setup", "review");
    revealFailures();
  }

  return () => framed("destination", () => form(submit,
    card({ title: "Where the mirror lives" }, h("div.padded.stack", null, database())),
    card({ title: "The shape of its tables", tools: h("span.muted.small", null, "Fixed once the mirror is made") },
      h("div.padded.stack", null, overrideBanners("shape"), shapes())),
    card({ title: "Lake", tools: h("span.muted.small", null, "Optional") }, h("div.padded.fields", null,
      input("Folder or S3 address", "lake", { placeholder: "s3://warehouse/salesforce" },
        [h("code", null, "sfmirror publish --every 5m"), " keeps a Delta table there for each object."]))),
    failures(attempt),
    actionBar("privacy", attempt.busy ? "Trying the destination…" : "", submitButton("Continue", attempt.busy))));
}
