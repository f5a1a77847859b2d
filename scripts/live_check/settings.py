"""Reads the user's sfmirror settings, by sfmirror's own rules: a variable beats a key in the file."""

import codecs
import os
import re
from pathlib import Path

from .failure import Failure

SECRETS = ("client_secret", "access_token")
PATHS = ("jwt_key_file", "ca_file")

# Only what it takes to reach the org. No other setting is passed on, so the user's own mirror is out of reach.
WANTED = ("url", "client_id", "username", "jwt_audience", "token_command", "api_version", "channel", "pubsub_url",
          "api_reserve", "event_reserve", "settle", "stall_after", *SECRETS, *PATHS)

Settings = dict[str, str]


def _read_text(path: str) -> str:
    try:
        data = Path(path).expanduser().read_bytes()
        if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            return data.decode("utf-16")
        if 0 in data[:2]:
            return data.decode("utf-16-be" if data[0] == 0 else "utf-16-le")
        return data.decode("utf-8-sig")
    except OSError as error:
        raise Failure(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise Failure(f"{path} is neither UTF-8 nor UTF-16") from None


def _read_file(path: str) -> Settings:
    keys = {}
    for number, line in enumerate(re.split(r"\r\n|\r|\n", _read_text(path).replace("\xa0", " ")), 1):
        if line.strip()[:1] in ("", "#", ";", "["):
            continue
        pair = re.fullmatch(r"\s*([\w-]+)\s*[=:]\s*(.*?)\s*", line)
        if not pair:
            raise Failure(f"{path}:{number}: expected KEY = VALUE")
        is_quoted = re.fullmatch(r""""[^"]*"|'[^']*'""", pair[2])
        keys[pair[1].lower().replace("-", "_")] = pair[2][1:-1] if is_quoted else pair[2]
    return keys


def _find_file(given: str | None) -> str | None:
    usual = [path for path in ("sfmirror.ini", "/etc/sfmirror/sfmirror.ini") if os.path.exists(path)]
    return given or os.environ.get("SFMIRROR_CONFIG", "").strip() or (usual[0] if usual else None)


def _strongest(name: str, sources: list[Settings]) -> str | None:
    for source in sources:
        if source.get(name):
            return os.path.expanduser(source[name]) if name in PATHS else source[name]
        if name in SECRETS and source.get(name + "_file"):
            return _read_text(source[name + "_file"]).strip()
    return None


def load(config: str | None) -> Settings:
    path = _find_file(config)
    variables = {name.removeprefix("SFMIRROR_").lower(): value.strip()
                 for name, value in os.environ.items() if name.startswith("SFMIRROR_")}
    sources = [variables, _read_file(path) if path else {}]
    settings = {name: value for name in WANTED if (value := _strongest(name, sources))}
    if "url" not in settings and "token_command" not in settings:
        raise Failure("url is not set; run this where sfmirror finds its settings, or name them with --config")
    if not settings.keys() & {"client_secret", "jwt_key_file", "access_token", "token_command"}:
        raise Failure("set client_secret, jwt_key_file, access_token or token_command; a browser's login and sf_org "
                      "do not serve here")
    return settings


def environment(settings: Settings) -> dict[str, str]:
    """The variables that give sfmirror these settings and no others."""
    others = {name: value for name, value in os.environ.items() if not name.startswith("SFMIRROR_")}
    return others | {f"SFMIRROR_{name.upper()}": value for name, value in settings.items()} | {
        "SFMIRROR_CONFIG": os.devnull}
