"""Faults and hooks. Each is a rule that wraps the serving of the requests whose text matches its pattern."""

import re
import threading

from .cometd import failure_reply
from .pubsub import PubSubError
from .web import ApiError, Response, html_response, json_response


class Rule:
    """Lets `skip` matching requests pass, then acts on `times` of them (None: until remove())."""

    def __init__(self, pattern, action, times=1, skip=0):
        self._pattern = re.compile(pattern, re.DOTALL)
        self._times = times
        self._skip = skip
        self.action = action
        self.hits = 0
        self.reached = threading.Event()
        self.released = threading.Event()

    def claims(self, request):
        if self.released.is_set() or self.hits == self._times or not self._pattern.search(request.text):
            return False
        self._skip -= 1
        if self._skip >= 0:
            return False
        self.hits += 1
        return True

    def wait(self, timeout=20):
        """Blocks until the rule has acted on a request, or is holding one."""
        assert self.reached.wait(timeout), f"no request matched {self._pattern.pattern!r} within {timeout} s"

    def remove(self):
        """Ends the rule, and lets go of the requests it holds."""
        self.released.set()

    release = remove


class Faults:
    """Every method takes `times` and `skip`, and returns its Rule."""

    def __init__(self):
        self._lock = threading.Lock()
        self._rules = []

    def add(self, pattern, action, **when):
        """`action(rule, request, serve)` returns the reply; serve() gives the one that would have been sent."""
        rule = Rule(pattern, action, **when)
        with self._lock:
            self._rules.append(rule)
        return rule

    def clear(self):
        with self._lock:
            for rule in self._rules:
                rule.remove()
            self._rules = []

    def apply(self, request, serve):
        with self._lock:
            rules = list(self._rules)

        def serve_from(first):
            for index, rule in enumerate(rules[first:], start=first):
                with self._lock:
                    is_claimed = rule.claims(request)
                if is_claimed:
                    try:
                        return rule.action(rule, request, lambda: serve_from(index + 1))
                    finally:
                        rule.reached.set()
            return serve()
        return serve_from(0)

    def _replace(self, pattern, make_reply, when):
        return self.add(pattern, lambda rule, request, serve: make_reply(request), **when)

    def _after_serving(self, pattern, change, when):
        def action(rule, request, serve):
            reply = serve()
            change(rule, reply)
            return reply
        return self.add(pattern, action, **when)

    def error(self, pattern, status=503, code="SERVER_UNAVAILABLE", message="Simulated failure", **when):
        return self._replace(pattern, lambda _: ApiError(status, code, message).response(), when)

    def metering_error(self, pattern, **when):
        """What an org sends when its transaction security policies are too slow."""
        return self.error(pattern, 400, "TXN_SECURITY_METERING_ERROR", (
            "We can't complete the action because enabled transaction security policies took too long to complete."),
            **when)

    def reply(self, pattern, status, body=b"", headers=None, **when):
        """`body` is bytes, or a value to send as JSON."""
        return self._replace(pattern, lambda _: (
            Response(status, body, dict(headers or {})) if isinstance(body, bytes)
            else json_response(body, status, headers)), when)

    def html(self, pattern, status=503, **when):
        return self._replace(pattern, lambda _: html_response(status), when)

    def redirect(self, pattern, location, status=302, **when):
        return self.reply(pattern, status, headers={"Location": location}, **when)

    def drop(self, pattern, **when):
        """Closes the connection without serving the request."""
        return self._replace(pattern, lambda _: None, when)

    def hang(self, pattern, seconds=None, **when):
        """Sends nothing for `seconds`, or until the rule is released, and then closes the connection."""
        def action(rule, request, serve):
            rule.reached.set()
            rule.released.wait(seconds)
        return self.add(pattern, action, **when)

    def cut(self, pattern, share=0.5, **when):
        """Ends the connection after that share of the body."""
        return self._after_serving(pattern, lambda rule, reply: setattr(reply, "cut_at", share), when)

    def trickle(self, pattern, size=1, pause=0, **when):
        """Writes the reply `size` bytes at a time."""
        def change(rule, reply):
            reply.piece_size, reply.piece_pause = size, pause
        return self._after_serving(pattern, change, when)

    def hold(self, pattern, seconds=None, **when):
        """Makes the reply at once, but sends it only after `seconds` or when the rule is released."""
        def change(rule, reply):
            rule.reached.set()
            rule.released.wait(seconds)
        return self._after_serving(pattern, change, when)

    def before(self, pattern, callback, **when):
        """Calls `callback()` before the reply is made."""
        def action(rule, request, serve):
            callback()
            return serve()
        return self.add(pattern, action, **when)

    def after(self, pattern, callback, **when):
        """Calls `callback()` when the reply is made and not yet sent."""
        return self._after_serving(pattern, lambda rule, reply: callback(), when)

    def grpc_error(self, method, code="service.unavailable", **when):
        """Fails calls of Subscribe, GetSchema or GetTopic with a code from pubsub.ERRORS."""
        def fail(request):
            raise PubSubError(code)
        return self._replace(f"^GRPC {method}", fail, when)

    def bayeux_error(self, meta, name, **when):
        """Fails a "handshake", "subscribe" or "connect" with an error named in cometd.ERRORS."""
        return self._replace(rf"^POST /cometd/.*meta\\?/{meta}", lambda request: failure_reply(request, name), when)
