"""Sets up the data, the org and the databases, and takes the chosen figures. A missed target is no failure."""

import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

from . import backlogs, filters, history, idle, lakes, latencies, loads, many_objects, page
from .databases import Database, Postgres, Sqlite
from .dataset import Dataset, Export
from .options import Options, parse
from .org_process import OrgProcess
from .process import BenchError
from .report import Report
from .rig import Rig

MEASUREMENTS = {
    "load": loads.load, "large-load": loads.large_load, "rough-load": loads.rough_load,
    "backlog": backlogs.backlog, "diy": backlogs.diy, "long-backlog": backlogs.long_backlog,
    "round-trip": backlogs.round_trip,
    "latency": latencies.latency, "while-loading": latencies.while_loading,
    "idle-day": idle.idle_day, "whole-org": many_objects.idle_day, "slow-jobs": many_objects.slow_jobs,
    "history": history.backlog, "as-of": history.as_of, "filter": filters.backlog,
    "lake": lakes.lake, "large-lake": lakes.large_lake,
    "page": page.web_page}
NEED_LARGE_DATASET = {"large-load", "large-lake", "while-loading"}


def set_up(options: Options, cleanup: ExitStack) -> Rig:
    folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="sfmirror-bench-")))
    small = Dataset("Shipment__c", "a01", options.rows, folder)
    large = Dataset("Invoice__c", "a02", options.large_rows, folder)
    rough = Dataset("Ticket__c", "a03", options.rows, folder, Export.ROUGH)
    small.write()
    if "rough-load" in options.figures:
        rough.write()
    if NEED_LARGE_DATASET.intersection(options.figures):
        large.write()

    org = cleanup.enter_context(OrgProcess()).open([small, large, rough])
    cleanup.callback(org.stop)
    databases: list[Database] = [
        cleanup.enter_context(closing(Postgres() if kind == "postgres" else Sqlite(folder)))
        for kind in options.databases]
    return Rig(options, org, small, large, rough, databases, Report())


def main() -> None:
    options = parse()
    try:
        with ExitStack() as cleanup:
            rig = set_up(options, cleanup)
            versions = ", ".join(f"{database.name} {database.version}" for database in rig.databases)
            rig.report.start(f"{versions}; medians of {options.repeats}")
            for figure in options.figures:
                MEASUREMENTS[figure](rig)
            rig.report.finish()
    except BenchError as error:
        sys.exit(f"bench: {error}")


if __name__ == "__main__":
    main()
