"""A first publish beside deltalake's own writer, and what later publishes write."""

import os
import random
import shutil
from pathlib import Path
from statistics import median

from harness.postgres import program  # type: ignore[import]
from lake.tools import tool  # type: ignore[import]

from .databases import Database, Postgres
from .dataset import LOAD_TIME, Dataset
from .process import BenchError, Process, run
from .rig import Rig

MEMORY_LIMIT_MB = 100
CHANGES = 100


def _publish(rig: Rig, database: Database, lake: Path, *arguments: str) -> Process:
    return run([rig.built("sfmirror"), "publish", "--config", os.devnull, "--target", database.mirror, "--lake", lake,
                *arguments])


def _deltalake(*arguments: str | Path) -> Process:
    return run([tool("delta-rs") / "bin/python", "-I", Path(__file__).with_name("deltalake_baseline.py"), *arguments])


def _bytes_in(folder: Path, pattern: str = "*") -> int:
    return sum(path.stat().st_size for path in folder.rglob(pattern) if path.is_file())


def _first_publish(rig: Rig, database: Database, dataset: Dataset, lake: Path) -> None:
    theirs, ours = dataset.folder / "deltalake", lake / dataset.table
    publishes, floors = [], []
    for _ in range(rig.options.repeats):
        for folder in (lake, theirs):
            shutil.rmtree(folder, ignore_errors=True)
        database.settle()
        publishes.append(_publish(rig, database, lake))
        reader = program("psql") if isinstance(database, Postgres) else "sqlite3"
        floors.append(_deltalake("write", ours, theirs, reader, database.mirror))
    _deltalake("compare", ours, theirs)
    shutil.rmtree(theirs)

    seconds, floor = median(done.seconds for done in publishes), median(float(done.output) for done in floors)
    rig.report.add(f"First publish of {dataset.rows:,} rows", database.name, f"{seconds:.2f} s", "at most 1.0",
                   seconds <= floor, max(done.peak_mb for done in publishes),
                   f"`deltalake` {floor:.2f} s, {max(done.peak_mb for done in floors):.0f} MB", seconds / floor,
                   MEMORY_LIMIT_MB)


def _change_scattered_rows(database: Database, dataset: Dataset) -> None:
    places = set(random.Random(1).sample(range(dataset.rows), CHANGES))
    ids = ", ".join(f"'{record_id}'" for place, record_id in enumerate(dataset.ids()) if place in places)
    database.execute(f"UPDATE {dataset.table} SET name = 'Changed', _synced_at = '2100-01-01T00:00:00.000Z'"
                     f" WHERE id IN ({ids})")


def _later_publishes(rig: Rig, database: Database, dataset: Dataset, lake: Path) -> None:
    vectors = ("--lake-deletion-vectors", "true")
    shutil.rmtree(lake, ignore_errors=True)
    first = _publish(rig, database, lake, *vectors)
    rig.report.add(f"First publish of {dataset.rows:,} rows, with deletion vectors", database.name,
                   f"{first.seconds:.2f} s", "", True, first.peak_mb, memory_limit_mb=MEMORY_LIMIT_MB)
    table, before = _bytes_in(lake, "part-*"), _bytes_in(lake)

    idle = _publish(rig, database, lake, *vectors)
    rig.report.add(f"Publish of {dataset.rows:,} rows with nothing to do", database.name,
                   f"{idle.seconds:.2f} s, {_bytes_in(lake) - before} bytes", "no commit", _bytes_in(lake) == before,
                   idle.peak_mb, memory_limit_mb=MEMORY_LIMIT_MB)

    _change_scattered_rows(database, dataset)
    patch = _publish(rig, database, lake, *vectors)
    written = _bytes_in(lake) - before
    if written == 0:
        raise BenchError("the changes were not published")
    _publish(rig, database, lake, "--verify")
    rig.report.add(f"Publish of {CHANGES} scattered changes in {dataset.rows:,} rows", database.name,
                   f"{patch.seconds:.2f} s, {written:,} bytes, {written / table:.2%}", "under 1%",
                   written < table / 100, patch.peak_mb, f"the data files' {table:,} bytes",
                   memory_limit_mb=MEMORY_LIMIT_MB)


def _measure(rig: Rig, dataset: Dataset, beside_deltalake: bool) -> None:
    lake = dataset.folder / "lake"
    rig.org.set_clock(LOAD_TIME)
    for database in rig.databases:
        database.clear()
        with rig.sfmirror(database, [dataset], "backfill") as backfill:
            backfill.wait()
        if beside_deltalake:
            _first_publish(rig, database, dataset, lake)
        _later_publishes(rig, database, dataset, lake)


def lake(rig: Rig) -> None:
    _measure(rig, rig.small, beside_deltalake=True)


def large_lake(rig: Rig) -> None:
    """To show that memory does not grow with the table."""
    _measure(rig, rig.large, beside_deltalake=False)
