"""Takes the mirrors through the check, the changes and the comparison. One that fails does not hold back the other."""

import time
from collections.abc import Callable
from functools import partial

from .changes import Changes, Expected
from .failure import Failure, StopRequest
from .mirror import POLL_SECONDS, Mirror
from .records import NAME_FIELDS
from .report import Report, Result

POKE_SECONDS = 5
FINDINGS = ("missing", "extra", "different")


class Trial:
    def __init__(self, mirrors: list[Mirror], report: Report, stop: StopRequest, timeout: float) -> None:
        self.mirrors = list(mirrors)  # those that are still in the trial
        self._report = report
        self._stop = stop
        self._timeout = timeout
        self._versions: dict[tuple[str, str], object] = {}

    def prepare(self) -> None:
        """Checks and loads. Nothing is written to the org."""
        self.mirrors = self._each("check", self._check)
        for mirror in self.mirrors:
            mirror.follow()
        self.mirrors = self._await("load", _unloaded)

    def play(self, changes: Changes) -> None:
        self._subscribe(changes)
        for step, change in changes.in_order():
            self._stop.check()
            if not self.mirrors:
                return
            try:
                expected = change()
            except Failure as failure:
                self._report.add(Result.FAILED, step, "org", str(failure))
                break
            self._await(step, partial(self._shortfall, expected))
            self._versions.update({(mirror.transport, each.record_id): each.version(mirror)
                                   for mirror in self.mirrors for each in expected})
        self._each("verify", _verify)
        self._each("status", self._status)

    def _each(self, step: str, test: Callable[[Mirror], str]) -> list[Mirror]:
        """Returns the mirrors that passed."""
        passed = []
        for mirror in self.mirrors:
            try:
                self._report.add(Result.OK, step, mirror.transport, test(mirror))
                passed.append(mirror)
            except Failure as failure:
                self._report.add(Result.FAILED, step, mirror.transport, str(failure))
        return passed

    def _await(self, step: str, shortfall: Callable[[Mirror], str | None]) -> list[Mirror]:
        """Watches the mirrors together until nothing falls short, and returns those that got there in time."""
        started = time.monotonic()
        took: dict[Mirror, float] = {}
        while True:
            self._stop.check()
            waited = time.monotonic() - started
            lacking = {mirror: shortfall(mirror) for mirror in self.mirrors if mirror not in took}
            took.update({mirror: waited for mirror, lack in lacking.items() if not lack})
            if waited >= self._timeout or all(mirror in took or mirror.has_exited for mirror in self.mirrors):
                break
            time.sleep(POLL_SECONDS)

        def verdict(mirror: Mirror) -> str:
            if mirror in took:
                return f"{took[mirror]:.1f} s"
            mirror.require_following()
            raise Failure(f"after {self._timeout:g} s, {lacking[mirror]}")
        return self._each(step, verdict)

    def _shortfall(self, expected: list[Expected], mirror: Mirror) -> str | None:
        lacks = (each.shortfall(mirror, self._versions.get((mirror.transport, each.record_id))) for each in expected)
        return "; ".join(filter(None, lacks)) or None

    def _subscribe(self, changes: Changes) -> None:
        """A subscription misses what came before it, and may say nothing of its start, so one change is repeated."""
        expected, poked_at = changes.poke(), time.monotonic()

        def unheard(mirror: Mirror) -> str | None:
            nonlocal poked_at
            if time.monotonic() - poked_at >= POKE_SECONDS:
                changes.poke()
                poked_at = time.monotonic()
            return expected.shortfall(mirror, None)
        self.mirrors = self._await("subscribe", unheard)

    def _check(self, mirror: Mirror) -> str:
        answer = mirror.ask("check")
        for check in answer["checks"]:
            if check["result"] in ("warning", "failed"):
                self._report.add(Result.NOTE, "check", mirror.transport,
                                 "; ".join(filter(None, (check["message"], check["fix"]))))
        if not answer["ok"]:
            raise Failure("sfmirror check found the problems above")
        return ""

    def _status(self, mirror: Mirror) -> str:
        mirror.require_following()
        status = mirror.ask("status")
        for warning in status["warnings"]:
            self._report.add(Result.NOTE, "status", mirror.transport, warning["code"])
        if status["problems"]:
            raise Failure(", ".join(problem["code"] for problem in status["problems"]))
        if exit_status := mirror.stop():
            raise Failure(f"asked to stop, sfmirror follow exited with status {exit_status}")
        return f"{status['events']} events in {status['transactions']} transactions, {status['splits']} split"


def _unloaded(mirror: Mirror) -> str | None:
    loaded = {row["object"] for row in mirror.rows("SELECT object FROM _sfmirror_object WHERE loaded_at IS NOT NULL")}
    waiting = sorted(set(NAME_FIELDS) - loaded)
    return f"not loaded: {', '.join(waiting)}" if waiting else None


def _verify(mirror: Mirror) -> str:
    answer = mirror.ask("verify")
    objects = answer["objects"]
    if answer["ok"]:
        return f"{sum(each['compared'] for each in objects)} rows compared"
    counts = [f"{each[finding]} {finding} in {each['object']}" for each in objects for finding in FINDINGS
              if each[finding]]
    fields = {f"{each['object']}.{name}" for each in objects for example in each["examples"]
              if example["finding"] == "different" for name in example["fields"]}
    raise Failure("; ".join([*counts, *sorted(fields), *(text for each in objects for text in each["problems"])]))
