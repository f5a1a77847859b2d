"""A first load beside the database's own import, each timed from the program's start to its exit; and verify."""

from contextlib import closing
from statistics import median

from .databases import STOCK_POSTGRES_SETTINGS, Database, Postgres
from .dataset import LOAD_TIME, Dataset, Export
from .rig import Rig

TARGETS = {Export.EASY: {"PostgreSQL": 0.9, "SQLite": 0.75}, Export.ROUGH: {"PostgreSQL": 1.1, "SQLite": 0.75}}


def _measure(rig: Rig, database: Database, dataset: Dataset, figure: str) -> None:
    floors, loads = [], []
    rig.org.set_clock(LOAD_TIME)
    for _ in range(rig.options.repeats):
        database.clear()
        database.settle()
        floors.append(database.import_csv(dataset).seconds)
        database.settle()
        with rig.sfmirror(database, [dataset], "backfill") as backfill:
            loads.append(backfill.wait())
    database.check(dataset)

    seconds, floor = median(load.seconds for load in loads), median(floors)
    limit, command = TARGETS[dataset.export][database.name], "\\copy" if isinstance(database, Postgres) else ".import"
    times = {figure: seconds}
    if dataset.job_seconds:
        times[f"The same, less the {dataset.job_seconds} s that the org's job takes"] = seconds - dataset.job_seconds
    for name, taken in times.items():
        rig.report.add(name, database.name, f"{taken:.2f} s", f"at most {limit}", taken <= limit * floor,
                       max(load.peak_mb for load in loads), f"`{command}` {floor:.2f} s", taken / floor)


def _load_and_verify(rig: Rig, dataset: Dataset) -> None:
    for database in rig.databases:
        _measure(rig, database, dataset, f"Load of {dataset.rows:,} rows")
        with rig.sfmirror(database, [dataset], "verify") as verify:
            verify.wait()
        rig.report.add(f"`verify` of {dataset.rows:,} rows", database.name, f"{verify.seconds:.2f} s", "", True,
                       verify.peak_mb)


def load(rig: Rig) -> None:
    _load_and_verify(rig, rig.small)


def large_load(rig: Rig) -> None:
    _load_and_verify(rig, rig.large)


def rough_load(rig: Rig) -> None:
    """PostgreSQL is another server, with stock settings."""
    figure = f"Rough load of {rig.rough.rows:,} rows"
    for database in rig.databases:
        if isinstance(database, Postgres):
            with closing(Postgres(STOCK_POSTGRES_SETTINGS)) as stock:
                _measure(rig, stock, rig.rough, figure)
        else:
            _measure(rig, database, rig.rough, figure)
