"""The command line."""

import argparse
from dataclasses import dataclass
from pathlib import Path

FIGURES = ("load", "large-load", "rough-load", "backlog", "diy", "long-backlog", "round-trip", "latency",
           "while-loading", "idle-day", "whole-org", "slow-jobs", "history", "as-of", "filter", "lake", "large-lake",
           "page")
DATABASES = ("postgres", "sqlite")
MIN_ROWS = 10_000  # sfmirror reads fewer by REST, which the canned org does not serve
SIZES = {"rows": 200_000, "large_rows": 2_000_000, "events": 200_000, "versions": 10_000_000, "objects": 1000,
         "seconds": 5.0, "settle": 1.0, "repeats": 5}
QUICK_SIZES = {"rows": MIN_ROWS, "large_rows": MIN_ROWS, "events": 400, "versions": 3 * MIN_ROWS, "objects": 20,
               "seconds": 0.2, "settle": 0.05, "repeats": 1}


@dataclass(frozen=True)
class Options:
    figures: list[str]
    databases: list[str]
    rows: int
    large_rows: int
    events: int
    versions: int
    objects: int
    seconds: float
    settle: float
    repeats: int
    build_dir: Path
    node: str
    node_modules: Path


def parse() -> Options:
    parser = argparse.ArgumentParser("bench/run", description="Measures sfmirror beside its baselines.",
                                     formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    add = parser.add_argument
    add("--figures", nargs="+", choices=FIGURES, default=FIGURES, metavar="FIGURE", help="what to measure")
    add("--databases", nargs="+", choices=DATABASES, default=DATABASES, help="on what")
    add("--quick", action="store_true", help="tiny sizes, only to see that everything runs")
    add("--rows", type=int, help="in the load, and in the table that events change")
    add("--large-rows", type=int, help="in the large load")
    add("--events", type=int, help="in a backlog; the long one has ten times as many")
    add("--objects", type=int, help="in the mirror that the page shows")
    add("--versions", type=int, help="in the table where one record is looked up as of a date")
    add("--seconds", type=float, help="of streaming, for the round trip and the latency; the do-it-yourself stack "
        "gets twice as many")
    add("--settle", type=float, help="sfmirror's setting, in seconds")
    add("--repeats", type=int, help="runs for each median")
    add("--build-dir", type=Path, default="build/release", help="use this build, made with the tests, as it is")
    add("--node", default="build/node/bin/node", help="Node 22; failing that, the one on the PATH")
    add("--node-modules", type=Path, default="build/diy/node_modules", help="the do-it-yourself stack's packages")
    parser.set_defaults(**SIZES)
    if parser.parse_args().quick:
        parser.set_defaults(**QUICK_SIZES)
    given = vars(parser.parse_args())
    del given["quick"]
    if min(given["rows"], given["large_rows"]) < MIN_ROWS:
        parser.error(f"--rows and --large-rows must be {MIN_ROWS} or more")
    if min(given[name] for name in SIZES) <= 0:
        parser.error("sizes, times and repeats must be above zero")
    return Options(**given)
