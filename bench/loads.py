"""A first load beside the database's own import, each timed from the program's start to its exit; and verify."""

from statistics import median

from .databases import Database, Postgres
from .dataset import LOAD_TIME, Dataset
from .report import MEMORY_LIMIT_MB
from .rig import Rig


def _measure(rig: Rig, database: Database, dataset: Dataset) -> None:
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
    limit, command = (1.25, "\\copy") if isinstance(database, Postgres) else (1.0, ".import")
    rig.report.add(f"Load of {dataset.rows:,} rows", database.name, f"{seconds:.2f} s", f"at most {limit}",
                   seconds <= limit * floor, max(load.peak_mb for load in loads), f"`{command}` {floor:.2f} s",
                   seconds / floor)

    with rig.sfmirror(database, [dataset], "verify") as verify:
        verify.wait()
    rig.report.add(f"`verify` of {dataset.rows:,} rows", database.name, f"{verify.seconds:.2f} s",
                   f"{MEMORY_LIMIT_MB} MB", True, verify.peak_mb)


def load(rig: Rig) -> None:
    for database in rig.databases:
        _measure(rig, database, rig.small)


def large_load(rig: Rig) -> None:
    for database in rig.databases:
        _measure(rig, database, rig.large)
