"""The Streaming API: Bayeux over long polls."""

import re
import secrets
import time

from .web import Response, json_response

MAX_REQUEST_BYTES = 32768
OLDEST_VERSION = 37
COOKIES = ("BAYEUX_BROWSER", "sfdc-stream")
DENIED = "403::Handshake denied"

# By name: the `error`, the reconnect advice, and `ext.sfdc.failureReason`.
ERRORS = {
    "authentication": ("401::Authentication invalid", "none", None),
    "handshake_authentication": (DENIED, "none", "401::Authentication invalid"),
    "no_authentication": (DENIED, "none", "401::Request requires authentication"),
    "handshake_denied": (DENIED, "none", None),
    "unknown_client": ("403::Unknown client", "handshake", None),
    "unknown_client_no_advice": ("403::Unknown client", "none", None),
    "unknown_client_402": ("402::Unknown client", "handshake", None),
    "no_handshake": ("403::Client has not completed handshake", "handshake", None),
    "replay_id": ("400::The replayId {%s} you provided was invalid.  Please provide a valid ID, -2 to replay all "
                  "events, or -1 to replay only new events.", None, None),
    "daily_limit": ("403::Organization total events daily limit exceeded", "none", None),
    "concurrent_limit": (DENIED, "none", "403::Organization concurrent user limit exceeded"),
    "protection": (DENIED, "none", "403::To protect all customers from excessive use and Denial of Service attacks, "
                   "we limit the number of simultaneous connections per server."),
    "busy": ("401::Authentication invalid", "none", "503::Server is too busy. Please try your request again later."),
    "view_all": ("403::User not allowed to subscribe CDC without View All Data permissions", None, None),
    "restricted_channel": ("403::Restricted channel", None, None),
    "cannot_create_channel": ("403::Cannot create channel {%s}", None, None),
    "no_such_channel": ("400::The channel you requested to subscribe to doesn't exist {%s}", None, None),
    "invalid_channel": ("400::The channel specified is not valid", None, None),
    "no_channel": ("400::Channel name not specified", None, None),
    "no_leading_slash": ("400::Channel subscriptions must start with a leading '/'", None, None),
    "no_version": ("400::API version in the URI is mandatory. URI format: '/cometd/66.0'", "none", None),
    "unsupported_version": ("400::Unsupported API version. Only API versions '37.0' and later are supported.",
                            "none", None),
    "connection_type": ("400::Invalid connection type {%s}", "none", None),
    "no_cookie": ("400::Client has established a session, but no %s cookie present", "none", None),
    "user_mismatch": ("400::Authenticated user id does not match the session's user id", "none", None),
}


class BayeuxError(Exception):
    def __init__(self, name, detail=""):
        super().__init__(name)
        self.name = name
        self.detail = detail


def _reply(message, successful=True, **more):
    echoed = {key: message[key] for key in ("channel", "id", "clientId", "subscription") if key in message}
    return {**echoed, **more, "successful": successful}


def _failure(message, name, detail=""):
    error, reconnect, reason = ERRORS[name]
    reply = _reply(message, successful=False, error=error.replace("%s", str(detail)))
    if reconnect:
        reply["advice"] = {"reconnect": reconnect, "interval": 0}
    if reason:
        reply["ext"] = {"sfdc": {"failureReason": reason}}
    return reply


def _messages(request):
    body = request.json()
    return body if isinstance(body, list) else [body]


def failure_reply(request, name):
    return json_response([_failure(message, name) for message in _messages(request)])


class Session:
    def __init__(self, can_replay):
        self.can_replay = can_replay
        self.cookies = {name: secrets.token_hex(8) for name in COOKIES}
        self.positions = {}
        self.subscribed_at = None
        self.polls = 0
        self.is_polling = False
        self.is_open = True
        self.is_told_to_leave = False
        self.last_seen = time.monotonic()


