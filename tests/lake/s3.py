"""SeaweedFS as an S3 server that checks signatures, and a gateway in front of it that can misbehave."""

import hashlib
import hmac
import http.client
import itertools
import json
import re
import threading
import time
from contextlib import ExitStack, closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote

from org.ports import free_port

from .tools import Server, tool

KEY_ID, SECRET, REGION, BUCKET = "lake-test-key", "lake/test+secret", "eu-north-1", "warehouse"


def _signed_headers(method, host, path, query, body):
    moment = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    headers = {"host": host, "x-amz-content-sha256": hashlib.sha256(body).hexdigest(), "x-amz-date": moment}
    request = "\n".join([method, path, query, *(f"{name}:{value}" for name, value in headers.items()), "",
                         ";".join(headers), headers["x-amz-content-sha256"]])
    scope = f"{moment[:8]}/{REGION}/s3/aws4_request"
    key = f"AWS4{SECRET}".encode()
    signed = f"AWS4-HMAC-SHA256\n{moment}\n{scope}\n{hashlib.sha256(request.encode()).hexdigest()}"
    for part in (*scope.split("/"), signed):
        key = hmac.digest(key, part.encode(), "sha256")
    return {**headers, "authorization": f"AWS4-HMAC-SHA256 Credential={KEY_ID}/{scope}, "
                                        f"SignedHeaders={';'.join(headers)}, Signature={key.hex()}"}


class S3Server:
    """Has one bucket, BUCKET."""

    def __init__(self, folder):
        self._folder = folder
        self._stack = ExitStack()
        self._prefixes = itertools.count(1)

    def __enter__(self):
        services = [f"{name}.port{kind}" for name in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
        ports = [free_port() for _ in services]
        self.port, self.url = ports[0], f"http://127.0.0.1:{ports[0]}"
        (self._folder / "s3.json").write_text(json.dumps({"identities": [{
            "name": "test", "credentials": [{"accessKey": KEY_ID, "secretKey": SECRET}], "actions": ["Admin"]}]}))
        with ExitStack() as stack:
            server = stack.enter_context(Server([
                tool("seaweedfs") / "bin/weed", "server", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-dir=.", "-s3",
                "-s3.config=s3.json", "-s3.port.iceberg=0", "-master.telemetry=false", "-master.peers=none",
                "-master.volumeSizeLimitMB=256", "-volume.max=50", "-volume.minFreeSpace=0",
                "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock",
                *(f"-{service}={port}" for service, port in zip(services, ports))], self._folder))
            server.wait_until(lambda: self.request("PUT", "")[0] == 200)
            server.wait_until(lambda: self.request("PUT", "/ready", body=b"ready")[0] == 200)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *exception):
        self._stack.close()

    def environment(self, endpoint=None):
        return {"AWS_ACCESS_KEY_ID": KEY_ID, "AWS_SECRET_ACCESS_KEY": SECRET, "AWS_REGION": REGION,
                "AWS_ENDPOINT_URL": endpoint or self.url}

    def new_prefix(self):
        return f"lakes/{next(self._prefixes)}"

    def request(self, method, key, query="", body=b""):
        """`key` starts with a slash. Gives the status and the body."""
        path = quote(f"/{BUCKET}{key}")
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, f"{path}?{query}" if query else path, body,
                               _signed_headers(method, f"127.0.0.1:{self.port}", path, query, body))
            reply = connection.getresponse()
            return reply.status, reply.read()

    def keys(self, prefix):
        _, listing = self.request("GET", "", f"list-type=2&max-keys=10000&prefix={quote(prefix, safe='')}")
        return re.findall(r"<Key>(.*?)</Key>", listing.decode())


class _Forwarder(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def _answer(self):
        gateway = self.server.gateway
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name: value for name, value in self.headers.items() if name.lower() != "expect"}

        def forward():
            with closing(http.client.HTTPConnection("127.0.0.1", gateway.s3.port, timeout=60)) as connection:
                connection.request(self.command, self.path, body, headers)
                reply = connection.getresponse()
                return reply.status, reply.read()

        reply = gateway.handle(f"{self.command} {self.path}", headers, forward)
        if reply is None:
            self.close_connection = True
            return
        self.send_response(reply[0])
        self.send_header("Content-Length", str(len(reply[1])))
        self.end_headers()
        self.wfile.write(reply[1])

    do_GET = do_PUT = do_DELETE = _answer

    def log_message(self, *arguments):
        pass


class Gateway:
    """Passes requests on as they were signed. A rule's action gets the headers and a function that forwards the
    request, and gives a status and a body, or None to close the connection with no reply."""

    def __init__(self, s3, tls_context=None):
        self.s3, self.requests, self._rules = s3, [], []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Forwarder)
        self._server.gateway = self
        self._server.handle_error = lambda *arguments: None  # clients are killed on purpose
        if tls_context:
            self._server.socket = tls_context.wrap_socket(self._server.socket, server_side=True)
        self.url = f"http{'s' if tls_context else ''}://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._server.shutdown()
        self._server.server_close()

    def on(self, pattern, action, times=1):
        rule = {"pattern": pattern, "action": action, "left": times}
        self._rules.append(rule)
        return rule

    def handle(self, request, headers, forward):
        self.requests.append(request)
        for rule in self._rules:
            if rule["left"] > 0 and re.search(rule["pattern"], request):
                rule["left"] -= 1
                return rule["action"](headers, forward)
        return forward()


def lose_reply(headers, forward):
    forward()


def refuse(status, code):
    return lambda headers, forward: (status, f"<Error><Code>{code}</Code></Error>".encode())
