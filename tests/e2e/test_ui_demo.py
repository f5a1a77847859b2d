"""What `scripts/demo --ui` runs."""

import re
import signal
import sys
from types import SimpleNamespace

from harness.runner import REPOSITORY


def test_the_demo_opens_on_a_mirror_that_keeps_changing(sfmirror, tmp_path, page):
    demo = sfmirror.start(tmp_path / "demo", "--no-browser", url="https://127.0.0.1:1",
                          wrapper=[sys.executable, REPOSITORY / "tests" / "org" / "demo_ui.py"])
    try:
        address = demo.wait_until(lambda: re.search(r"(http://\S+token=\w+)\n", demo.stdout))[1]
        page.open(SimpleNamespace(address=address))
        page.wait_for("The mirror is healthy")
        page.wait_for("Latest: ")
        assert page.leave() == []
    finally:
        demo.stop(how=signal.SIGTERM)