class CometD:
    def __init__(self, org):
        self._org = org
        self._bus = org.bus
        self.hold = 0.25
        self.reply_size = 1000
        self.session_timeout = 40
        self.interval_ms = 0
        self.first_reply_delay = 0
        self.sessions = {}
        self.subscriptions = []
        self.most_live = 0
        self.empty_polls = 0
        self.errors = []

    def _is_alive(self, session):
        return session.is_open and (session.is_polling or time.monotonic() - session.last_seen < self.session_timeout)

    @property
    def live(self):
        return sum(self._is_alive(session) and bool(session.positions) for session in list(self.sessions.values()))

    def forget_clients(self):
        """Every client's next connect gets 403::Unknown client."""
        with self._bus.changed:
            for session in self.sessions.values():
                session.is_open = False
            self._bus.changed.notify_all()

    def disconnect_clients(self):
        """Sends every client /meta/disconnect."""
        with self._bus.changed:
            for session in self.sessions.values():
                session.is_told_to_leave = True
            self._bus.changed.notify_all()

    def handle(self, request):
        if request.method != "POST":
            return Response(405)
        if len(request.body) > MAX_REQUEST_BYTES:
            return Response(413, b"Maximum Request Size Exceeded")
        replies, headers = [], {}
        with self._bus.changed:
            for message in _messages(request):
                try:
                    replies += self._dispatch(request, message, headers)
                except BayeuxError as error:
                    self.errors.append(error.name)
                    replies.append(_failure(message, error.name, error.detail))
        return json_response(replies, headers=headers)

    def _dispatch(self, request, message, headers):
        version = re.fullmatch(r"/cometd/(\d+)\.0(/\w*)?", request.path)
        if not version:
            raise BayeuxError("no_version")
        if not OLDEST_VERSION <= int(version[1]) <= self._org.rest.newest_version:
            raise BayeuxError("unsupported_version")
        token = self._org.oauth.bearer_token(request)
        is_handshake = message.get("channel") == "/meta/handshake"
        if not token:
            raise BayeuxError("no_authentication")
        if not self._org.oauth.is_valid_for_streaming(token):
            raise BayeuxError("handshake_authentication" if is_handshake else "authentication")
        if is_handshake:
            return [self._handshake(message, headers)]
        session = self._session(request, message)
        if message.get("channel") == "/meta/connect":
            return self._connect(session, message, token)
        if message.get("channel") == "/meta/subscribe":
            self._subscribe(session, message)
        elif message.get("channel") == "/meta/unsubscribe":
            session.positions.pop(message.get("subscription"), None)
        elif message.get("channel") == "/meta/disconnect":
            session.is_open = False
            self._bus.changed.notify_all()
        else:
            raise BayeuxError("restricted_channel" if message.get("channel") else "no_channel")
        return [_reply(message)]

    def _handshake(self, message, headers):
        if "long-polling" not in message.get("supportedConnectionTypes", []):
            raise BayeuxError("connection_type", message.get("supportedConnectionTypes"))
        if "version" not in message:
            raise BayeuxError("handshake_denied")
        client_id = secrets.token_hex(12)
        session = self.sessions[client_id] = Session(can_replay=message.get("ext", {}).get("replay") is True)
        headers["Set-Cookie"] = [f"{name}={value}; Path=/" for name, value in session.cookies.items()]
        return _reply(message, clientId=client_id, version="1.0", minimumVersion="1.0",
                      supportedConnectionTypes=["long-polling"], ext={"replay": True, "payload.format": True})

    def _session(self, request, message):
        if "clientId" not in message:
            raise BayeuxError("no_handshake")
        session = self.sessions.get(message["clientId"])
        if session is None or not self._is_alive(session):
            raise BayeuxError("unknown_client")
        cookies = dict(cookie.strip().partition("=")[::2] for cookie in request.headers.get("cookie", "").split(";"))
        for name, value in session.cookies.items():
            if name not in cookies:
                raise BayeuxError("no_cookie", name)
            if cookies[name] != value:
                raise BayeuxError("unknown_client")
        session.last_seen = time.monotonic()
        return session

    def _subscribe(self, session, message):
        channel = message.get("subscription")
        if not channel:
            raise BayeuxError("no_channel")
        if not channel.startswith("/"):
            raise BayeuxError("no_leading_slash")
        if not self._bus.exists(channel):
            raise BayeuxError("no_such_channel", channel)
        if self._bus.is_refused_as_unselected(channel):
            raise BayeuxError("invalid_channel")
        if not self._bus.may_subscribe(channel):
            raise BayeuxError("view_all")
        if not self._bus.remaining:
            raise BayeuxError("daily_limit")
        replay = message.get("ext", {}).get("replay", {}).get(channel, -1) if session.can_replay else -1
        if not isinstance(replay, int) or not (replay in (-1, -2) or self._bus.is_valid(replay)):
            raise BayeuxError("replay_id", replay)
        session.positions[channel] = {-1: self._bus.head, -2: 0}.get(replay, replay)
        session.subscribed_at = time.monotonic()
        self.subscriptions.append((channel, replay))
        self.most_live = max(self.most_live, self.live)
        self._bus.changed.notify_all()

    def _connect(self, session, message, token):
        if message.get("connectionType") != "long-polling":
            raise BayeuxError("connection_type", message.get("connectionType"))
        session.polls += 1
        session.is_polling = True
        try:
            delivered = self._poll(session, token, wait=message.get("advice", {}).get("timeout") != 0)
        finally:
            session.is_polling = False
            session.last_seen = time.monotonic()
        advice = {"advice": {"reconnect": "retry", "interval": self.interval_ms, "timeout": 110_000}}
        return delivered + [_reply(message, **(advice if session.polls == 1 else {}))]

    def _poll(self, session, token, wait):
        """A poll outlasts `hold` while events are held back, because an empty one tells a client it has caught up."""
        started_at, poll_number = time.monotonic(), session.polls
        while session.polls == poll_number:
            if not session.is_open:
                raise BayeuxError("unknown_client")
            if not self._org.oauth.is_valid(token):
                raise BayeuxError("authentication")
            if any(map(self._bus.has_dropped_after, session.positions.values())):
                session.is_open = False
                raise BayeuxError("unknown_client")
            if session.is_told_to_leave:
                session.is_open = False
                return [{"channel": "/meta/disconnect", "successful": True}]
            if session.positions and not self._bus.remaining:
                session.is_open = False
                raise BayeuxError("daily_limit")
            is_starting = session.positions and time.monotonic() - session.subscribed_at < self.first_reply_delay
            for channel, position in () if is_starting else session.positions.items():
                if events := self._bus.take(channel, position, self.reply_size):
                    session.positions[channel] = events[-1].progress
                    return [event.bayeux(channel) for event in events]
            is_held = is_starting or any(self._bus.has_waiting(*entry) for entry in session.positions.items())
            if not wait or (time.monotonic() - started_at >= self.hold and not is_held):
                self.empty_polls += 1
                break
            self._bus.changed.wait(0.02)
        return []
