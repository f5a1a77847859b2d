"""An org whose exports and events were encoded beforehand, so that a benchmark does not time the org."""

import re
import time
from pathlib import Path
from typing import NamedTuple

from . import certificates
from . import pubsub_messages as messages
from .bulk import Bulk
from .network import LOOPBACK
from .pubsub import PubSub
from .rest import Rest
from .server import Org
from .web import Response, json_response


class CannedExport(NamedTuple):
    """`pages` are files of CSV, gzipped if named *.gz, each with the header and `org.bulk.page_size` rows."""
    fields: list
    rows: range
    pages: list
    page_size: int

    def page(self, start, end, compressed):
        path = Path(self.pages[start // self.page_size])
        encoding = {"Content-Encoding": "gzip"} if path.suffix == ".gz" else {}
        assert start % self.page_size == 0 and (compressed or not encoding), "canned pages are served as they are"
        return Response(200, path.read_bytes(), {"Content-Type": "text/csv", **encoding})


class CannedBulk(Bulk):
    def _export(self, text, *options):
        query = self._parse(text)
        asked = {field.name for field in query.fields}
        return next(export for export in self._org.exports[query.sobject.name] if set(export.fields) == asked)


class _Encoded(bytes):
    def SerializeToString(self):
        return bytes(self)


class CannedPubSub(PubSub):
    """`events` are FetchResponses of one event each, which add up when joined. The nth has position n + 1."""

    def __init__(self, org, identity):
        super().__init__(org, identity)
        self.events = []
        self.released = 0
        self.deliveries = []  # (time.monotonic(), position) of each reply with events

    def release(self, count):
        """Makes the first `count` events available."""
        with self._bus.changed:
            self.released = count
            self._bus.changed.notify_all()

    def _start_position(self, request):
        return int.from_bytes(request.replay_id[:8], "big")

    def _next_reply(self, subscription):
        with self._bus.changed:
            if subscription.preset == "LATEST" and not subscription.replay_id:
                subscription.replay_id = self._bus.replay_id(0)
                return [], 0, subscription.credit
            while subscription.is_open:
                self._check_health(subscription)
                start = subscription.position
                events = self.events[start:min(self.released, start + subscription.credit)]
                if events:
                    subscription.credit -= len(events)
                    subscription.position += len(events)
                    self.deliveries.append((time.monotonic(), subscription.position))
                    return events, subscription.position, subscription.credit
                self._bus.changed.wait()
        return None

    def _fetch_response(self, events, position, credit, rpc_id):
        rest = messages.FetchResponse(latest_replay_id=self._bus.replay_id(position), rpc_id=rpc_id,
                                      pending_num_requested=credit)
        return _Encoded(b"".join(events) + rest.SerializeToString())


class CannedOrg(Org):
    """Only COUNT() and Bulk see the rows of `exports`: a list of CannedExports for each object's name."""

    def __init__(self, objects):
        super().__init__(objects)
        self.exports = {}
        self.bulk = CannedBulk(self)
        self.rest = Rest(self)
        self.pubsub.stop()
        self.pubsub = CannedPubSub(self, certificates.server_identity("trusted"))
        self.pubsub_url = f"https://{LOOPBACK}:{self.pubsub.direct_port}"

    def _route(self, request):
        counted = re.fullmatch(r"SELECT COUNT\(\) FROM (\w+)", request.parameters.get("q", ""))
        if counted and counted[1] in self.exports:
            return json_response({"totalSize": len(self.exports[counted[1]][0].rows), "done": True, "records": []})
        return super()._route(request)
