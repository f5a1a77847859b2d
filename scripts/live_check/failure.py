"""The two ways in which a run ends early."""

import signal
from types import FrameType


class Failure(Exception):
    """Its text goes into the report, so it holds no secret and no record's content."""


class Interrupted(Exception):
    """A signal asked the run to end."""


class StopRequest:
    """Signals only raise a flag. A write to the org is thus never abandoned halfway, and neither is the clean-up."""

    def __init__(self) -> None:
        self._raised = False
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, self._raise)

    def _raise(self, number: int, frame: FrameType | None) -> None:
        self._raised = True

    def check(self) -> None:
        if self._raised:
            raise Interrupted
