"""Runs a program, and watches its time and memory."""

import contextlib
import os
import re
import select
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Callable, Sequence

PATIENCE = 900


class BenchError(Exception):
    """A run failed or left a wrong result, so there is no figure."""


class Process:
    """Gets no variable but those given, so that no proxy or setting of the user's applies."""

    def __init__(self, command: Sequence[str | Path], environment: dict[str, str] | None = None) -> None:
        self._output = tempfile.TemporaryFile()
        self._name = Path(command[0]).name
        self._began = time.monotonic()
        self._child = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=self._output, stderr=self._output,
                                       env={"PATH": os.environ["PATH"], "LANG": "C.UTF-8", **(environment or {})})
        self._exit = os.pidfd_open(self._child.pid)
        self.seconds = 0.0
        self.peak_mb = 0.0
        self.output = ""

    def __enter__(self) -> "Process":
        return self

    def __exit__(self, *exception: object) -> None:
        self._child.kill()
        self._child.wait()
        self._output.close()
        os.close(self._exit)

    def _has_ended(self, pause: float) -> bool:
        if time.monotonic() - self._began > PATIENCE:
            raise self._failure(f"still runs after {PATIENCE} s")
        return bool(select.select([self._exit], [], [], pause)[0])

    def _note_memory(self) -> None:
        """The count that wait4 gives would include the Python process that was forked."""
        with contextlib.suppress(OSError):
            if peak := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{self._child.pid}/status").read_text()):
                self.peak_mb = int(peak[1]) / 1024

    def cpu_seconds(self) -> float:
        """So far, in all its threads."""
        user, system = Path(f"/proc/{self._child.pid}/stat").read_text().rpartition(")")[2].split()[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def read_output(self) -> str:
        return os.pread(self._output.fileno(), 1 << 20, 0).decode(errors="replace")

    def _failure(self, what: str) -> BenchError:
        return BenchError(f"{self._name} {what}:\n{self.read_output()[-4000:]}")

    def wait_until(self, condition: Callable[[], object], pause: float = 0.025) -> float:
        """Gives the time at which the condition was seen to hold."""
        while not condition():
            if self._has_ended(pause):
                raise self._failure("ended early")
        return time.monotonic()

    def wait(self) -> "Process":
        self._note_memory()
        while not self._has_ended(0.02):
            self._note_memory()
        self.seconds = time.monotonic() - self._began
        if self._child.wait() != 0:
            raise self._failure(f"exited with {self._child.returncode}")
        self.output = self.read_output()
        return self

    def stop(self) -> None:
        self._note_memory()
        self._child.terminate()
        self.wait()


def run(command: Sequence[str | Path], environment: dict[str, str] | None = None) -> Process:
    with Process(command, environment) as process:
        return process.wait()
