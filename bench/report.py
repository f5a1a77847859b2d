"""Prints the figures as a Markdown table, a row at a time."""

import os
import platform
import re
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import NamedTuple

MEMORY_LIMITS_MB = {"PostgreSQL": 32, "SQLite": 40}


class Rate(NamedTuple):
    per_second: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.per_second:,.0f} events/s"


def flush_ms() -> float:
    """What a commit waits for."""
    with tempfile.TemporaryFile() as file:
        def flush() -> float:
            began = time.monotonic()
            os.pwrite(file.fileno(), bytes(8192), 0)
            os.fdatasync(file.fileno())
            return time.monotonic() - began
        return 1000 * median(flush() for _ in range(50))


def hardware() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    return (f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
            f"{memory:.0f} GB of memory, a disk that flushes in {flush_ms():.2f} ms")


class Report:
    def __init__(self) -> None:
        self.missed: list[str] = []

    def start(self, conditions: str) -> None:
        print(f"{hardware()}; {conditions}\n")
        print("| Figure | Database | sfmirror | Baseline | Ratio | Target | Peak memory | Met |\n" + "|---" * 8 + "|")

    def add(self, figure: str, database: str, measured: str, target: str, met: bool, peak_mb: float | None = None,
            baseline: str = "", ratio: float | None = None, memory_limit_mb: int | None = None) -> None:
        """Peak memory is held to the database's limit, unless another is given."""
        met = met and (peak_mb is None or peak_mb <= (memory_limit_mb or MEMORY_LIMITS_MB[database]))
        cells = [figure, database, measured, baseline, "" if ratio is None else f"{ratio:.2f}", target,
                 "" if peak_mb is None else f"{peak_mb:.0f} MB", "yes" if met else "no"]
        print(f"| {' | '.join(cells)} |", flush=True)
        if not met:
            self.missed.append(f"{figure} ({database})")

    def skip(self, figure: str, reason: str) -> None:
        print(f"| {figure} | | skipped: {reason} | | | | | |", flush=True)

    def finish(self) -> None:
        print("\nMissed: " + "; ".join(self.missed) if self.missed else "\nEvery target that was measured is met.")
