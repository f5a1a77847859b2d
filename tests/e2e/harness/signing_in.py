"""A person's sign-in, with stand-ins for the programs that sfmirror may start."""

import http.client
import json
import os
import re
import sys
from urllib.parse import urlsplit

from org.ports import free_port


def stand_in(sfmirror, name, source):
    """Makes a Python program, and returns an `env` whose PATH holds only such programs."""
    folder = sfmirror.directory / "bin"
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f"#!{sys.executable}\nimport json, os, sys\n{source}\n")
    os.chmod(folder / name, 0o755)
    return {"PATH": str(folder)}


def start_login(sfmirror, org, *flags, **options):
    """Returns the waiting `login`, and the address that it printed. Without `env`, it opens no browser."""
    port = free_port()
    org.browser.callback_urls.append(f"http://localhost:{port}/OauthRedirect")
    login = sfmirror.start("login", "--port", port, *([] if "env" in options else ["--no-browser"]), *flags, **options)
    return login, login.wait_for_log(r"(\S+/services/oauth2/authorize\S+)\n")[1]


def request(address, method="GET", headers=None):
    """What a browser on this machine would get: the status and the page."""
    parts = urlsplit(address)
    assert parts.hostname == "localhost"
    connection = http.client.HTTPConnection("127.0.0.1", parts.port, timeout=20)
    try:
        connection.request(method, f"{parts.path}?{parts.query}", headers=headers or {})
        reply = connection.getresponse()
        return reply.status, reply.read().decode()
    finally:
        connection.close()


def sign_in(sfmirror, org, *flags, expect=0, **options):
    login, address = start_login(sfmirror, org, *flags, **options)
    request(org.browser.visit(address))
    return login.wait(expect)


def use_stored_login(sfmirror, org):
    """Signs in, and leaves no other trace of the org's address or app in the settings. Returns the login file."""
    sign_in(sfmirror, org)
    sfmirror.settings.update(url=None, client_id=None, client_secret=None)
    return sfmirror.directory / "sfmirror.login"


def stored(path):
    return json.loads(path.read_text())


def assert_no_secret_shown(sfmirror, org):
    secrets = [org.oauth.client_secret, *org.oauth.issued, *org.browser.refresh_tokens]
    shown = "".join(process.stdout + process.stderr + " ".join(process.command) for process in sfmirror.processes)
    assert not re.search("|".join(map(re.escape, secrets)), shown)
