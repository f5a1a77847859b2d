"""The benchmark runs, and checks its mirrors, at tiny sizes. Its figures are not judged."""

import subprocess

import pytest

from harness.runner import BINARY, REPOSITORY
from harness.waiting import TIMEOUT

FIGURES = {"load": "Load of", "backlog": "transactions of 200", "diy": "do-it-yourself", "round-trip": "round trip",
           "latency": "a lone transaction", "while-loading": "other rows load", "lake": "scattered changes",
           "page": "slowest screen", "rough-load": "Rough load of", "history": "with history", "as-of": "as of a date"}


@pytest.mark.slow
def test_a_quick_run_gives_every_figure():
    if not (BINARY.parent / "bench" / "update_floor").exists():
        pytest.skip("the update floor is built only with -DSFMIRROR_TESTS=ON")
    command = [REPOSITORY / "bench" / "run", "--quick", "--build-dir", BINARY.parent, "--figures", *FIGURES]
    bench = subprocess.run(command, capture_output=True, text=True, timeout=30 * TIMEOUT)
    assert bench.returncode == 0, bench.stdout + bench.stderr
    assert [words for words in FIGURES.values() if words not in bench.stdout] == []
