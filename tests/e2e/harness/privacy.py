"""Looks for a value wherever a mirror could have left its bytes."""

import hashlib
import hmac
import shutil
import subprocess
from pathlib import Path

KEY = "a key of sixteen bytes or more"


def hashed(text, key=KEY):
    return hmac.new(key.encode(), text.encode(), hashlib.sha256).hexdigest()


def stored_bytes(target):
    """A SQLite file with its log, or a dump of PostgreSQL."""
    if target.kind == "sqlite":
        path = Path(target.path)
        script = "import sys; [sys.stdout.buffer.write(open(name, 'rb').read()) for name in sys.argv[1:]]"
        # In another process, since closing the file here would drop this one's SQLite locks.
        command = ["/usr/bin/python3", "-c", script, *path.parent.glob(path.name + "*")]
    else:
        command = [shutil.which("pg_dump"), target.url]
    return subprocess.run(command, check=True, capture_output=True).stdout


def assert_nowhere(secrets, target, *processes):
    places = {"the target": stored_bytes(target)}
    places |= {f"output {n}": (process.stdout + process.stderr).encode() for n, process in enumerate(processes)}
    assert [(secret, name) for secret in secrets for name, held in places.items() if secret.encode() in held] == []
