"""Looks at a running sfmirror from outside: its log, its HTTP endpoints and its files."""

import http.client
from contextlib import closing, contextmanager
from pathlib import Path

from org.ports import free_port

from .runner import BINARY
from .waiting import TIMEOUT


def is_sanitized():
    """A sanitizer's own memory hides the program's."""
    program = BINARY.read_bytes()
    return b"__asan_init" in program or b"__tsan_init" in program


def assert_peak_memory(process, most_mb):
    __tracebackhide__ = True
    assert is_sanitized() or process.peak_memory_mb <= most_mb


@contextmanager
def logs(process, text):
    """The end of the block waits for `text` to be logged once more than it had been at the start."""
    before = process.stderr.count(text)
    yield
    process.wait_until(lambda: process.stderr.count(text) > before)


def files_holding(text, *folders):
    return [path for folder in folders for path in folder.rglob("*")
            if path.is_file() and text.encode() in path.read_bytes()]


def spools_of(process, folder):
    """The temporary files that a process has open, which have no names."""
    return [link for link in Path(f"/proc/{process.pid}/fd").iterdir() if link.resolve().parent == folder]


class Monitor:
    """A client of /healthz and /metrics. Give `port` as the metrics setting."""

    def __init__(self):
        self.port = free_port()

    def get(self, path):
        """The status and the body; (None, "") while nothing listens."""
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=TIMEOUT)) as connection:
            try:
                connection.request("GET", path)
            except ConnectionRefusedError:
                return None, ""
            reply = connection.getresponse()
            return reply.status, reply.read().decode()

    @property
    def health(self):
        return self.get("/healthz")[0]

    def __getitem__(self, series):
        """A value, by its name without the prefix and with its labels."""
        lines = (line.rpartition(" ") for line in self.get("/metrics")[1].splitlines() if line[:1] != "#")
        return float({name: value for name, _, value in lines}["sfmirror_" + series])
