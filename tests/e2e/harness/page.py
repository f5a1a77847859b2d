"""A running `sfmirror ui`, its API, and a real Chromium on its page."""

import http.client
import json
import os
import shutil
from urllib.parse import parse_qs, urlsplit

from .waiting import TIMEOUT, wait_until

# Nothing but loopback is looked up or dialled, whatever the browser would like to fetch for itself.
CHROMIUM_FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
                  "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage", "--no-proxy-server",
                  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost", "--lang=en-US"]

# The page is redrawn at any moment, so an element is found and measured in one step.
FIND = """
const [selector, label] = arguments;
const scope = document.querySelector("dialog[open]") ?? document;
const names = (e) => [e.getAttribute("aria-label"), e.innerText, e.labels?.[0]?.innerText.split("\\n")[0]];
return [...scope.querySelectorAll(selector)].find((e) => e.getClientRects().length && !e.disabled &&
    !e.hasAttribute("aria-disabled") && names(e).some((name) => name?.trim() === label));
"""


class Reply:
    def __init__(self, response):
        self.status = response.status
        self.headers = response.headers
        self.text = response.read().decode()

    def json(self):
        return json.loads(self.text)


class Ui:
    """Takes the arguments and settings of Runner.start. The end of a `with` block stops it and expects 0."""

    def __init__(self, sfmirror, *arguments, listen="127.0.0.1:0", browser=False, **settings):
        self.process = sfmirror.start("ui", "--listen", listen, *["--no-browser"] * (not browser), *arguments,
                                      **settings)
        self.process.wait_until(lambda: self.process.stdout.endswith("\n"))
        self.address = self.process.stdout.strip()
        parts = urlsplit(self.address)
        self.port = parts.port
        self.url = f"http://{parts.netloc}"
        self.token = parse_qs(parts.query)["token"][0]

    def __enter__(self):
        return self

    def __exit__(self, *details):
        self.process.__exit__(*details)

    def request(self, method, path, body=None, headers=None, token=True):
        """`body` is bytes, or a value to send as JSON."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=3 * TIMEOUT)
        try:
            connection.request(method, path, body if body is None or isinstance(body, bytes) else json.dumps(body),
                               {**({"Authorization": f"Bearer {self.token}"} if token else {}), **(headers or {})})
            return Reply(connection.getresponse())
        finally:
            connection.close()

    def call(self, method, path, body=None, expect=200):
        __tracebackhide__ = True
        reply = self.request(method, path, body)
        assert reply.status == expect, f"{method} {path} gave {reply.status}: {reply.text}"
        return reply.json()

    def get(self, path, expect=200):
        return self.call("GET", path, expect=expect)

    def post(self, path, body=None, expect=200):
        """A job is waited for."""
        return self.call("POST", path, body, expect)

    def wait_until(self, condition):
        __tracebackhide__ = True
        return self.process.wait_until(condition)


def start_chromium():
    """Returns Selenium's driver."""
    from selenium import webdriver
    from selenium.webdriver.chrome.service import Service

    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    assert program and driver, "chromium and chromedriver are needed: run scripts/install-deps test"
    options = webdriver.ChromeOptions()
    options.binary_location = program
    for flag in CHROMIUM_FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    return webdriver.Chrome(service=Service(driver), options=options)


class Page:
    """Finds things as a person does, by their words, and waits until they are there."""

    def __init__(self, driver):
        self.driver = driver
        self.emulate()

    def emulate(self, width=1280, height=900, scheme="light"):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                    {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 600})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia",
                                    {"features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def open(self, ui, path="/"):
        self.driver.get(f"{ui.address}#{path}")

    def go(self, path):
        self.script("location.hash = arguments[0]", path)

    def script(self, code, *arguments):
        return self.driver.execute_script(code, *arguments)

    def text(self, selector="body"):
        return self.script("return [...document.querySelectorAll(arguments[0])].map((e) => e.innerText).join('\\n')",
                           selector)

    def rows(self, selector="main"):
        """The texts of the cells of each row."""
        return self.script("return [...document.querySelectorAll(arguments[0] + ' tbody tr')]"
                           ".map((row) => [...row.cells].map((cell) => cell.innerText.trim()))", selector)

    def wait_until(self, condition, what="a condition"):
        __tracebackhide__ = True
        try:
            return wait_until(condition)
        except AssertionError as failure:
            raise AssertionError(f"waited for {what}; the page shows:\n{self.text()}\n{self.errors()}") from failure

    def wait_for(self, text, selector="body"):
        __tracebackhide__ = True
        self.wait_until(lambda: text in self.text(selector), repr(text))

    def find(self, label, selector="a, button, input, select, textarea, summary"):
        """An enabled control, by its text or label; in the dialog, if one is open."""
        __tracebackhide__ = True
        return self.wait_until(lambda: self.script(FIND, selector, label), f"a control named {label!r}")

    def click(self, label):
        __tracebackhide__ = True
        control = self.find(label)
        self.script("arguments[0].scrollIntoView({block: 'center'})", control)
        control.click()

    def type(self, label, text):
        """Replaces what an input holds."""
        __tracebackhide__ = True
        control = self.find(label, "input, textarea")
        self.script("arguments[0].focus(); arguments[0].select()", control)
        control.send_keys(text or "\ue003")

    def press(self, *keys):
        self.driver.switch_to.active_element.send_keys(*keys)

    def screenshot(self, path):
        self.driver.save_screenshot(str(path))

    def errors(self):
        """The console's errors since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser") if entry["level"] == "SEVERE"]

    def leave(self):
        """Returns the console's errors."""
        self.driver.get("about:blank")
        self.driver.execute_cdp_cmd("Network.clearBrowserCookies", {})
        return self.errors()
