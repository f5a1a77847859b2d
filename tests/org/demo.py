"""Mirrors the simulated org into SQLite and shows the result. Usage: demo.py SFMIRROR DATABASE"""

import os
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

# Run as a script, this file's folder comes first on the path; the package is found from the folder above.
sys.path[0] = str(Path(__file__).resolve().parent.parent)

from org import Org, catalog  # noqa: E402

REPORT = """SELECT a.name, a.billingcity, a.annualrevenue, c.subject, c.status
FROM account a LEFT JOIN "case" c ON c.accountid = a.id ORDER BY a.name, c.subject"""
CHECKPOINT = "SELECT transport, replay_id, events, transactions, state FROM _sfmirror_checkpoint"


def say(text):
    print(f"\n{text}", flush=True)


def seed(org):
    """Returns the ids of the accounts and of the cases."""
    with org.transaction(silent=True, at="2024-03-01T09:00:00Z") as transaction:
        accounts = [transaction.create("Account", Name=name, BillingCity=city, AnnualRevenue=revenue)
                    for name, city, revenue in (("Alpine Freight", "Zürich", 12_500_000),
                                                ("Harbor Foods", "Boston", 830_000),
                                                ("Old Mill Paper", "Leeds", 94_000))]
        cases = [transaction.create("Case", AccountId=account, Subject=subject, Status="New")
                 for account, subject in zip(accounts, ("Late delivery", "Wrong invoice"))]
    return accounts, cases


def change(org, accounts, cases):
    say("In the org: an account moves, a case closes, an account is deleted, and another is made with its first case.")
    org.update(accounts[1], BillingCity="Portland")
    org.update(cases[0], Status="Closed", IsClosed=True)
    org.delete(accounts[2])
    with org.transaction() as transaction:
        account = transaction.create("Account", Name="Sunrise Solar", BillingCity="Lisbon", AnnualRevenue=2_100_000)
        transaction.create("Case", AccountId=account, Subject="Onboarding", Status="Working")


def show(database, sql):
    say(f"sqlite> {sql};")
    with closing(sqlite3.connect(database)) as connection:
        cursor = connection.execute(sql)
        rows = [[column[0] for column in cursor.description]]
        rows += [["" if value is None else str(value) for value in row] for row in cursor]
    widths = [max(map(len, column)) for column in zip(*rows)]
    rows.insert(1, ["-" * width for width in widths])
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def start(binary, org, database, *arguments):
    say("$ sfmirror " + " ".join(arguments))
    settings = {**org.settings(), "target": str(database), "objects": "Account,Case"}
    environment = {f"SFMIRROR_{name.upper()}": value for name, value in settings.items()}
    # An empty settings file keeps a real org's sfmirror.ini out of the demo.
    return subprocess.Popen([binary, *arguments, "--config", os.devnull], env=environment)


def finish(process):
    if process.wait():
        sys.exit(f"demo: sfmirror exited with status {process.returncode}")


def main(binary, database):
    database.parent.mkdir(parents=True, exist_ok=True)
    for suffix in ("", "-wal", "-shm", "-journal"):
        Path(f"{database}{suffix}").unlink(missing_ok=True)
    with Org([catalog.account(), catalog.case()]) as org:
        accounts, cases = seed(org)
        print(f"A simulated org with {len(accounts)} accounts and {len(cases)} cases listens at {org.url}.")
        finish(start(binary, org, database, "backfill"))
        follow = start(binary, org, database, "follow", "--until-idle", "2s")
        while not org.pubsub.keepalives and follow.poll() is None:
            time.sleep(0.02)
        if follow.poll() is None:
            change(org, accounts, cases)
        finish(follow)
    show(database, REPORT)
    show(database, CHECKPOINT)
    say(f"The mirror is in {database}.")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]))
