"""An org of hundreds of objects: what its idle day costs, and how long Bulk jobs that are slow to start take.

These use the tests' whole simulated org, which answers any query, in this process."""

import json
import os
import time
from typing import Any, NamedTuple

from org import Org, whole_org  # type: ignore[import]

from .databases import Database
from .process import BenchError, Process
from .rig import Rig

OBJECTS, MORE_OBJECTS = 300, 1000
MOST_CALLS, MOST_ERROR, MEMORY_LIMIT_MB = 20_000, 0.1, 64
NOISE = 1.25  # of a single run's processor time

DAY, AUDIT_EVERY, POLL_EVERY = 86_400, 900, 300
SPEED = 10  # the intervals are this many times shorter than the defaults
POLLS = r"queryAll\?q=SELECT .* WHERE SystemModstamp >="

BULK_OBJECTS, JOB_START = 40, 5


class IdleDay(NamedTuple):
    calls: int
    projected: int
    cpu_seconds: float  # for the polls and audits
    peak_mb: float


def _sfmirror(rig: Rig, org: Any, database: Database, *arguments: str, **more: str) -> Process:
    settings = {**org.settings(), "target": database.mirror, "objects": "*", **more}
    return Process([rig.built("sfmirror"), *arguments, "--config", os.devnull],
                   {f"SFMIRROR_{name.upper()}": str(value) for name, value in settings.items()})


def _projection(rig: Rig, org: Any, database: Database) -> int:
    with _sfmirror(rig, org, database, "check", "--json") as check:
        return int(json.loads(check.wait().output.splitlines()[-1])["calls_per_day"])


def _calls_for_refreshes(org: Any, database: Database, follow: Process) -> int:
    """Moves the org's clock on a day, and counts all that follows but the polls and audits."""
    first = len(org.log)
    before = database.value("SELECT max(refreshed_at) FROM _sfmirror_object")
    org.advance_clock(DAY)
    follow.wait_until(lambda: database.value("SELECT min(refreshed_at) FROM _sfmirror_object") > before, 0.5)
    polls = {id(request.outer or request) for request in org.requests(POLLS)}
    return sum(1 for request in org.log[first:] if "/services/data/v" in request.text and not request.outer
               and id(request) not in polls and not request.text.endswith("/limits"))


def _idle_day(rig: Rig, database: Database, count: int) -> IdleDay:
    database.clear()
    with Org([]) as org:
        whole_org.populate(org, count)
        org.rest.allowance = 1_000_000_000
        projected = _projection(rig, org, database)
        with _sfmirror(rig, org, database, "follow", poll_every=f"{POLL_EVERY // SPEED}s",
                       audit_every=f"{AUDIT_EVERY // SPEED}s", audit_delay="1s") as follow:
            follow.wait_until(lambda: org.live_subscriptions, 0.5)
            follow.wait_until(lambda: database.value("SELECT state FROM _sfmirror_checkpoint") == "streaming", 0.5)
            time.sleep(1.5 * POLL_EVERY / SPEED)

            seconds = AUDIT_EVERY / SPEED
            calls, polls, cpu = org.rest.calls, len(org.requests(POLLS)), follow.cpu_seconds()
            time.sleep(seconds)
            calls, cpu = org.rest.calls - calls, follow.cpu_seconds() - cpu
            polls = len(org.requests(POLLS)) - polls
            if polls < 0.9 * count * seconds * SPEED / POLL_EVERY:
                raise BenchError(f"{count} objects got only {polls} polls, so their calls would be too few")

            times_a_day = DAY / SPEED / seconds
            calls = round(calls * times_a_day) + _calls_for_refreshes(org, database, follow)
            follow.stop()
            return IdleDay(calls, projected, cpu * times_a_day, follow.peak_mb)


def _report(rig: Rig, database: Database, count: int, day: IdleDay, target: str, met: bool) -> None:
    is_projected = abs(day.projected - day.calls) <= MOST_ERROR * day.calls
    rig.report.add(f"An idle day with {count:,} objects", database.name,
                   f"{day.calls:,} API calls, {day.cpu_seconds:.0f} s of CPU, {day.peak_mb:.0f} MB",
                   f"{target}; projected within {MOST_ERROR:.0%}", met and is_projected,
                   baseline=f"{day.projected:,} projected", ratio=day.calls / day.projected)


def idle_day(rig: Rig) -> None:
    share = MORE_OBJECTS / OBJECTS
    for database in rig.databases:
        day = _idle_day(rig, database, OBJECTS)
        _report(rig, database, OBJECTS, day, f"at most {MOST_CALLS:,} calls and {MEMORY_LIMIT_MB} MB",
                day.calls <= MOST_CALLS and day.peak_mb <= MEMORY_LIMIT_MB)
        larger = _idle_day(rig, database, MORE_OBJECTS)
        _report(rig, database, MORE_OBJECTS, larger, "no more than in proportion",
                larger.calls <= day.calls * share and larger.peak_mb <= day.peak_mb * share
                and larger.cpu_seconds <= day.cpu_seconds * share * NOISE)


def slow_jobs(rig: Rig) -> None:
    """The objects only count as large, so that the figure is of waiting and not of rows."""
    serial = BULK_OBJECTS * JOB_START
    for database in rig.databases:
        database.clear()
        with Org([whole_org.custom_object(number) for number in range(BULK_OBJECTS)]) as org:
            for name in list(org.objects):
                org.fill(name, 100)
            org.faults.reply(r"SELECT COUNT\(\)", 200, {"totalSize": 50_000, "done": True, "records": []}, times=None)
            org.bulk.startup_delay = JOB_START
            with _sfmirror(rig, org, database, "backfill") as backfill:
                backfill.wait()
            rows = database.value("SELECT sum(row_count) FROM _sfmirror_object")
            if (len(org.bulk.jobs), rows) != (BULK_OBJECTS, BULK_OBJECTS * 100):
                raise BenchError(f"{len(org.bulk.jobs)} Bulk jobs brought {rows} rows")
        rig.report.add(f"{BULK_OBJECTS} Bulk jobs that each take {JOB_START} s to start", database.name,
                       f"{backfill.seconds:.1f} s", "under 0.25", backfill.seconds < serial / 4, backfill.peak_mb,
                       f"{serial} s in turn", backfill.seconds / serial, MEMORY_LIMIT_MB)
