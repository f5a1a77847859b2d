"""Runs the sfmirror binary in a clean environment."""

import ipaddress
import json
import os
import re
import signal
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

from .waiting import TIMEOUT, wait_until

REPOSITORY = Path(__file__).resolve().parents[3]
BINARY = Path(os.environ.get("SFMIRROR_BIN", REPOSITORY / "build" / "sfmirror")).resolve()
SANITIZER_REPORT = re.compile(r"(?:ERROR|WARNING|SUMMARY): \w+Sanitizer|: runtime error: ")
INHERITED = ("PATH", "ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS", "LSAN_OPTIONS", "LLVM_PROFILE_FILE",
             "GCOV_PREFIX", "GCOV_PREFIX_STRIP")

# Pub/Sub's default host is Salesforce's own, so even a run with no org is given a loopback one.
DEFAULT_SETTINGS = {"pubsub_url": "https://127.0.0.1:1", "settle": "100ms"}


def _require_loopback(url):
    host = urlsplit(url).hostname
    if host not in (None, "localhost"):
        is_loopback = re.fullmatch(r"[\d.]+|.*:.*", host) and ipaddress.ip_address(host).is_loopback
        assert is_loopback, f"tests talk to loopback only, not to {url}"


class Process:
    """One run. Its output goes to files, so it never blocks and can be read at any time."""

    def __init__(self, command, environment, directory, output_stem, stdin):
        self.command = command
        self._stdout = output_stem.with_suffix(".out")
        self._stderr = output_stem.with_suffix(".err")
        if isinstance(stdin, (str, bytes)):
            source = output_stem.with_suffix(".in")
            source.write_bytes(stdin.encode() if isinstance(stdin, str) else stdin)
        else:
            source = Path(os.devnull)
        with source.open("rb") as given, self._stdout.open("wb") as stdout, self._stderr.open("wb") as stderr:
            self._child = subprocess.Popen(command, env=environment, cwd=directory, stdout=stdout, stderr=stderr,
                                           stdin=subprocess.PIPE if stdin == subprocess.PIPE else given, bufsize=0)
        self.pid = self._child.pid
        self.stdin = self._child.stdin

    def __enter__(self):
        return self

    def __exit__(self, exception_type, *details):
        if exception_type:
            self.kill()
        elif self._child.returncode is None:
            self.stop()

    @property
    def stdout(self):
        return self._stdout.read_bytes().decode(errors="replace")

    @property
    def stderr(self):
        return self._stderr.read_bytes().decode(errors="replace")

    @property
    def returncode(self):
        return self._child.poll()

    @property
    def running(self):
        return self.returncode is None

    @property
    def peak_memory_mb(self):
        """The most memory that a process still running has held."""
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self.pid}/status").read_text())[1]) / 1024

    def json(self):
        return json.loads(self.stdout)

    def report(self):
        return f"$ {' '.join(self.command)}\n[status {self.returncode}]\n{self.stdout[-2000:]}{self.stderr[-8000:]}"

    def check_sanitizers(self):
        __tracebackhide__ = True
        assert not SANITIZER_REPORT.search(self.stderr), f"a sanitizer reported a fault:\n{self.stderr[-20000:]}"

    def wait(self, expect=0, timeout=3 * TIMEOUT):
        """Waits for the exit, and checks its status unless `expect` is None."""
        __tracebackhide__ = True
        try:
            self._child.wait(timeout)
        except subprocess.TimeoutExpired:
            self.kill()
            raise AssertionError(f"still running after {timeout} s:\n{self.report()}") from None
        self.check_sanitizers()
        assert expect is None or self.returncode == expect, f"expected status {expect}:\n{self.report()}"
        return self

    def wait_until(self, condition, timeout=TIMEOUT):
        __tracebackhide__ = True
        return wait_until(condition, timeout, process=self)

    def wait_for_log(self, pattern, timeout=TIMEOUT):
        __tracebackhide__ = True
        return self.wait_until(lambda: re.search(pattern, self.stderr), timeout)

    def stop(self, expect=0, how=signal.SIGTERM):
        __tracebackhide__ = True
        self._child.send_signal(how)
        return self.wait(expect, TIMEOUT)

    def kill(self):
        self._child.kill()
        self._child.wait()
        if self.stdin:
            self.stdin.close()

    def freeze(self):
        self._child.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._child.send_signal(signal.SIGCONT)


class Runner:
    """`settings` become SFMIRROR_* variables. Keyword arguments add to them for one run, and None unsets one."""

    def __init__(self, directory, **settings):
        self.directory = directory
        self.binary = BINARY
        self.settings = {**DEFAULT_SETTINGS, **settings}
        self.processes = []
        self._output = directory / ".output"
        self._output.mkdir(parents=True, exist_ok=True)

    def environment(self, **overrides):
        settings = {name: str(value) for name, value in {**self.settings, **overrides}.items() if value is not None}
        for name in ("url", "pubsub_url"):
            _require_loopback(settings.get(name, ""))
        return {**{name: os.environ[name] for name in INHERITED if name in os.environ},
                "HOME": str(self.directory), "TMPDIR": str(self.directory), "LANG": "C.UTF-8",
                **{f"SFMIRROR_{name.upper()}": value for name, value in settings.items()}}

    def start(self, *arguments, stdin=None, env=None, wrapper=(), **settings):
        """`stdin` is text, bytes or subprocess.PIPE. `wrapper` is a command to run it under, such as prlimit."""
        assert BINARY.exists(), f"{BINARY} does not exist: build it, or set SFMIRROR_BIN"
        command = [str(word) for word in (*wrapper, self.binary, *arguments)]
        process = Process(command, {**self.environment(**settings), **(env or {})}, self.directory,
                          self._output / str(len(self.processes)), stdin)
        self.processes.append(process)
        return process

    def run(self, *arguments, expect=0, timeout=3 * TIMEOUT, **options):
        __tracebackhide__ = True
        return self.start(*arguments, **options).wait(expect, timeout)

    def close(self):
        """Kills what still runs, and fails on any sanitizer report."""
        for process in self.processes:
            process.kill()
        for process in self.processes:
            process.check_sanitizers()
