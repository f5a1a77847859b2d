"""Writes to the org: by REST, and by the SOAP partner API for the calls that REST lacks.

A refusal is told by its code alone, because the message of a validation or duplicate rule may quote a record."""

import json
import re
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import urlencode
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from .failure import Failure
from .login import log_in
from .settings import Settings
from .web import Reply, Web

Values = Mapping[str, str | int | float | None]

ENVELOPE = """<?xml version="1.0" encoding="UTF-8"?>
<s:Envelope xmlns:s="http://schemas.xmlsoap.org/soap/envelope/" xmlns="urn:partner.soap.sforce.com"
 xmlns:o="urn:sobject.partner.soap.sforce.com">
<s:Header><SessionHeader><sessionId>{token}</sessionId></SessionHeader>{headers}</s:Header>
<s:Body><{call}>{arguments}</{call}></s:Body></s:Envelope>"""

# The records share one name, which a duplicate rule would object to.
ALLOW_DUPLICATES = ("<DuplicateRuleHeader><allowSave>true</allowSave><includeRecordDetails>false</includeRecordDetails>"
                    "<runAsCurrentUser>false</runAsCurrentUser></DuplicateRuleHeader>")

HINTS = {
    "INSUFFICIENT_ACCESS_OR_READONLY": "the user needs Create, Edit and Delete on Account and Contact",
    "CANNOT_INSERT_UPDATE_ACTIVATE_ENTITY": "a trigger objected, or the user may not write Account and Contact",
    "FIELD_CUSTOM_VALIDATION_EXCEPTION": "a validation rule objected; use an org that has none",
    "REQUIRED_FIELD_MISSING": "the org requires a field of its own; use an org that does not"}


class Refusal(Failure):
    def __init__(self, status: int, code: object) -> None:
        self.code = code if isinstance(code, str) and re.fullmatch(r"[A-Za-z_]{1,80}", code) else "no code"
        hint = f": {HINTS[self.code]}" if self.code in HINTS else ""
        super().__init__(f"the org refused (HTTP {status}, {self.code}){hint}")


def _elements(name: str, texts: list[str]) -> str:
    return "".join(f"<{name}>{escape(text)}</{name}>" for text in texts)


class Org:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._web = Web(settings.get("ca_file"))
        self.session = log_in(self._web, settings)
        self.version = f"{float(settings.get('api_version', '').lstrip('vV') or self._newest_version()):.1f}"

    def create(self, object_name: str, values: Values) -> str:
        return str(self._rest("POST", f"sobjects/{object_name}", values)["id"])

    def update(self, object_name: str, record_id: str, values: Values) -> None:
        self._rest("PATCH", f"sobjects/{object_name}/{record_id}", values)

    def delete(self, object_name: str, record_id: str) -> None:
        self._rest("DELETE", f"sobjects/{object_name}/{record_id}")

    def query_all(self, soql: str) -> list[dict[str, Any]]:
        """The first page, which includes the recycle bin."""
        return list(self._rest("GET", "queryAll?" + urlencode({"q": soql}))["records"])

    def merge(self, object_name: str, winner: str, loser: str) -> None:
        master = _elements("o:type", [object_name]) + _elements("o:Id", [winner])
        losers = _elements("recordToMergeIds", [loser])
        self._soap("merge", f"<request><masterRecord>{master}</masterRecord>{losers}</request>", ALLOW_DUPLICATES)

    def undelete(self, record_id: str) -> None:
        self._soap("undelete", _elements("ids", [record_id]), ALLOW_DUPLICATES)

    def empty_recycle_bin(self, ids: list[str]) -> None:
        """Of these records only."""
        self._soap("emptyRecycleBin", _elements("ids", ids))

    def _newest_version(self) -> float:
        reply = self._web.send("GET", self.session.url + "/services/data", {})
        if reply.status != 200 or not reply.json():
            raise Refusal(reply.status, None)
        return max(float(entry["version"]) for entry in reply.json())

    def _with_session(self, send: Callable[[], Reply]) -> Reply:
        reply = send()
        if reply.status < 400 or b"INVALID_SESSION_ID" not in reply.body:
            return reply
        self.session = log_in(self._web, self._settings, renewing=True)
        return send()

    def _rest(self, method: str, path: str, values: Values | None = None) -> Any:
        reply = self._with_session(lambda: self._web.send(
            method, f"{self.session.url}/services/data/v{self.version}/{path}",
            {"Authorization": f"Bearer {self.session.token}", "Content-Type": "application/json",
             "Sforce-Duplicate-Rule-Header": "allowSave=true"},
            None if values is None else json.dumps(values).encode()))
        answer = reply.json()
        if reply.status != 204 and not (reply.status in (200, 201) and isinstance(answer, dict)):
            raise Refusal(reply.status, answer[0].get("errorCode") if answer and isinstance(answer, list) else None)
        return answer

    def _soap(self, call: str, arguments: str, headers: str = "") -> None:
        reply = self._with_session(lambda: self._web.send(
            "POST", f"{self.session.url}/services/Soap/u/{self.version}",
            {"Content-Type": "text/xml; charset=UTF-8", "SOAPAction": '""'},
            ENVELOPE.format(token=escape(self.session.token), headers=headers, call=call,
                            arguments=arguments).encode()))
        try:
            answer = ElementTree.fromstring(reply.body)
        except ElementTree.ParseError:
            raise Refusal(reply.status, None) from None
        if {success.text for success in answer.findall(".//{*}result/{*}success")} != {"true"}:
            code = answer.findtext(".//{*}statusCode") or answer.findtext(".//faultcode") or ""
            raise Refusal(reply.status, code.rpartition(":")[2])
