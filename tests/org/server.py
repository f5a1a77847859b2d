"""The whole org: its state, and the servers in front of it."""

import re
import traceback
from email.utils import formatdate

from . import certificates
from .browser_login import AUTHORIZE_PATH, BrowserLogin
from .bulk import Bulk
from .cometd import CometD
from .faults import Faults
from .ids import make_id
from .network import LOOPBACK
from .oauth import OAuth
from .pubsub import PubSub, PubSubError
from .refusals import Refusals
from .rest import Rest
from .state import OrgState
from .tooling import Tooling
from .web import ApiError, WebServer, html_response
from .writes import Writes

MIN_COMPRESSED_BYTES = 1024


class Org(OrgState):
    """Listens from construction until stop(). `tls` is "trusted", "wrong_host", "untrusted", or None for none."""

    def __init__(self, objects=None, tls="trusted", pubsub_tls="trusted"):
        super().__init__(objects)
        self.log = []
        self.crashes = []
        self.ca_file = certificates.ca_file()
        self.faults = Faults()
        self.refusals = Refusals()
        self.oauth = OAuth(self)
        self.browser = BrowserLogin(self)
        self.tooling = Tooling(self)
        self.bulk = Bulk(self)
        self.writes = Writes(self)
        self.rest = Rest(self)
        self.cometd = CometD(self)
        self.pubsub = PubSub(self, pubsub_tls and certificates.server_identity(pubsub_tls))
        self.web = WebServer(self._handle, tls and certificates.server_identity(tls).context)
        self.url = f"{'https' if tls else 'http'}://{LOOPBACK}:{self.web.port}"
        self.pubsub_url = f"{'https' if pubsub_tls else 'http'}://{LOOPBACK}:{self.pubsub.port}"

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stop()

    def stop(self):
        """Raises if the org's own code, or a test's callback, failed while serving a request."""
        self.web.stop()
        self.faults.clear()
        self.cometd.forget_clients()
        self.pubsub.stop()
        assert not self.crashes, "the simulated org failed:\n" + "\n".join(self.crashes)

    def settings(self):
        """The settings that point sfmirror at this org."""
        return {"url": self.url, "pubsub_url": self.pubsub_url, "ca_file": self.ca_file,
                "client_id": self.oauth.client_id, "client_secret": self.oauth.client_secret}

    def requests(self, pattern=""):
        """The logged HTTP requests and gRPC calls whose text matches."""
        return [request for request in list(self.log) if re.search(pattern, request.text, re.DOTALL)]

    @property
    def live_subscriptions(self):
        return self.pubsub.live + self.cometd.live

    def drop_connections(self):
        """Breaks every connection, and with them the subscriptions of both transports."""
        self.pubsub.relay.cut()
        self.web.cut()
        self.pubsub.end_streams()
        self.cometd.forget_clients()

    def refresh_sandbox(self):
        """Becomes another org at the same URL, with the same rows. Returns the new id."""
        with self.lock:
            self.id = make_id("00D", self.next_commit_number() % 62 ** 8)
            self.oauth.revoke()
            self.browser.revoke_all()
            self.bus.expire()
            self.bulk.expire_jobs()
            self.rest.expire_cursors()
            return self.id

    def serve(self, request, serve):
        """Logs a request of either protocol, and serves it through the scripted faults."""
        self.log.append(request)
        try:
            return self.faults.apply(request, serve)
        except (ApiError, PubSubError):
            raise
        except Exception:
            self.crashes.append(f"{request.text[:200]}\n{traceback.format_exc()}")
            return None

    def _handle(self, request):
        try:
            response = self.serve(request, lambda: self._route(request))
        except ApiError as error:
            response = error.response()
        if response is None:
            return None
        request.status = response.status
        response.headers.setdefault("Date", formatdate(self.time(), usegmt=True))
        is_json = response.headers.get("Content-Type", "").startswith("application/json")
        if is_json and request.accepts_gzip and len(response.body) >= MIN_COMPRESSED_BYTES:
            response.compress()
        return response

    def _route(self, request):
        if request.path == "/services/oauth2/token":
            return self.oauth.token(request)
        if request.path == AUTHORIZE_PATH:
            return self.browser.authorize(request)
        if request.path == "/services/oauth2/revoke":
            return self.browser.revoke(request)
        if request.path == "/services/oauth2/userinfo" or request.path == f"/id/{self.id}/{self.user_id}":
            return self.oauth.userinfo(request)
        if request.path.startswith("/services/data"):
            return self.rest.handle(request)
        if request.path.startswith("/services/Soap/"):
            return self.writes.soap(request)
        if request.path.startswith("/cometd"):
            return self.cometd.handle(request)
        return html_response(404)
