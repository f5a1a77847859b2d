"""Faults of the machine: chosen allocations, or writes to files, fail in the real binary."""

import errno
import struct
import subprocess
from dataclasses import dataclass
from pathlib import Path

PLAN = struct.Struct("5q")  # as in failing_calls.c
NEVER = 2 ** 62


@dataclass(frozen=True)
class Fault:
    error: int
    lasts: int  # for so many calls


FULL_DISK = Fault(errno.ENOSPC, NEVER)
IO_ERROR = Fault(errno.EIO, 1)
NO_MEMORY = Fault(errno.ENOMEM, 1)


def build_library(folder):
    library = folder / "failing_calls.so"
    source = Path(__file__).with_name("failing_calls.c")
    subprocess.run(["cc", "-shared", "-fPIC", "-fno-builtin", "-D_GNU_SOURCE", "-o", library, source, "-ldl"],
                   check=True)
    return library


def end_fault(environment):
    """Lets every further call of a run succeed."""
    with open(environment["FAILING_CALLS"], "r+b") as plan:
        plan.seek(struct.calcsize("2q"))
        plan.write(struct.pack("q", 0))


class Machine:
    def __init__(self, library, folder, callers=0):
        """With `callers`, only the first allocation from each chain of so many callers counts as a call."""
        self._callers = callers
        self._library = library
        self._plan = folder / "plan"

    def failing(self, fault, at=NEVER):
        """The environment of a run in which the fault begins at that call, counting from 1."""
        self._plan.write_bytes(PLAN.pack(0, at, min(NEVER, at + fault.lasts - 1), fault.error, self._callers))
        # The Kerberos library, which libpq would ask for a ticket, crashes when an allocation fails.
        return {"LD_PRELOAD": str(self._library), "FAILING_CALLS": str(self._plan), "PGGSSENCMODE": "disable"}

    @property
    def calls(self):
        """How many of the fault's kind the last such run has made."""
        return PLAN.unpack(self._plan.read_bytes())[0]
