"""The Pub/Sub API over gRPC. Clients reach it through a relay, which keeps the port and can break connections."""

import contextlib
import time
import uuid
from concurrent.futures import ThreadPoolExecutor

import grpc

from . import pubsub_messages as messages
from .network import LOOPBACK, Relay, spawn
from .web import Request

MAX_CREDIT = 100
MAX_REPLY_BYTES = 3_000_000
ERROR_PREFIX = "sfdc.platform.eventbus.grpc."
ERRORS = {
    "service.unavailable": ("UNAVAILABLE", "The service is unavailable."),
    "service.auth.error": ("UNAUTHENTICATED", "An authentication exception occurred. Provide valid authentication."),
    "service.auth.headers.invalid": ("UNAUTHENTICATED", "The authentication headers are missing or invalid."),
    "service.auth.refresh.invalid": ("UNAUTHENTICATED", "The auth refresh value is invalid."),
    "service.protection.triggered": ("RESOURCE_EXHAUSTED", "Too many connections or requests."),
    "service.protection.stream.limit.triggered": ("RESOURCE_EXHAUSTED", "Too many requests on one stream."),
    "service.tenant.license": ("PERMISSION_DENIED", "The org is not licensed for the Pub/Sub API."),
    "service.org.migrated": ("UNAVAILABLE", "The org has been migrated."),
    "concurrent.client.limit.exceeded": ("RESOURCE_EXHAUSTED", "Too many concurrent clients."),
    "topic.not.found": ("NOT_FOUND", "No such topic exists."),
    "topic.meta.permission": ("PERMISSION_DENIED", "The topic is not accessible."),
    "topic.api.unavailable": ("UNAVAILABLE", "Topic information is unavailable."),
    "topic.validation.empty": ("INVALID_ARGUMENT", "The topic name cannot be blank."),
    "schema.meta.permission": ("PERMISSION_DENIED", "The schema is not accessible."),
    "schema.api.unavailable": ("UNAVAILABLE", "Schema information is unavailable."),
    "schema.validation.failed": ("INVALID_ARGUMENT", "The schema ID cannot be blank."),
    "subscription.fetch.replayid.corrupted": ("INVALID_ARGUMENT", "The Replay ID validation failed."),
    "subscription.fetch.replayid.validation.failed": ("INVALID_ARGUMENT", "The Replay ID is missing or invalid."),
    "subscription.fetch.replay.repeated": ("INTERNAL", "A Replay ID was lower than the previous one."),
    "subscription.limit.exceeded": ("RESOURCE_EXHAUSTED", "You have exceeded the event delivery limit for your org."),
    "subscription.fetch.overflow": ("INVALID_ARGUMENT", "Too many events are requested and outstanding."),
    "subscription.fetch.requested.events.invalid": ("INVALID_ARGUMENT", "Request more than zero events."),
    "subscription.fetch.topic.mismatch": ("INVALID_ARGUMENT", "The topic differs from the first request's."),
    "subscription.fetch.request.invalid": ("INVALID_ARGUMENT", "The fetch request is invalid."),
    "subscription.topic.cannot.subscribe": ("PERMISSION_DENIED", "You may not subscribe to this topic."),
    "subscription.internal.error": ("INTERNAL", "An internal error occurred."),
}


class PubSubError(Exception):
    def __init__(self, code):
        super().__init__(code)
        self.code = code
        self.status, self.text = ERRORS[code]


def _stall(context, seconds):
    """Says nothing for `seconds()`, which a test may shorten meanwhile, or until the client leaves."""
    started_at = time.monotonic()
    while time.monotonic() - started_at < seconds() and context.is_active():
        time.sleep(0.02)


class Subscription:
    def __init__(self, first_request, token, position):
        self.topic = first_request.topic_name
        self.preset = ("LATEST", "EARLIEST", "CUSTOM")[first_request.replay_preset]
        self.replay_id = first_request.replay_id
        self.token = token
        self.position = position
        self.credit = 0
        self.error = None
        self.is_open = True

    def grant(self, request):
        if request.topic_name not in ("", self.topic):
            self.error = "subscription.fetch.topic.mismatch"
        elif request.auth_refresh:
            self.error = "service.auth.refresh.invalid"
        elif request.num_requested <= 0:
            self.error = "subscription.fetch.requested.events.invalid"
        elif self.credit + min(request.num_requested, MAX_CREDIT) > MAX_CREDIT:
            self.error = "subscription.fetch.overflow"
        else:
            self.credit += min(request.num_requested, MAX_CREDIT)


