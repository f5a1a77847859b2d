"""The time from an event's delivery until another connection sees it."""

import math
import time
from statistics import median
from typing import Callable

from .databases import Database
from .dataset import Dataset
from .process import Process
from .rig import Rig

PER_SECOND = 100
LONE_EVENTS = 3
LOOK_EVERY = 0.001
LONGEST_LOAD = 600


def _p99(latencies: list[float]) -> float:
    return sorted(latencies)[math.ceil(0.99 * len(latencies)) - 1]


def _watch(database: Database, follow: Process, is_enough: Callable[[int], bool]) -> list[float]:
    """When each event was first seen. The count commits with the rows."""
    seen_at: list[float] = []

    def look() -> bool:
        applied = database.events_applied()
        seen_at.extend([time.monotonic()] * (applied - len(seen_at)))
        return is_enough(applied)
    follow.wait_until(look, LOOK_EVERY)
    return seen_at


def _stream(rig: Rig, database: Database, datasets: list[Dataset], interval: float,
            is_enough: Callable[[int], bool]) -> tuple[float, float]:
    """The 99th percentile in milliseconds, and the peak memory."""
    rig.prepare_stream(database)
    with rig.sfmirror(database, datasets, "follow", "--settle", f"{rig.options.settle * 1000:.0f}ms") as follow:
        follow.wait_until(rig.org.subscribers)
        rig.org.pace(interval)
        seen_at = _watch(database, follow, is_enough)
        follow.stop()
    sent_at: list[float] = []
    for moment, count in rig.org.rewind():
        sent_at.extend([moment] * (count - len(sent_at)))
    rig.update_baseline(database, database.events_applied())
    rig.check_stream(database)
    return 1000 * _p99([seen - sent for seen, sent in zip(seen_at, sent_at)]), follow.peak_mb


def _measure(rig: Rig, figure: str, limit_ms: float, datasets: list[Dataset], interval: float,
             is_enough: Callable[[Database, int], bool]) -> None:
    for database in rig.databases:
        runs = [_stream(rig, database, datasets, interval, lambda applied: is_enough(database, applied))
                for _ in range(rig.options.repeats)]
        p99 = median(latency for latency, _ in runs)
        rig.report.add(figure, database.name, f"p99 {p99:,.0f} ms", f"within {limit_ms:,.0f} ms", p99 <= limit_ms,
                       max(peak_mb for _, peak_mb in runs))


def latency(rig: Rig) -> None:
    count, settle = math.ceil(PER_SECOND * rig.options.seconds), rig.options.settle
    rig.org.encode(rig.small, count + PER_SECOND * LONGEST_LOAD, 1)
    _measure(rig, f"Delivery to visible, {PER_SECOND} transactions a second", 50, [rig.small], 1 / PER_SECOND,
             lambda _, applied: applied >= count)
    _measure(rig, "Delivery to visible, a lone transaction", 1000 * settle + 25, [rig.small], 1.2 * settle,
             lambda _, applied: applied >= LONE_EVENTS)


def while_loading(rig: Rig) -> None:
    last_loading: dict[Database, int] = {}

    def load_is_over(database: Database, applied: int) -> bool:
        """Goes on for a while, to take in what follows a load."""
        if not database.value(f"SELECT count(*) FROM _sfmirror_object WHERE table_name = '{rig.large.table}' "
                              "AND state = 'live'"):
            last_loading[database] = applied
        return applied > last_loading.get(database, 0) + PER_SECOND * rig.options.settle

    rig.org.encode(rig.small, PER_SECOND * LONGEST_LOAD, 1)
    _measure(rig, f"Delivery to visible while {rig.large.rows:,} other rows load", 100, [rig.small, rig.large],
             1 / PER_SECOND, load_is_over)
