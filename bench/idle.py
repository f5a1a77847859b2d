"""The API calls of an idle day, which one of the engine's tests counts on a simulated clock."""

import re

from .process import BenchError, run
from .rig import Rig

MOST_CALLS = 700


def idle_day(rig: Rig) -> None:
    counts = re.findall(r"idle day: (\d+) API calls by (\w+)", run([rig.built("tests/unit/engine_idle_day")]).output)
    if not counts:
        raise BenchError("engine_idle_day printed no count")
    for calls, transport in counts:
        rig.report.add(f"An idle day with five objects, by {transport}", "either", f"{calls} API calls",
                       f"at most {MOST_CALLS}", int(calls) <= MOST_CALLS)