class PubSub:
    def __init__(self, org, identity):
        self._org = org
        self._bus = org.bus
        self._identity = identity
        self.reply_size = MAX_CREDIT
        self.keepalive_every = 0.25
        self.close_without_credit_after = 60
        self.refusal_delay = 0
        self.first_reply_delay = 0
        self.bad_replay_code = "subscription.fetch.replayid.corrupted"
        self.subscriptions = []
        self.most_live = 0
        self.keepalives = 0
        self.errors = []
        self._workers = ThreadPoolExecutor(max_workers=32)
        self._server, self.direct_port = self._start_server()
        self.relay = Relay(self.direct_port)
        self.port = self.relay.port

    @property
    def live(self):
        return sum(subscription.is_open for subscription in self.subscriptions)

    def end_streams(self, code=None):
        """Ends every subscription: with an error from ERRORS, or else with status OK."""
        with self._bus.changed:
            for subscription in self.subscriptions:
                if code:
                    subscription.error = code
                else:
                    subscription.is_open = False
            self._bus.changed.notify_all()

    def goaway(self):
        """Replaces the server, as a deployment does. The old one sends GOAWAY and then cancels its streams."""
        old_server = self._server
        self._server, self.direct_port = self._start_server()
        self.relay.target_port = self.direct_port
        old_server.stop(grace=0.05).wait()

    def stop(self):
        self.relay.stop()
        self.end_streams()
        self._server.stop(grace=None)
        self._workers.shutdown(wait=False)

    def _start_server(self):
        def serialize(message):
            return message.SerializeToString()
        service = grpc.method_handlers_generic_handler(messages.PACKAGE + ".PubSub", {
            "Subscribe": grpc.stream_stream_rpc_method_handler(
                self._subscribe, messages.FetchRequest.FromString, serialize),
            "GetSchema": grpc.unary_unary_rpc_method_handler(
                self._get_schema, messages.SchemaRequest.FromString, serialize),
            "GetTopic": grpc.unary_unary_rpc_method_handler(
                self._get_topic, messages.TopicRequest.FromString, serialize)})
        server = grpc.server(self._workers, [service], options=[("grpc.so_reuseport", 0)])
        if self._identity:
            credentials = grpc.ssl_server_credentials([(self._identity.key_pem, self._identity.certificate_pem)])
            port = server.add_secure_port(LOOPBACK + ":0", credentials)
        else:
            port = server.add_insecure_port(LOOPBACK + ":0")
        server.start()
        return server, port

    @contextlib.contextmanager
    def _call(self, context):
        """Gives the call's id, and turns a PubSubError into its status and trailers."""
        rpc_id = str(uuid.uuid4())
        try:
            yield rpc_id
        except PubSubError as error:
            _stall(context, lambda: self.refusal_delay)
            self.errors.append(error.code)
            context.set_trailing_metadata([("error-code", ERROR_PREFIX + error.code), ("rpc-id", rpc_id)])
            context.abort(grpc.StatusCode[error.status], f"{error.text} rpcId: {rpc_id}")

    def _serve(self, context, target, serve):
        """Logs the call, applies faults, checks the metadata, and returns serve(token)."""
        metadata = dict(context.invocation_metadata())

        def authenticate_and_serve():
            if not all(metadata.get(key) for key in ("accesstoken", "instanceurl", "tenantid")):
                raise PubSubError("service.auth.headers.invalid")
            if (not self._org.oauth.is_valid_for_streaming(metadata["accesstoken"])
                    or metadata["instanceurl"].rstrip("/") != self._org.url
                    or metadata["tenantid"] not in (self._org.id, self._org.id[:15])):
                raise PubSubError("service.auth.error")
            with self._org.lock:
                return serve(metadata["accesstoken"])
        reply = self._org.serve(Request("GRPC", target, metadata), authenticate_and_serve)
        if reply is None:
            raise PubSubError("service.unavailable")
        return reply

    def _check_topic(self, topic):
        if not topic:
            raise PubSubError("topic.validation.empty")
        if not self._bus.exists(topic) or self._bus.is_refused_as_unselected(topic):
            raise PubSubError("topic.not.found")

    def _get_schema(self, request, context):
        def serve(token):
            if request.schema_id not in self._org.schemas:
                raise PubSubError("schema.api.unavailable" if request.schema_id else "schema.validation.failed")
            return messages.SchemaInfo(schema_json=self._org.schemas[request.schema_id].json,
                                       schema_id=request.schema_id, rpc_id=rpc_id)
        with self._call(context) as rpc_id:
            return self._serve(context, "GetSchema " + request.schema_id, serve)

    def _get_topic(self, request, context):
        def serve(token):
            self._check_topic(request.topic_name)
            sobject = self._bus.object_of(request.topic_name)
            return messages.TopicInfo(
                topic_name=request.topic_name, tenant_guid=self._org.id, rpc_id=rpc_id,
                can_subscribe=self._bus.may_subscribe(request.topic_name),
                schema_id=self._org.event_schema(sobject.name).id if sobject else "")
        with self._call(context) as rpc_id:
            return self._serve(context, "GetTopic " + request.topic_name, serve)

    def _subscribe(self, requests, context):
        with self._call(context) as rpc_id:
            first = next(requests, None)
            if first is None:
                raise PubSubError("subscription.fetch.request.invalid")
            subscription = self._serve(context, "Subscribe " + first.topic_name,
                                       lambda token: self._open(first, token, context))
            try:
                spawn(self._read_credit, subscription, requests)
                _stall(context, lambda: self.first_reply_delay)
                while reply := self._next_reply(subscription):
                    yield self._fetch_response(*reply, rpc_id)
            finally:
                self._close(subscription)

    def _open(self, request, token, context):
        self._check_topic(request.topic_name)
        if not self._bus.may_subscribe(request.topic_name):
            raise PubSubError("subscription.topic.cannot.subscribe")
        subscription = Subscription(request, token, self._start_position(request))
        subscription.grant(request)
        subscription.is_open = context.add_callback(lambda: self._close(subscription))
        self.subscriptions.append(subscription)
        self.most_live = max(self.most_live, self.live)
        return subscription

    def _close(self, subscription):
        with self._bus.changed:
            subscription.is_open = False
            self._bus.changed.notify_all()

    def _start_position(self, request):
        if request.replay_preset == messages.LATEST:
            return self._bus.head
        if request.replay_preset == messages.EARLIEST:
            return 0
        if request.replay_preset != messages.CUSTOM:
            raise PubSubError("subscription.fetch.request.invalid")
        if not request.replay_id:
            raise PubSubError("subscription.fetch.replayid.validation.failed")
        position = self._bus.position_of(request.replay_id)
        if position is None:
            raise PubSubError(self.bad_replay_code)
        return position

    def _read_credit(self, subscription, requests):
        with contextlib.suppress(grpc.RpcError):
            for request in requests:
                with self._bus.changed:
                    subscription.grant(request)
                    self._bus.changed.notify_all()

    def _next_reply(self, subscription):
        """Waits for (events, position, credit left), with no events for a keepalive. None ends the stream."""
        quiet_since = time.monotonic()
        with self._bus.changed:
            while subscription.is_open:
                self._check_health(subscription)
                quiet_for = time.monotonic() - quiet_since
                events = self._take(subscription)
                if events:
                    return events, events[-1].position, subscription.credit
                if not subscription.credit:
                    if quiet_for >= self.close_without_credit_after:
                        return None
                elif quiet_for >= self.keepalive_every and not self._bus.has_waiting(subscription.topic,
                                                                                     subscription.position):
                    subscription.position = self._bus.skip_position()
                    self.keepalives += 1
                    return [], subscription.position, subscription.credit
                # The timeout lets a test change the intervals of a stream that is already waiting.
                self._bus.changed.wait(0.02)
        return None

    def _check_health(self, subscription):
        if subscription.error:
            raise PubSubError(subscription.error)
        if not self._org.oauth.is_valid(subscription.token):
            raise PubSubError("service.auth.error")
        if not self._bus.remaining:
            raise PubSubError("subscription.limit.exceeded")
        if self._bus.has_dropped_after(subscription.position):
            raise PubSubError(self.bad_replay_code)

    def _take(self, subscription):
        sizes = []

        def fits(event):
            sizes.append(len(event.avro_payload) + 128)
            return len(sizes) == 1 or sum(sizes) <= MAX_REPLY_BYTES
        events = self._bus.take(subscription.topic, subscription.position,
                                min(subscription.credit, self.reply_size), fits)
        if events:
            subscription.credit -= len(events)
            subscription.position = events[-1].progress
        return events

    def _fetch_response(self, events, position, credit, rpc_id):
        response = messages.FetchResponse(latest_replay_id=self._bus.replay_id(position), rpc_id=rpc_id,
                                          pending_num_requested=credit)
        for event in events:
            entry = response.events.add(replay_id=self._bus.replay_id(event.position))
            entry.event.id, entry.event.schema_id, entry.event.payload = event.uuid, event.schema.id, event.avro_payload
        return response
