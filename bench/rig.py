"""What the measurements share: the options, the org, the data, and ways to run sfmirror."""

import os
import re
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

from .changes import CHANGE_TIME, write_decoded
from .databases import BASELINE, Database
from .dataset import LOAD_TIME, Dataset
from .options import Options
from .org_process import BenchOrg
from .process import BenchError, Process, run
from .report import Rate, Report


@dataclass(frozen=True)
class Rig:
    options: Options
    org: BenchOrg
    small: Dataset
    large: Dataset
    rough: Dataset
    databases: list[Database]
    report: Report
    backlog_rates: dict[tuple[Database, int], Rate] = field(default_factory=dict)  # by transaction size

    def built(self, name: str) -> Path:
        return self.options.build_dir / name

    def sfmirror(self, database: Database, datasets: list[Dataset], *arguments: str, round_trip: float = 0) -> Process:
        settings = {**self.org.settings(round_trip), "target": database.mirror,
                    "objects": ",".join(dataset.object for dataset in datasets)}
        return Process([self.built("sfmirror"), *arguments, "--config", os.devnull],
                       {f"SFMIRROR_{name.upper()}": value for name, value in settings.items()})

    def _load_both(self, database: Database) -> None:
        database.clear()
        database.import_csv(self.small)
        self.org.set_clock(LOAD_TIME)
        with self.sfmirror(database, [self.small], "follow", "--until-idle", "100ms") as follow:
            follow.wait()
        if database.value("SELECT replay_id FROM _sfmirror_checkpoint") is None:
            raise BenchError("the mirror was loaded, but holds no position")
        database.check(self.small)

    def prepare_stream(self, database: Database) -> None:
        """Leaves a loaded mirror that holds a position, a baseline with the same rows, and the changes in the past."""
        if not database.is_saved:
            self._load_both(database)
            database.save()
            database.is_saved = True
        database.restore()
        database.settle()
        self.org.set_clock(CHANGE_TIME + timedelta(minutes=1))

    def update_baseline(self, database: Database, count: int) -> float:
        """Applies the first changes to the baseline's table as fast as the database can. Gives the seconds."""
        floor = run([self.built("bench/update_floor"), database.baseline, BASELINE, write_decoded(self.small, count)])
        return float(re.findall(r"([\d.]+) s", floor.output)[-1])

    def check_stream(self, database: Database) -> None:
        database.check(self.small)
        if database.value("SELECT count(*) FROM _sfmirror_repair"):
            raise BenchError("events left rows to repair, so they were not all that was measured")
