"""Publishes a mirror, and compares what a reader finds in the lake with what the mirror holds."""

import itertools
import re
from datetime import datetime, timedelta, timezone
from decimal import Decimal

import pytest

from .recorded import plain
from .targets import quoted

UNPUBLISHED = re.compile(r"_commit_number|_sequence_number|.*__old\d+")


def on(*pairs):
    """Runs a test for each pair, such as "sqlite-s3"."""
    return pytest.mark.parametrize("target, lake", [pair.split("-") for pair in pairs], indirect=True)


def comparable(value, delta_type):
    """One form for a value, from whichever database or reader."""
    if value is None:
        return None
    if delta_type == "boolean":
        return bool(value)
    if delta_type == "double":
        return float(value)
    if delta_type == "long" or delta_type.startswith("decimal"):
        return Decimal(str(value))
    if delta_type == "timestamp":
        moment = datetime.fromisoformat(str(value).removesuffix(" UTC"))
        return moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)
    return plain(value)


def comparable_rows(rows, types):
    found = [{name: comparable(row[name], kind) for name, kind in types.items()} for row in rows]
    return sorted(found, key=lambda row: (row.get("sfid") or row["id"], row.get("_version")))


class Publisher:
    def __init__(self, sfmirror, org, target, lake, delta_rs):
        self.sfmirror, self.org, self.target, self.lake, self.delta_rs = sfmirror, org, target, lake, delta_rs
        self._stamps = itertools.count(1)
        sfmirror.settings.update(lake=lake.url, objects="Account")

    def load(self, count):
        """Mirrors that many accounts, and gives their ids in order."""
        self.org.fill("Account", count, lambda n: {"Name": f"Account {n}", "Industry": f"Industry {n % 7}",
                                                   "AnnualRevenue": f"{n}.25", "NumberOfEmployees": n})
        self.sfmirror.run("backfill")
        return sorted(self.org.ids("Account"))

    def change(self, ids, table="account", **values):
        """Changes rows as the writer would, but much sooner."""
        stamp = plain(datetime.now(timezone.utc) + timedelta(days=next(self._stamps)))
        self.target.execute(f"UPDATE {table} SET {''.join(f'{name} = ?, ' for name in values)}_synced_at = ?"
                            f" WHERE id IN ({', '.join('?' * len(ids))})", *values.values(), stamp, *ids)

    def delete(self, ids):
        self.target.execute(f"DELETE FROM account WHERE id IN ({', '.join('?' * len(ids))})", *ids)

    def start(self, *arguments, **options):
        return self.sfmirror.start("publish", *arguments, **{"env": self.lake.env, **options})

    def run(self, *arguments, **options):
        __tracebackhide__ = True
        return self.sfmirror.run("publish", *arguments, **{"env": self.lake.env, **options})

    def publish(self, *arguments, **options):
        """Publishes, checks every table, and gives the outcome by table."""
        outcomes = {found["table"]: found for found in self.run("--json", *arguments, **options).json()["tables"]}
        assert outcomes
        for table in outcomes:
            self.assert_equal(table)
        return outcomes

    def read(self, table="account", **arguments):
        return self.delta_rs.read(self.lake, table, **arguments)

    def assert_equal(self, table="account", reader=None):
        found = self.read(table)
        columns = {name for name in self.target.columns(table) if not UNPUBLISHED.fullmatch(name)}
        assert set(found["types"]) == columns, f"{table}: {columns ^ set(found['types'])}"
        rows = reader.rows(self.lake, table) if reader else found["rows"]
        key = "sfid" if "sfid" in found["types"] else "id"
        mirrored = self.target.dicts(f"SELECT * FROM {quoted(table)} WHERE {key} IS NOT NULL")
        assert len(rows) == len(mirrored), f"{table}: {len(rows)} rows, for the mirror's {len(mirrored)}"
        for got, wanted in zip(comparable_rows(rows, found["types"]), comparable_rows(mirrored, found["types"])):
            assert got == wanted, f"{table}, {wanted[key]}: {set(got.items()) ^ set(wanted.items())}"

    def assert_every_version_readable(self, table="account"):
        for version in self.lake.versions(table):
            ids = [row["id"] for row in self.read(table, version=version, sql="SELECT id FROM t")["rows"]]
            assert ids and len(ids) == len(set(ids)), f"version {version}"
