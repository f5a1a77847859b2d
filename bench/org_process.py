"""The simulated org, in a process of its own."""

import multiprocessing
import threading
import time
from datetime import datetime
from multiprocessing.managers import BaseManager
from typing import cast

from org import Field, SObject  # type: ignore[import]
from org.canned import CannedExport, CannedOrg  # type: ignore[import]

from . import events
from .dataset import OWN_COLUMNS, PAGE_ROWS, Dataset


class BenchOrg:
    """Its methods are called from the benchmark's process. Times are time.monotonic(), which both share."""

    def __init__(self, datasets: list[Dataset]) -> None:
        fields = [Field(column.name, column.type) for column in OWN_COLUMNS]
        self._org = CannedOrg([SObject(dataset.object, fields, dataset.prefix) for dataset in datasets])
        self._org.bulk.page_size = PAGE_ROWS
        for dataset in datasets:
            self._org.bulk.startup_delays[dataset.object] = dataset.job_seconds
            self._org.exports[dataset.object] = [CannedExport(names, range(dataset.rows), pages, PAGE_ROWS)
                                                 for names, pages in dataset.exports()]
        self._pacer: threading.Thread | None = None
        self._halted = threading.Event()

    def settings(self, round_trip: float = 0) -> dict[str, str]:
        """For sfmirror. A round trip, in seconds, is added to Pub/Sub."""
        settings: dict[str, str] = self._org.settings()
        if round_trip:
            self._org.pubsub.relay.delay = round_trip / 2
            settings["pubsub_url"] = f"https://127.0.0.1:{self._org.pubsub.relay.port}"
        return settings

    def issue_token(self) -> str:
        return str(self._org.oauth.issue_token())

    def set_clock(self, moment: datetime) -> None:
        self._org.clock_offset = moment.timestamp() - time.time()

    def encode(self, dataset: Dataset, count: int, transaction_size: int) -> None:
        self._org.pubsub.events = events.encode(self._org, dataset, count, transaction_size)

    def release(self, count: int) -> None:
        self._org.pubsub.release(count)

    def pace(self, interval: float) -> None:
        """Releases one event each interval, until there are no more or rewind() is called."""
        def release_each() -> None:
            began = time.monotonic()
            for count in range(1, len(self._org.pubsub.events) + 1):
                if self._halted.wait(began + count * interval - time.monotonic()):
                    return
                self.release(count)
        self._halted.clear()
        self._pacer = threading.Thread(target=release_each, daemon=True)
        self._pacer.start()

    def subscribers(self) -> int:
        return int(self._org.pubsub.live)

    def rewind(self) -> list[tuple[float, int]]:
        """Takes the events back. Gives the time of each reply since the last call, and the events sent by then."""
        self._halted.set()
        if self._pacer:
            self._pacer.join()
        self.release(0)
        deliveries: list[tuple[float, int]] = self._org.pubsub.deliveries
        self._org.pubsub.deliveries = []
        return deliveries

    def stop(self) -> None:
        self._org.stop()


class OrgProcess(BaseManager):
    def __init__(self) -> None:
        super().__init__(ctx=multiprocessing.get_context("spawn"))

    def open(self, datasets: list[Dataset]) -> BenchOrg:
        return cast(BenchOrg, getattr(self, "BenchOrg")(datasets))


OrgProcess.register("BenchOrg", BenchOrg)
