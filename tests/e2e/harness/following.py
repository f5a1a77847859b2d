"""A running `follow`, with the waits and questions that tests of schema changes and of reads share."""

import itertools
from contextlib import contextmanager

import pytest

from .compare import assert_mirror_equals_org
from .streaming import READS, owes_nothing, start_streaming

on_sqlite = pytest.mark.parametrize("target", ["sqlite"], indirect=True)
on_postgres = pytest.mark.parametrize("target", ["postgres"], indirect=True)
# Each database and each transport once, where it does not matter which goes with which.
on_two_pairs = pytest.mark.parametrize(
    "target, transport", [("sqlite", "cometd"), ("postgres", "pubsub")], indirect=True)

QUICK_AUDITS = {"audit_every": "200ms", "audit_delay": "1s"}
REPAIR = r"/composite/sobjects"
NEXT_PAGE = r"\.0/query(All)?/\w+-\d+"


class Following:
    """`objects` are compared with the org by catch_up()."""

    def __init__(self, process, org, target, objects):
        self.process = process
        self.wait_until = process.wait_until
        self._org = org
        self._target = target
        self._objects = objects

    def has_applied_every_event(self):
        checkpoint = self._target.checkpoint()
        if not self._org.bus.events:
            return True
        replay_id = checkpoint.get("replay_id")
        if not replay_id:
            return False
        position = int(replay_id[:16], 16) if checkpoint["transport"] == "pubsub" else int(replay_id)
        return position >= self._org.bus.events[-1].position

    def wait_for_rest(self):
        """Waits until every event is applied and no read is owed."""
        __tracebackhide__ = True
        self.wait_until(lambda: self.has_applied_every_event() and owes_nothing(self._target))

    def catch_up(self, **options):
        """Waits until every event is applied, no read is owed and the mirror equals the org."""
        __tracebackhide__ = True

        def has_caught_up():
            assert self.has_applied_every_event(), "an event is not applied"
            assert_mirror_equals_org(self._target, self._org, self._objects, **options)
            return owes_nothing(self._target)
        self.wait_until(has_caught_up)

    def send_events_until(self, account, condition):
        """Keeps updating the account while it waits."""
        __tracebackhide__ = True
        numbers = itertools.count(self._org.bus.published)
        self.wait_until(lambda: self._org.update(account, Phone=str(next(numbers))) or condition())


@contextmanager
def following(sfmirror, org, target, objects="Account", **settings):
    """A first `follow` that has loaded its objects and has a position. It must stop cleanly at the end."""
    sfmirror.settings["objects"] = objects
    with start_streaming(sfmirror, org, target, **settings) as process:
        yield Following(process, org, target, objects)


@contextmanager
def following_again(sfmirror, org, target, *arguments, **settings):
    """A later `follow` of the same objects, with no waiting."""
    with sfmirror.start("follow", *arguments, **settings) as process:
        yield Following(process, org, target, {**sfmirror.settings, **settings}["objects"])


@contextmanager
def no_reads(org):
    """Fails if a record is read from the org within the block."""
    before = len(org.requests(READS))
    yield
    assert not [request.text[:200] for request in org.requests(READS)[before:]]


def prefer_bulk(org):
    """Has every object counted as large, so that a few rows go by Bulk API."""
    org.faults.reply(r"SELECT COUNT\(\)", 200, {"totalSize": 50_000, "done": True, "records": []}, times=None)


def of_object(target, object_name, column):
    return target.value(f"SELECT {column} FROM _sfmirror_object WHERE object = ?", object_name)


def column_state(target, field):
    return target.value("SELECT state FROM _sfmirror_column WHERE field = ?", field)


def schema_changes(target):
    return target.query("SELECT field, change FROM _sfmirror_schema_change ORDER BY applied_at, field")


def tombstones(target):
    return {record_id for record_id, in target.query("SELECT id FROM _sfmirror_deleted")}


def findings(sfmirror, kind, *arguments):
    """The "problems" or the "warnings" of `status`, by code. Its exit status must agree with them."""
    run = sfmirror.run("status", "--json", *arguments, expect=None)
    assert run.returncode == (1 if run.json()["problems"] else 0)
    return {finding["code"]: finding for finding in run.json()[kind]}
