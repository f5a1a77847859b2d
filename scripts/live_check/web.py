"""HTTPS under sfmirror's rules: certificates are verified, plain HTTP is for loopback, and no redirect is followed."""

import http.client
import ipaddress
import json
import ssl
import urllib.request
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from .failure import Failure

TIMEOUT_SECONDS = 120
MAX_REPLY_BYTES = 16 << 20


@dataclass
class Reply:
    status: int
    body: bytes

    def json(self) -> Any:
        """None if the body is no JSON."""
        try:
            return json.loads(self.body)
        except ValueError:
            return None


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def origin(url: str) -> str:
    parts = urlsplit(url if "://" in url else "https://" + url)
    if parts.scheme != "https" and not (parts.scheme == "http" and _is_loopback(parts.hostname or "")):
        raise Failure("the org's address must start with https://")
    return f"{parts.scheme}://{parts.netloc}"


class Web:
    def __init__(self, ca_file: str | None) -> None:
        # With no handler for errors or redirects, every status comes back as a reply.
        self._opener = urllib.request.OpenerDirector()
        self._opener.add_handler(urllib.request.ProxyHandler())
        self._opener.add_handler(urllib.request.HTTPHandler())
        self._opener.add_handler(urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=ca_file)))

    def send(self, method: str, url: str, headers: dict[str, str], body: bytes | None = None) -> Reply:
        try:
            with self._opener.open(urllib.request.Request(url, body, headers, method=method),
                                   timeout=TIMEOUT_SECONDS) as response:
                return Reply(response.status, response.read(MAX_REPLY_BYTES))
        except (OSError, http.client.HTTPException) as error:
            raise Failure(f"no reply from the org ({type(getattr(error, 'reason', error)).__name__})") from None
