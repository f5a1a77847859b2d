"""Backlogs of partial updates, timed from the first delivery to the last commit."""

import re
import shutil
from pathlib import Path
from statistics import median

from .databases import BASELINE, Database, Postgres
from .process import run
from .report import Rate
from .rig import Rig

ROUND_TRIP = 0.05
MAX_CREDIT = 100
DIY_PACKAGES = ("salesforce-pubsub-api-client", "pg", "underscore")  # avro-js uses the last without declaring it
DIY_SCRIPT = Path(__file__).with_name("diy.cjs")


def _summary(rates: list[Rate]) -> Rate:
    return Rate(median(rate.per_second for rate in rates), max(rate.peak_mb for rate in rates))


def _catch_up(rig: Rig, database: Database, count: int, round_trip: float = 0) -> tuple[Rate, Rate]:
    """sfmirror's rate, and the update floor's."""
    rig.prepare_stream(database)
    rig.org.release(count + 1)
    with rig.sfmirror(database, [rig.small], "follow", round_trip=round_trip) as follow:
        ended = follow.wait_until(lambda: database.events_applied() >= count)
        follow.stop()
    began, _ = rig.org.rewind()[0]
    database.settle()
    floor_seconds = rig.update_baseline(database, count)
    rig.check_stream(database)
    return Rate(count / (ended - began), follow.peak_mb), Rate(count / floor_seconds, 0)


def _repeat(rig: Rig, database: Database, count: int, round_trip: float = 0) -> tuple[Rate, Rate]:
    runs = [_catch_up(rig, database, count, round_trip) for _ in range(rig.options.repeats)]
    return _summary([ours for ours, _ in runs]), _summary([floor for _, floor in runs])


def backlog(rig: Rig) -> None:
    count = rig.options.events
    for transaction_size in (1, 200):
        rig.org.encode(rig.small, count, transaction_size)
        for database in rig.databases:
            ours, floor = _repeat(rig, database, count)
            rig.backlog_rates[database, transaction_size] = ours
            ratio, least = ours.per_second / floor.per_second, 0.95 if isinstance(database, Postgres) else 1.1
            rig.report.add(f"Backlog of {count:,}, transactions of {transaction_size}", database.name, str(ours),
                           f"at least {least}", ratio >= least, ours.peak_mb, f"floor {floor}", ratio)


def long_backlog(rig: Rig) -> None:
    """One run, to show that memory does not grow with the backlog."""
    count = 10 * rig.options.events
    rig.org.encode(rig.small, count, 200)
    for database in rig.databases:
        ours, floor = _catch_up(rig, database, count)
        rig.report.add(f"Backlog of {count:,}, one run", database.name, str(ours), "", True,
                       ours.peak_mb, f"floor {floor}", ours.per_second / floor.per_second)


def round_trip(rig: Rig) -> None:
    ceiling = MAX_CREDIT / ROUND_TRIP
    count = max(MAX_CREDIT, int(ceiling * rig.options.seconds))
    rig.org.encode(rig.small, count, 1)
    for database in rig.databases:
        ours, _ = _repeat(rig, database, count, ROUND_TRIP)
        ratio = ours.per_second / ceiling
        rig.report.add(f"Backlog over a {ROUND_TRIP * 1000:.0f} ms round trip", database.name, str(ours),
                       "at least 0.9", ratio >= 0.9, ours.peak_mb, f"limit {ceiling:,.0f} events/s", ratio)


def _find_node(rig: Rig) -> str | None:
    for node in (shutil.which(rig.options.node), shutil.which("node")):
        if node and int(re.findall(r"\d+", run([node, "--version"]).output)[0]) >= 22:
            return node
    return None


def _do_it_yourself(rig: Rig, database: Database, node: str, count: int) -> Rate:
    rig.prepare_stream(database)
    rig.org.release(count)
    settings = rig.org.settings()
    stack = run([node, DIY_SCRIPT, database.baseline, BASELINE, str(count), str(2 * rig.options.seconds)],
                {"NODE_PATH": str(rig.options.node_modules.resolve()), "ACCESS_TOKEN": rig.org.issue_token(),
                 "INSTANCE_URL": settings["url"], "PUBSUB_URL": settings["pubsub_url"]})
    began, _ = rig.org.rewind()[0]
    written, ended = map(float, re.findall(r"(\d+) events by ([\d.]+)", stack.output)[0])
    return Rate(written / (ended - began), stack.peak_mb)


def diy(rig: Rig) -> None:
    figure, node, count = "Against the do-it-yourself stack", _find_node(rig), rig.options.events
    if not node:
        return rig.report.skip(figure, "it needs Node 22; see docs/limits.md")
    if not all((rig.options.node_modules / package).exists() for package in DIY_PACKAGES):
        return rig.report.skip(figure, "it needs the npm packages; see docs/limits.md")

    rig.org.encode(rig.small, count, 1)
    for database in rig.databases:
        ours = rig.backlog_rates.get((database, 1)) or _repeat(rig, database, count)[0]
        theirs = _summary([_do_it_yourself(rig, database, node, count) for _ in range(rig.options.repeats)])
        ratio, least = ours.per_second / theirs.per_second, 12 if isinstance(database, Postgres) else 5
        rig.report.add(figure, database.name, str(ours), f"at least {least}, in half the memory",
                       ratio >= least and ours.peak_mb <= theirs.peak_mb / 2, ours.peak_mb,
                       f"{theirs}, {theirs.peak_mb:.0f} MB", ratio)
