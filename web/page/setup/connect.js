// The first step: the org, and how to log in to it.

import { banner, card, empty } from "../components/basics.js";
import { button, field } from "../components/controls.js";
import { snippet, toastError } from "../components/overlays.js";
import { jobResult, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { redraw } from "../lib/live.js";
import { lastJob, site } from "../lib/mirror.js";
import { goTo } from "../lib/router.js";
import { cancelJob } from "../parts/actions.js";
import { ask, change, draft, inventory, setting, task } from "./draft.js";
import { forgetTyped, form, overrideText, setTyped, textField, tiles, typed } from "./form.js";
import { actionBar, failures, framed, revealFailures, submitButton } from "./frame.js";

/** @typedef {import("./draft.js").Draft} Draft */
/** @typedef {import("../lib/types.js").Job} Job */

const CALLBACK_PORT = "1717";
const LARGEST_KEY = 64 * 1024;

const METHODS = [
  { value: "browser", title: "Sign in with a browser", text: "Quickest. The mirror sees what you see." },
  { value: "client_credentials", title: "Client credentials", text: "A key and a secret. Best for servers." },
  { value: "jwt", title: "JWT bearer", text: "A private key and a username." },
];

/** @type {Record<string, string>} */
const APP_SETTINGS = {
  browser: "Give it the callback URL above, and the scopes api and refresh_token.",
  client_credentials: "Give it the scope api, enable the client credentials flow, and choose the user that it runs " +
    "as. Leave JWT-based access tokens off.",
  jwt: "Give it the scopes api and refresh_token, upload the key's certificate, and pre-authorize the user.",
};

/** @param {string} name */
const value = (name) => (setting(name).overridden_by ? null : typed(`login.${name}`)) ?? setting(name).value ?? "";

/** @param {Draft} data */
const methodOf = (data) => typed("login.method") ?? data.method ?? "browser";

/** @param {string} name */
const isEdited = (name) => value(name).trim() !== (setting(name).value ?? "");

/** @param {Draft} data */
function isUntouched(data) {
  return methodOf(data) === data.method && !["url", "client_id", "username", "client_secret", "jwt_key"].some(isEdited);
}

/**
 * @param {string} label
 * @param {string} name
 * @param {import("../lib/dom.js").Child} help
 * @param {string} [placeholder]
 */
function required(label, name, help, placeholder) {
  return textField(label, `login.${name}`,
    { value: value(name), setting: name, help, props: { required: true, placeholder } });
}

/** @param {string} method */
function secretField(method) {
  const isStored = method !== "browser" && setting("client_secret").is_set;
  const isKept = isStored && !isEdited("url");
  const help = method === "browser" ? "Only if the app demands it."
    : isKept ? "One is stored. Leave this empty to keep it."
      : isStored ? "Type it again: a stored secret is not sent to a new address."
        : "It goes into a file that only you can read, and never comes back to this page.";
  return textField("Consumer secret", "login.client_secret", {
    value: value("client_secret"), setting: "client_secret", secret: true, help,
    props: { required: method !== "browser" && !isKept, placeholder: isKept && "••••••••••••" },
  });
}

function keyField() {
  const isKept = setting("jwt_key_file").is_set && !isEdited("url");
  const onchange = async (/** @type {Event} */ event) => {
    const file = /** @type {HTMLInputElement} */ (event.currentTarget).files?.[0];
    setTyped("login.jwt_key", await file?.slice(0, LARGEST_KEY + 1).text() ?? "", true);
  };
  const overridden = overrideText("jwt_key_file");
  return field("Private key",
    h("input", { type: "file", required: !isKept && !value("jwt_key"), disabled: Boolean(overridden), onchange }),
    overridden || (isKept ? "One is stored. Choose no file to keep it." : "A PEM file with no passphrase."));
}

/** @param {string} method */
function credentials(method) {
  const port = typed("login.port") ?? CALLBACK_PORT;
  return h("div.fields", null,
    required("My Domain URL", "url", "In Salesforce's Setup, under My Domain.", "https://acme.my.salesforce.com"),
    required("Consumer key", "client_id", "In Setup, under External Client App Manager, in the app's OAuth settings."),
    method === "jwt" ? [required("Username", "username", "The user that the app is approved for."), keyField()]
      : secretField(method),
    method === "browser" && textField("Callback port", "login.port", {
      value: port,
      help: ["The app must list ", h("code", null, `http://localhost:${port}/OauthRedirect`), "."],
      props: { required: true, inputmode: "numeric", pattern: "[0-9]{1,5}" },
    }));
}

/** @param {string} method */
function appHelp(method) {
  return APP_SETTINGS[method] && h("details.more", null, h("summary", null, "No app in Salesforce yet?"), h("ol", null,
    h("li", null, "In Setup, open External Client App Manager, make a new app, and enable OAuth."),
    h("li", null, APP_SETTINGS[method]),
    h("li", null, "Copy its consumer key and secret from its OAuth settings. A new app may need ten minutes.")));
}

/** @param {Job} job */
function waiting(job) {
  const paste = () => post("/api/setup/sign-in/address", { address: typed("login.address") }).catch(toastError);
  const text = "It opens in a new tab. This page goes on by itself once you have allowed access.";
  return card({},
    empty({ icon: "busy", tone: "busy", title: "Waiting for you to sign in", text },
      job.step && h("a.button.primary", { href: job.step, target: "_blank", rel: "noreferrer" }, "Open Salesforce"),
      button("Cancel", () => cancelJob(job))),
    h("details.more", null, h("summary", null, "Is sfmirror on another machine?"), form(paste,
      textField("The address that your browser ended at", "login.address", {
        value: typed("login.address") ?? "", secret: true, props: { required: true, type: "text" },
        help: "That page does not load, which is as it should be.",
      }), h("div", null, submitButton("Finish signing in", false)))));
}

/** @param {string} method */
function otherMethod(method) {
  return !METHODS.some((known) => known.value === method) && [banner("quiet", {
    message: `The settings log in with \`${method}\`, which this page cannot change`,
    hint: "Continue to keep it, or choose one of the ways above to replace it.",
  }), setting("url").value && snippet(setting("url").value ?? "")];
}

/** @param {import("../lib/router.js").Visit} visit */
export function connect({ signal }) {
  /** @type {Job | null} */
  let signIn = null;
  let seenJob = 0;
  let work = async () => {};

  /** @param {Job} job */
  async function awaitSignIn(job) {
    seenJob = job.id;
    await jobResult(job, (running) => {
      signIn = running;
      redraw();
    }).finally(() => signIn = null);
    await draft.refresh();
  }

  /** @param {string} method */
  async function store(method) {
    const names = ["url", "client_id", "username", "client_secret", "jwt_key"];
    const given = Object.fromEntries(names.map((name) => [name, value(name)]));
    await change(() => post("/api/setup/credentials", { method, ...given }));
    if (method === "browser") {
      await awaitSignIn(await post("/api/setup/sign-in",
        { client_secret: given.client_secret, port: typed("login.port") }));
    }
  }

  const attempt = task(async () => {
    await work();
    inventory.forget();
    const checks = await ask("check/login");
    if (checks.ok) forgetTyped("login.");
    return checks;
  });

  /** @param {() => Promise<void>} first */
  async function run(first) {
    if (attempt.busy) return;
    work = first;
    attempt.forget();
    await attempt.refresh();
    if (attempt.data?.ok && !signal.aborted) goTo("setup", "objects");
    revealFailures();
  }

  /** A sign-in goes on while the page is reloaded. */
  function resumeSignIn() {
    const job = lastJob("sign_in");
    if (job?.state !== "running" || job.id <= seenJob || attempt.busy) return;
    site.refresh();
    run(() => awaitSignIn(job));
  }

  return () => framed("connect", (data) => {
    resumeSignIn();
    if (signIn) return waiting(signIn);
    const method = methodOf(data);
    const isKept = isUntouched(data);
    const label = isKept ? "Continue" : method === "browser" ? "Sign in" : "Connect";
    return form(() => run(isKept ? async () => {} : () => store(method)),
      card({ title: "Connect to Salesforce" }, h("div.padded.stack", null,
        tiles("Way to log in", METHODS, method, (chosen) => setTyped("login.method", chosen)),
        otherMethod(method) || credentials(method)), appHelp(method)),
      failures(attempt),
      actionBar(null, attempt.busy ? "Logging in…" : "Connecting changes nothing in Salesforce",
        isKept && method === "browser" && button("Sign in again", () => run(() => store(method))),
        submitButton(label, attempt.busy)));
  });
}
