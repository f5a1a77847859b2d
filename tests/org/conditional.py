"""If-Modified-Since, for the object list and for describes."""

import dataclasses
import json
from email.utils import formatdate, parsedate_to_datetime

from .values import Raw
from .web import Response, json_response


@dataclasses.dataclass
class _Served:
    text: str
    modified: int
    last_asked: int


def _since(request):
    """HTTP has a date that does not parse ignored."""
    try:
        return parsedate_to_datetime(request.headers.get("if-modified-since", "")).timestamp()
    except ValueError:
        return None


class ConditionalReplies:
    """A document counts as modified when it first differs from the one last served, whatever made it differ."""

    def __init__(self, org):
        self._org = org
        self._served = {}

    def reply(self, request, key, document):
        text, now = json.dumps(document, ensure_ascii=False, separators=(",", ":")), int(self._org.time())
        served = self._served.setdefault(key, _Served(text, now, now))
        if served.text != text:
            # HTTP dates are whole seconds, and a test changes the org within one.
            served.text, served.modified = text, max(now, served.last_asked + 1, served.modified + 1)
        served.last_asked = now
        headers = {"Last-Modified": formatdate(served.modified, usegmt=True)}
        since = _since(request)
        if since is not None and served.modified <= since:
            return Response(304, headers=headers)
        return json_response(Raw(text), headers=headers)
