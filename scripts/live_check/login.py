"""The logins that sfmirror has: client credentials, JWT bearer, a ready token and token_command."""

import base64
import json
import subprocess
import time
from dataclasses import dataclass, field
from urllib.parse import urlencode

from .failure import Failure
from .settings import Settings
from .web import Reply, Web, origin

COMMAND_SECONDS = 60
ASSERTION_SECONDS = 180
AUDIENCES = ("https://login.salesforce.com", "https://test.salesforce.com")


@dataclass
class Session:
    url: str
    token: str = field(repr=False)


def method(settings: Settings) -> str:
    return next((name for name in ("client_secret", "jwt_key_file", "access_token", "token_command")
                 if name in settings), "nothing")


def _output(what: str, command: list[str], given: bytes = b"") -> bytes:
    try:
        return subprocess.run(command, input=given, capture_output=True, check=True, timeout=COMMAND_SECONDS,
                              start_new_session=True).stdout
    except (OSError, subprocess.SubprocessError):
        raise Failure(f"{what} failed; run it yourself to see why") from None


def _base64url(data: bytes) -> bytes:
    return base64.urlsafe_b64encode(data).rstrip(b"=")


def _jwt_form(settings: Settings, audience: str) -> dict[str, str]:
    claims = {"iss": settings["client_id"], "sub": settings["username"], "aud": audience,
              "exp": int(time.time()) + ASSERTION_SECONDS}
    signed = b".".join(_base64url(json.dumps(part).encode()) for part in ({"alg": "RS256"}, claims))
    signature = _output("openssl, which signs the JWT,",
                        ["openssl", "dgst", "-sha256", "-sign", settings["jwt_key_file"]], signed)
    return {"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer",
            "assertion": (signed + b"." + _base64url(signature)).decode()}


def _forms(settings: Settings) -> list[dict[str, str]]:
    if "client_secret" in settings:
        return [{"grant_type": "client_credentials", "client_id": settings["client_id"],
                 "client_secret": settings["client_secret"]}]
    audiences = (settings["jwt_audience"],) if "jwt_audience" in settings else AUDIENCES
    return [_jwt_form(settings, audience) for audience in audiences]


def _by_oauth(web: Web, settings: Settings) -> Session:
    url = origin(settings["url"])
    for form in _forms(settings):
        reply = web.send("POST", url + "/services/oauth2/token", {"Content-Type": "application/x-www-form-urlencoded"},
                         urlencode(form).encode())
        grant = reply.json()
        if isinstance(grant, dict) and "access_token" in grant:
            return Session(origin(grant.get("instance_url", url)), grant["access_token"])
    raise Failure(f"the org refused the login with HTTP {reply.status}")


def _by_command(settings: Settings) -> Session:
    output = _output("token_command", ["/bin/sh", "-c", settings["token_command"]])
    token, url = output.decode(errors="replace").strip(), settings.get("url")
    if b"{" in output:
        printed = Reply(200, output[output.index(b"{"):]).json() or {}
        result = printed.get("result", printed)
        token = result.get("accessToken") or result.get("access_token")
        url = url or result.get("instanceUrl") or result.get("instance_url")
    if not token or not url or not token.isprintable():
        raise Failure("token_command printed no token, or url is not set")
    return Session(origin(url), token)


def log_in(web: Web, settings: Settings, renewing: bool = False) -> Session:
    """The settings have passed `sfmirror check`."""
    if method(settings) in ("client_secret", "jwt_key_file"):
        return _by_oauth(web, settings)
    if "token_command" in settings and (renewing or "access_token" not in settings):
        return _by_command(settings)
    return Session(origin(settings["url"]), settings["access_token"])
