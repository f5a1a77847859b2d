"""Loopback TCP: a listener, a relay that can misbehave, and a CONNECT proxy."""

import contextlib
import queue
import select
import socket
import ssl
import struct
import threading
import time

from . import certificates

LOOPBACK = "127.0.0.1"


def spawn(function, *arguments):
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def _shut_down(connection, how=socket.SHUT_RDWR):
    with contextlib.suppress(OSError):
        connection.shutdown(how)


def _connect(port):
    connection = socket.create_connection((LOOPBACK, port))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection


class Listener:
    """Calls serve(connection) in a thread for each connection. While `refusing`, closes each at once."""

    def __init__(self):
        self._socket = socket.create_server((LOOPBACK, 0), backlog=64)
        self.port = self._socket.getsockname()[1]
        self.refusing = False
        self.accepted = 0
        self._connections = set()
        self._acceptor = spawn(self._accept)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stop()

    def serve(self, connection):
        raise NotImplementedError

    def cut(self):
        """Ends every open connection."""
        for connection in list(self._connections):
            with contextlib.suppress(OSError):
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            _shut_down(connection)

    def stop(self):
        _shut_down(self._socket)
        self._acceptor.join()
        self._socket.close()
        self.cut()

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                connection, _ = self._socket.accept()
                self.accepted += 1
                self._connections.add(connection)
                spawn(self._run, connection)

    def _run(self, connection):
        try:
            with connection, contextlib.suppress(OSError):
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                if not self.refusing:
                    self.serve(connection)
        finally:
            self._connections.discard(connection)


class _Link:
    """One relayed connection."""

    def __init__(self, client, server):
        self.client = client
        self.server = server
        self.flowing = threading.Event()
        self.flowing.set()
        self.doomed = False

    def close(self):
        _shut_down(self.client)
        _shut_down(self.server)
        self.flowing.set()


class Relay(Listener):
    """Forwards to a loopback port. `delay` is the seconds added each way, on connections made afterwards."""

    def __init__(self, target_port, delay=0):
        self.target_port = target_port
        self.delay = delay
        self.replies_dropped = 0
        self._links = set()
        self._freeze_new = False
        self._marker = None
        self._markers_to_skip = 0
        super().__init__()

    def freeze(self, new_connections=False):
        """The open connections stay open and carry nothing, not even a close, until thaw()."""
        self._freeze_new = new_connections
        for link in list(self._links):
            link.flowing.clear()

    def thaw(self):
        self._freeze_new = False
        for link in list(self._links):
            link.flowing.set()

    def cut(self):
        super().cut()
        for link in list(self._links):
            link.close()

    def drop_reply_to(self, marker=b"COMMIT", skip=0):
        """Once: passes on the next request that holds `marker`, and ends the connection in place of the reply."""
        self._markers_to_skip = skip
        self._marker = marker

    def serve(self, connection):
        self.relay(connection, self.target_port)

    def relay(self, client, port, on_connected=None):
        with _connect(port) as server:
            link = _Link(client, server)
            if self._freeze_new:
                link.flowing.clear()
            self._links.add(link)
            try:
                if on_connected:
                    on_connected()
                replies = spawn(self._pump, link, server, client)
                self._pump(link, client, server)
                replies.join()
            finally:
                self._links.discard(link)

    def _pump(self, link, source, destination):
        """A delayed link reads ahead in another thread, so that delay does not limit its throughput."""
        delay = self.delay
        chunks = self._read(source)
        if delay:
            backlog = queue.SimpleQueue()
            spawn(self._read_ahead, chunks, backlog)
            chunks = iter(backlog.get, None)
        with contextlib.suppress(OSError):
            for received_at, data in chunks:
                if delay:
                    time.sleep(max(0, received_at + delay - time.monotonic()))
                link.flowing.wait()
                if source is link.client:
                    self._watch_for_marker(link, data)
                elif link.doomed:
                    self.replies_dropped += 1
                    break
                destination.sendall(data)
        link.flowing.wait()
        link.close()

    def _read(self, source):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 18):
                yield time.monotonic(), data

    def _read_ahead(self, chunks, backlog):
        for chunk in chunks:
            backlog.put(chunk)
        backlog.put(None)

    def _watch_for_marker(self, link, data):
        marker = self._marker
        if marker and marker in data:
            self._markers_to_skip -= 1
            if self._markers_to_skip < 0:
                self._marker = None
                link.doomed = True


def _bridge(secure, plain):
    """Copies both ways in one thread, since a TLS connection cannot be used by two at once."""
    while True:
        readable = [secure] if secure.pending() else select.select([secure, plain], [], [])[0]
        for source in readable:
            secure.setblocking(False)
            try:
                data = source.recv(1 << 16)
            except ssl.SSLWantReadError:
                continue
            if not data:
                return
            secure.setblocking(True)
            (plain if source is secure else secure).sendall(data)


class ConnectProxy(Relay):
    """An HTTP proxy that tunnels to loopback ports only. `authorization` is a Proxy-Authorization to demand.

    With `tls` ("trusted", "wrong_host" or "untrusted") it is itself reached by https.
    """

    def __init__(self, authorization=None, tls=None):
        self.authorization = authorization
        self._tls_context = tls and certificates.server_identity(tls).context
        self.tunnels = []
        super().__init__(target_port=None)
        self.url = f"{'https' if tls else 'http'}://{LOOPBACK}:{self.port}"

    def carried(self, port):
        return any(tunnel.endswith(f":{port}") for tunnel in self.tunnels)

    def serve(self, connection):
        if not self._tls_context:
            self._tunnel(connection)
            return
        with self._tls_context.wrap_socket(connection.dup(), server_side=True) as secure:
            near, far = socket.socketpair()
            spawn(self._tunnel_and_close, far)
            with near:
                _bridge(secure, near)

    def _tunnel_and_close(self, connection):
        with connection, contextlib.suppress(OSError):
            self._tunnel(connection)

    def _tunnel(self, connection):
        head = b""
        while not head.endswith(b"\r\n\r\n"):
            byte = connection.recv(1)
            if not byte:
                return
            head += byte
        request_line, *header_lines = head.decode("latin-1").split("\r\n")
        method, authority, _ = request_line.split(" ")
        headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in header_lines)}
        host, _, port = authority.rpartition(":")
        if self.authorization and headers.get("proxy-authorization") != self.authorization:
            connection.sendall(b"HTTP/1.1 407 Proxy Authentication Required\r\n"
                               b'Proxy-Authenticate: Basic realm="proxy"\r\nContent-Length: 0\r\n\r\n')
        elif method != "CONNECT" or host not in (LOOPBACK, "localhost"):
            connection.sendall(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
        else:
            self.tunnels.append(authority)
            self.relay(connection, int(port), lambda: connection.sendall(b"HTTP/1.1 200 OK\r\n\r\n"))
