"""A small HTTP/1.1 server: keep-alive, optional TLS, one write a reply."""

import dataclasses
import gzip
import http.client
import json
import time
from typing import Optional
from urllib.parse import parse_qsl, unquote, unquote_plus

from .network import Listener
from .values import dumps

MAX_HEAD_BYTES = 16384


@dataclasses.dataclass
class Request:
    method: str
    target: str
    headers: dict = dataclasses.field(default_factory=dict)  # by lower-case name
    body: bytes = b""
    status: Optional[int] = None
    outer: Optional["Request"] = None                        # the composite call that carried this one

    @property
    def path(self):
        return unquote(self.target.partition("?")[0])

    @property
    def parameters(self):
        return dict(parse_qsl(self.target.partition("?")[2]))

    @property
    def accepts_gzip(self):
        return "gzip" in self.headers.get("accept-encoding", "")

    @property
    def has_json(self):
        return self.headers.get("content-type", "").startswith("application/json")

    @property
    def is_composite(self):
        """Its subrequests are logged, and struck by faults, on their own."""
        return self.method == "POST" and self.path.rstrip("/").endswith(("/composite", "/composite/batch"))

    @property
    def text(self):
        """What the patterns of faults and of the request log are matched against."""
        body = "" if self.is_composite else self.body.decode(errors="replace")
        return f"{self.method} {unquote_plus(self.target)} {body}".rstrip()

    def json(self):
        if not self.has_json:
            raise ApiError(415, "UNSUPPORTED_MEDIA_TYPE", "MediaType is not supported by this resource")
        try:
            return json.loads(self.body)
        except ValueError as error:
            raise ApiError(400, "JSON_PARSER_ERROR", str(error)) from None


@dataclasses.dataclass
class Response:
    status: int = 200
    body: bytes = b""
    headers: dict = dataclasses.field(default_factory=dict)  # a list gives the header once for each item
    cut_at: Optional[float] = None                           # the share of the body sent before the connection ends
    piece_size: Optional[int] = None
    piece_pause: float = 0

    def compress(self):
        self.body = gzip.compress(self.body, compresslevel=1)
        self.headers["Content-Encoding"] = "gzip"


def json_response(value, status=200, headers=None):
    return Response(status, dumps(value).encode(),
                    {"Content-Type": "application/json;charset=UTF-8", **(headers or {})})


def html_response(status, text=None):
    text = text or http.client.responses.get(status, "Error")
    return Response(status, f"<html>\n<body><h1>{status}</h1>\n<p>{text}</p></body>\n</html>\n".encode(),
                    {"Content-Type": "text/html;charset=iso-8859-1"})


class ApiError(Exception):
    def __init__(self, status, code, message):
        super().__init__(f"{code}: {message}")
        self.status = status
        self.code = code
        self.message = message

    def response(self):
        return json_response([{"message": self.message, "errorCode": self.code}], self.status,
                             {"WWW-Authenticate": "Token"} if self.status == 401 else None)


def not_found():
    return ApiError(404, "NOT_FOUND", "The requested resource does not exist")


class WebServer(Listener):
    """`handle(request)` returns a Response, or None to close the connection without one."""

    def __init__(self, handle, tls_context):
        self._handle = handle
        self._tls_context = tls_context
        super().__init__()

    def serve(self, connection):
        # TLS takes over the socket it is given, and the listener must still be able to cut this one.
        stream = connection.dup()
        if self._tls_context:
            stream = self._tls_context.wrap_socket(stream, server_side=True)
        with stream, stream.makefile("rb") as reader:
            while self._serve_one(stream, reader):
                pass

    def _serve_one(self, stream, reader):
        request_line = reader.readline(1 << 20)
        if not request_line.endswith(b" HTTP/1.1\r\n"):
            return False
        method, _, target = request_line.decode("latin-1").removesuffix(" HTTP/1.1\r\n").partition(" ")
        request = Request(method, target)
        head_size = len(request_line)
        while (line := reader.readline()).strip():
            name, _, value = line.decode("latin-1").partition(":")
            request.headers[name.lower()] = value.strip()
            head_size += len(line)
        if request.headers.get("expect") == "100-continue":
            stream.sendall(b"HTTP/1.1 100 Continue\r\n\r\n")
        request.body = reader.read(int(request.headers.get("content-length", 0)))

        if head_size > MAX_HEAD_BYTES:
            response = html_response(414 if len(request_line) > MAX_HEAD_BYTES else 431)
        elif " " in target:
            response = html_response(400)
        else:
            response = self._handle(request)
        if response is None:
            return False
        self._send(stream, response)
        return response.cut_at is None and request.headers.get("connection") != "close"

    def _send(self, stream, response):
        lines = [f"HTTP/1.1 {response.status} {http.client.responses.get(response.status, 'Error')}"]
        for name, values in {"Content-Length": len(response.body), **response.headers}.items():
            lines += [f"{name}: {value}" for value in (values if isinstance(values, list) else [values])]
        body = response.body if response.cut_at is None else response.body[:int(len(response.body) * response.cut_at)]
        data = ("\r\n".join(lines) + "\r\n\r\n").encode() + body
        if response.piece_size is None:
            stream.sendall(data)
            return
        for start in range(0, len(data), response.piece_size):
            stream.sendall(data[start:start + response.piece_size])
            time.sleep(response.piece_pause)
