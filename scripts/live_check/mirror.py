"""A throwaway SQLite mirror, kept by the real sfmirror over one transport."""

import json
import sqlite3
import subprocess
import tempfile
from contextlib import closing, suppress
from pathlib import Path
from typing import IO, Any

from .failure import Failure, StopRequest
from .records import NAME_FIELDS
from .settings import Settings, environment

POLL_SECONDS = 0.1
STOP_SECONDS = 30

# So that a follow ends by itself if this script is killed outright.
ABANDONED_AFTER = "30m"


class Mirror:
    def __init__(self, binary: Path, settings: Settings, transport: str, folder: Path, stop: StopRequest) -> None:
        self.transport = transport
        self._binary = binary
        self._stop = stop
        self._path = folder / f"{transport}.db"
        self._log = folder / f"{transport}.log"
        self._follow: subprocess.Popen[bytes] | None = None
        self._environment = environment({**settings, "target": str(self._path), "transport": transport,
                                         "objects": ",".join(sorted(NAME_FIELDS)), "log_format": "json"})

    def _start(self, arguments: list[str], output: IO[bytes] | int) -> subprocess.Popen[bytes]:
        """In a session of its own, so that Ctrl-C reaches only this script."""
        with self._log.open("ab") as log:
            return subprocess.Popen([str(self._binary), *arguments], env=self._environment, stdin=subprocess.DEVNULL,
                                    stdout=output, stderr=log, start_new_session=True)

    def ask(self, command: str) -> Any:
        """The JSON that check, status or verify prints."""
        with tempfile.TemporaryFile() as output:
            process = self._start([command, "--json"], output)
            try:
                while process.returncode is None:
                    self._stop.check()
                    with suppress(subprocess.TimeoutExpired):
                        process.wait(POLL_SECONDS)
            finally:
                _end(process)
            output.seek(0)
            try:
                return json.load(output)
            except ValueError:
                raise Failure(f"sfmirror {command} exited with status {process.returncode}") from None

    def follow(self) -> None:
        self._follow = self._start(["follow", "--until-idle", ABANDONED_AFTER], subprocess.DEVNULL)

    @property
    def has_exited(self) -> bool:
        return self._follow is not None and self._follow.poll() is not None

    def require_following(self) -> None:
        if self.has_exited:
            raise Failure(f"sfmirror follow exited with status {self.stop()}")

    def stop(self) -> int | None:
        """Ends the follow, if there was one, and returns its exit status."""
        return _end(self._follow) if self._follow else None

    def rows(self, sql: str, *parameters: str) -> list[dict[str, Any]]:
        """No rows while the file or the table is yet to be made."""
        try:
            with closing(sqlite3.connect(self._path.as_uri() + "?mode=ro", uri=True)) as database:
                database.row_factory = sqlite3.Row
                return [dict(row) for row in database.execute(sql, parameters)]
        except sqlite3.OperationalError:
            return []

    def complaints(self) -> list[str]:
        """The log's warnings and errors, each once."""
        found = []
        for line in self._log.read_text(errors="replace").splitlines() if self._log.exists() else []:
            with suppress(ValueError, KeyError, TypeError):
                entry = json.loads(line)
                if entry["level"] in ("warn", "error"):
                    found.append("; ".join(filter(None, (entry["message"], entry.get("hint")))))
        return list(dict.fromkeys(found))


def _end(process: subprocess.Popen[bytes]) -> int:
    process.terminate()
    try:
        return process.wait(STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        return process.wait()
