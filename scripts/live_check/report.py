"""The report, printed a line at a time. Everything in it passes through one filter."""

import os
import re
from contextlib import suppress
from enum import Enum
from pathlib import Path
from urllib.parse import urlsplit

from .settings import SECRETS, Settings

PRIVATE_PATTERNS = (
    (r"00D\w{12}![\w.=-]+|eyJ[\w.-]{20,}", "[hidden]"),
    (r"[\w.+-]+@[\w.-]+", "[user]"),
    (r"[\w.-]+\.my\.salesforce\.com", "[org]"),
    (r"\b(?=[A-Za-z]*\d)[A-Za-z0-9]{15}(?:[A-Z0-5]{3})?\b", "[id]"))


class Result(Enum):
    OK = "ok"
    NOTE = "note"
    FAILED = "FAILED"


class Report:
    def __init__(self, settings: Settings) -> None:
        self.failures = 0
        self._private: dict[str, str] = {}
        for name in (*SECRETS, "client_id", "username", "token_command"):
            self.hide(settings.get(name, ""))
        self.hide_address(settings.get("url", ""))
        self.hide(str(Path.home()).rstrip(os.sep), "~")

    def hide(self, text: str, stand_in: str = "[hidden]") -> None:
        if text:
            self._private[text] = stand_in

    def hide_address(self, url: str) -> None:
        with suppress(ValueError):
            self.hide(urlsplit(url if "://" in url else "//" + url).hostname or "", "[org]")

    def say(self, line: str) -> None:
        for text in sorted(self._private, key=len, reverse=True):
            line = line.replace(text, self._private[text])
        for pattern, stand_in in PRIVATE_PATTERNS:
            line = re.sub(pattern, stand_in, line)
        # A closed terminal must not stop the clean-up.
        with suppress(OSError):
            print("".join(char if char.isprintable() else ascii(char)[1:-1] for char in line), flush=True)

    def add(self, result: Result, step: str, where: str, detail: str = "") -> None:
        self.failures += result is Result.FAILED
        self.say(f"{result.value:8}{step:10}{where:8}{detail}".rstrip())
