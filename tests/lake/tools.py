"""Finds the programs, and runs the servers among them on loopback."""

import functools
import os
import subprocess
import time
from pathlib import Path

INSTALLER = Path(__file__).resolve().parents[2] / "scripts" / "lake-tool"
START_SECONDS = 240


@functools.cache
def tool(name):
    return Path(subprocess.run([INSTALLER, name], stdout=subprocess.PIPE, text=True, check=True).stdout.strip())


def bare_environment(home):
    """No proxy, key or profile of the user's, and no search for them on the network."""
    return {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8", "TZ": "UTC",
            "AWS_EC2_METADATA_DISABLED": "true"}


class Server:
    """A program that logs into `folder`, and is killed on leaving a `with` block."""

    def __init__(self, command, folder):
        self.log = folder / "server.log"
        with self.log.open("wb") as log:
            self._child = subprocess.Popen(command, cwd=folder, env=bare_environment(folder), stdin=subprocess.DEVNULL,
                                           stdout=log, stderr=log)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._child.kill()
        self._child.wait()

    def wait_until(self, is_ready):
        """An OSError counts as not yet."""
        deadline, failure = time.monotonic() + START_SECONDS, None
        while self._child.poll() is None and time.monotonic() < deadline:
            try:
                if is_ready():
                    return
            except OSError as error:
                failure = error
            time.sleep(0.1)
        raise RuntimeError(f"the server did not start ({failure}):\n{self.log.read_text(errors='replace')[-3000:]}")
