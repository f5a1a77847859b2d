"""Plain clients with which the org's own tests talk to it."""

import gzip
import http.client
import json
import queue
import ssl
from pathlib import Path
from urllib.parse import urlencode

import grpc
import pytest

from . import Org
from . import pubsub_messages as messages


class HttpClient:
    def __init__(self, org):
        self.connection = http.client.HTTPSConnection(
            "127.0.0.1", org.web.port, timeout=10, context=ssl.create_default_context(cafile=org.ca_file))
        self.headers = {"Authorization": "Bearer " + org.oauth.issue_token(), "Accept-Encoding": "gzip",
                        "Content-Type": "application/json"}
        self.response = None

    def call(self, path, body=None, method=None, **parameters):
        """Returns the decoded body, and keeps the reply in `response`. A relative path is one of the REST API."""
        path = path if path.startswith("/") else "/services/data/v66.0/" + path
        self.connection.request(method or ("GET" if body is None else "POST"),
                                path + ("?" + urlencode(parameters) if parameters else ""),
                                body if body is None or isinstance(body, str) else json.dumps(body), self.headers)
        self.response = self.connection.getresponse()
        content = self.response.read()
        if self.response.getheader("Content-Encoding") == "gzip":
            content = gzip.decompress(content)
        return json.loads(content) if "json" in self.response.getheader("Content-Type", "") else content.decode()


class GrpcClient:
    def __init__(self, org):
        self.channel = grpc.secure_channel(
            f"127.0.0.1:{org.pubsub.port}", grpc.ssl_channel_credentials(Path(org.ca_file).read_bytes()),
            options=[("grpc.enable_http_proxy", 0)])
        self.metadata = {"accesstoken": org.oauth.issue_token(), "instanceurl": org.url, "tenantid": org.id}
        self._queues = []

    def subscribe(self, topic_name="/data/ChangeEvents", replay_preset=messages.EARLIEST, num_requested=100, **more):
        self._queues.append(queue.SimpleQueue())
        self.request(topic_name=topic_name, replay_preset=replay_preset, num_requested=num_requested, **more)
        call = self.channel.stream_stream("/eventbus.v1.PubSub/Subscribe", messages.FetchRequest.SerializeToString,
                                          messages.FetchResponse.FromString)
        return call(iter(self._queues[-1].get, None), metadata=list(self.metadata.items()), timeout=10)

    def request(self, **fields):
        self._queues[-1].put(messages.FetchRequest(**fields))

    def schema(self, schema_id):
        call = self.channel.unary_unary("/eventbus.v1.PubSub/GetSchema", messages.SchemaRequest.SerializeToString,
                                        messages.SchemaInfo.FromString)
        return call(messages.SchemaRequest(schema_id=schema_id), metadata=list(self.metadata.items()), timeout=10)

    def close(self):
        for requests in self._queues:
            requests.put(None)
        self.channel.close()


@pytest.fixture
def org():
    with Org() as running:
        yield running


@pytest.fixture
def web(org):
    client = HttpClient(org)
    yield client
    client.connection.close()


@pytest.fixture
def pubsub(org):
    client = GrpcClient(org)
    yield client
    client.close()
