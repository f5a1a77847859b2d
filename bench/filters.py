"""What a backlog costs in API calls under a row filter, with the tests' whole simulated org to judge it."""

import os
from typing import Any

from org import Org  # type: ignore[import]

from .databases import Database
from .process import BenchError, Process
from .rig import Rig

MOST_ROWS, ROWS_A_CALL = 10_000, 200
READS = r"\.0/(query|jobs/query|composite)"
OWED = "SELECT (SELECT count(*) FROM _sfmirror_repair) + count(*) FROM _sfmirror_read"


def _follow(rig: Rig, org: Any, database: Database) -> Process:
    settings = {**org.settings(), "target": database.mirror, "objects": "Account",
                "where": "Account(BillingCountry = 'DE')"}
    return Process([rig.built("sfmirror"), "follow", "--config", os.devnull],
                   {f"SFMIRROR_{name.upper()}": str(value) for name, value in settings.items()})


def _wait_for_rest(org: Any, database: Database, follow: Process) -> None:
    follow.wait_until(lambda: database.events_applied() >= org.bus.published and database.value(OWED) == 0, 0.1)


def _calls(rig: Rig, database: Database, rows: int) -> int:
    """Half of the rows enter and half leave, each in a transaction of its own."""
    database.clear()
    with Org() as org:
        accounts = org.fill("Account", rows, lambda n: {"Name": "Moves", "BillingCountry": ["DE", "FR"][n % 2]})
        with _follow(rig, org, database) as follow:
            follow.wait_until(lambda: org.live_subscriptions, 0.1)
            org.create("Account", Name="Gives a position")
            _wait_for_rest(org, database, follow)
            org.bus.hold()
            for number, account in enumerate(accounts):
                org.update(account, BillingCountry=["FR", "DE"][number % 2])
            before = len(org.requests(READS))
            org.bus.release()
            _wait_for_rest(org, database, follow)
            follow.stop()
        if database.value("SELECT count(*) FROM account WHERE billingcountry = 'DE'") != rows // 2:
            raise BenchError(f"{database.name}: the rows that entered are not all there")
        if database.value("SELECT count(*) FROM account") != rows // 2:
            raise BenchError(f"{database.name}: rows that left are still there")
        return sum(1 for request in org.requests(READS)[before:] if not request.outer)


def backlog(rig: Rig) -> None:
    rows = min(rig.options.events, MOST_ROWS)
    allowed = -(-rows // ROWS_A_CALL)
    for database in rig.databases:
        calls = _calls(rig, database, rows)
        rig.report.add(f"Backlog of {rows:,} rows in doubt under a filter", database.name, f"{calls:,} API calls",
                       f"at most {allowed:,}: one for each {ROWS_A_CALL} rows", calls <= allowed)
