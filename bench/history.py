"""What history costs a backlog, and what it takes to find one record as of a date."""

import sqlite3
import time
from contextlib import closing
from datetime import timedelta
from statistics import median

from .changes import CHANGE_TIME
from .databases import Database, Postgres
from .process import BenchError
from .report import Rate
from .rig import Rig

LOOKUPS = 200
MEMORY_LIMIT_MB = 64  # history takes larger commits on SQLite


def _catch_up(rig: Rig, database: Database, count: int, *settings: str) -> Rate:
    """Any first versions are copied at the start, before the first delivery."""
    rig.prepare_stream(database)
    rig.org.release(count + 1)
    with rig.sfmirror(database, [rig.small], "follow", *settings) as follow:
        ended = follow.wait_until(lambda: database.events_applied() >= count)
        follow.stop()
    began, _ = rig.org.rewind()[0]
    return Rate(count / (ended - began), follow.peak_mb)


def backlog(rig: Rig) -> None:
    count = rig.options.events
    rig.org.encode(rig.small, count, 1)
    for database in rig.databases:
        without, kept = [], []
        for _ in range(rig.options.repeats):
            without.append(_catch_up(rig, database, count))
            kept.append(_catch_up(rig, database, count, "--history", rig.small.object))
            versions = database.value(f"SELECT count(*) FROM {rig.small.table}__versions WHERE _change = 'update'")
            if versions != count:
                raise BenchError(f"{database.name}: {count} transactions gave {versions} versions")
        ours, baseline = (Rate(median(run.per_second for run in runs), max(run.peak_mb for run in runs))
                          for runs in (kept, without))
        ratio = ours.per_second / baseline.per_second
        rig.report.add(f"Backlog of {count:,} with history", database.name, str(ours), "at least 0.5", ratio >= 0.5,
                       ours.peak_mb, f"without it {baseline}", ratio, MEMORY_LIMIT_MB)


def _add_earlier_versions(database: Database, table: str, each: int) -> None:
    """Gives each record so many versions, a day apart, that end before its first. They fill only a few columns."""
    def day(number: str) -> str:
        if isinstance(database, Postgres):
            return f"_valid_from - ({number}) * interval '1 day'"
        return f"strftime('%Y-%m-%dT%H:%M:%fZ', _valid_from, -({number}) || ' days')"

    sql = (f"WITH RECURSIVE back (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM back WHERE n < {each})"
           f" INSERT INTO {table} (id, isdeleted, _version, _valid_from, _valid_to, _change)"
           f" SELECT id, false, 1 - n, {day('n')}, {day('n - 1')}, 'update' FROM back CROSS JOIN {table}"
           " WHERE _version = 1")
    if isinstance(database, Postgres):
        database.value(f"{sql}; ANALYZE {table}; SELECT 1")
        return
    with closing(sqlite3.connect(database.mirror)) as connection, connection:
        connection.execute("PRAGMA cache_size = -500000")
        connection.execute(sql)


def _uses_the_key(database: Database, sql: str) -> bool:
    if isinstance(database, Postgres):
        plan = str(database.value(f"EXPLAIN (FORMAT JSON) {sql}"))
        return "Index" in plan and "Seq Scan" not in plan
    with closing(sqlite3.connect(database.mirror)) as connection:
        return "USING INDEX" in str(connection.execute(f"EXPLAIN QUERY PLAN {sql}").fetchall())


def _time_lookup(database: Database, sql: str) -> float:
    began = time.monotonic()
    if database.value(sql) != 1:
        raise BenchError(f"{database.name}: a record has no version at that time, or several")
    return time.monotonic() - began


def as_of(rig: Rig) -> None:
    table, rows = f"{rig.small.table}__versions", rig.small.rows
    moment = (CHANGE_TIME - timedelta(hours=1)).strftime("%Y-%m-%dT%H:%M:%S.000Z")
    rig.org.encode(rig.small, 1, 1)
    for database in rig.databases:
        _catch_up(rig, database, 1, "--history", rig.small.object)
        _add_earlier_versions(database, table, max(1, rig.options.versions // rows - 1))
        ids = [database.value(f"SELECT id FROM {rig.small.table} ORDER BY id LIMIT 1 OFFSET {n * rows // LOOKUPS}")
               for n in range(LOOKUPS)]
        lookups = [f"SELECT count(_change) FROM {table} WHERE id = '{record_id}' AND _valid_from <= '{moment}'"
                   f" AND (_valid_to IS NULL OR '{moment}' < _valid_to) AND NOT isdeleted" for record_id in ids]
        seconds = median(_time_lookup(database, sql) for sql in lookups)
        rig.report.add(f"One record as of a date, among {database.value(f'SELECT count(*) FROM {table}'):,} versions",
                       database.name, f"{1000 * seconds:.2f} ms", "an index lookup",
                       _uses_the_key(database, lookups[0]))
