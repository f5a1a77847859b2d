"""Versions from the stream and from reads, and the doubts between them."""

from contextlib import contextmanager

import pytest

from harness.following import QUICK_AUDITS, REPAIR, following, on_sqlite, on_two_pairs
from harness.shapes import in_every_shape
from harness.versions import assert_history_is_sound, doubts_nothing, versions

pytestmark = in_every_shape


def come_to_rest(follow, org, target):
    """Afterwards no row is in doubt, and the next change is later than every read."""
    follow.wait_for_rest()
    org.advance_clock(5)
    follow.wait_until(lambda: follow.has_applied_every_event() and doubts_nothing(target))


@contextmanager
def keeping_history(sfmirror, org, target, **settings):
    sfmirror.settings["history"] = "Acc*"
    with following(sfmirror, org, target, **settings) as follow:
        come_to_rest(follow, org, target)
        yield follow
        come_to_rest(follow, org, target)


@on_two_pairs
@pytest.mark.parametrize("deletes", ["hard", "soft"])
def test_each_transaction_gives_one_version(sfmirror, org, target, transport, deletes):
    loaded, = org.fill("Account", 1)
    with keeping_history(sfmirror, org, target, deletes=deletes) as follow:
        account = org.create("Account", Name="One")
        with org.transaction(fold=False) as transaction:
            transaction.update(account, Name="Half")
            transaction.update(account, Name="Two", Phone="2")
        # With soft deletes the org is asked whether it was merged, which costs the undelete no version.
        refusal = org.faults.error(REPAIR, times=None)
        org.delete(account)
        follow.wait_until(follow.has_applied_every_event)
        org.undelete(account)
        org.update(loaded, Phone="3")
        follow.wait_until(follow.has_applied_every_event)
        refusal.remove()
    assert versions(target, account, "_change", "name", "isdeleted") == [
        ("create", "One", False), ("update", "Two", False), ("delete", "Two", True), ("undelete", "Two", False)]
    created, updated, deleted, _ = versions(target, account, "_changed")
    assert (created, updated.replace("LastModifiedDate,", ""), deleted) == (None, "Name,Phone", None)
    assert versions(target, account, "_commit_user") == [org.user_id] * 4
    assert versions(target, loaded, "_change") == ["load", "update"]
    assert versions(target, loaded, "_valid_from")[0] == versions(target, loaded, "systemmodstamp")[0]
    assert len(set(versions(target, loaded, "_synced_at"))) == 1
    assert_history_is_sound(target, org)


def test_a_backlog_of_a_thousand_changes_gives_a_thousand_versions_and_a_replay_adds_none(sfmirror, org, target):
    account, = org.fill("Account", 1)
    with keeping_history(sfmirror, org, target):
        pass
    position = target.checkpoint()["replay_id"]
    org.advance_clock(5)
    for number in range(1000):
        org.update(account, NumberOfEmployees=number)
    for _ in range(2):
        target.execute("UPDATE _sfmirror_checkpoint SET replay_id = ?", position)
        sfmirror.run("follow", "--until-idle", "300ms")
        assert versions(target, account, "numberofemployees")[1:] == list(range(1000))
    assert_history_is_sound(target, org)


def test_a_read_that_runs_ahead_of_the_stream_makes_no_state_that_never_was(sfmirror, org, target):
    account, = org.fill("Account", 1)
    with keeping_history(sfmirror, org, target) as follow:
        org.bus.hold(after=1)
        with org.transaction(gap=True) as transaction:
            transaction.update(account, Name="Unannounced")
        org.update(account, Phone="1")
        org.update(account, Phone="2", BillingCity="Oslo")
        follow.wait_until(lambda: target.row("account", account)["phone"] == "2")
        assert versions(target, account, "_change") == ["load"]
        org.bus.release()
    assert versions(target, account, "_change", "phone", "billingcity")[1:] == [("read", "2", "Oslo")]
    assert_history_is_sound(target, org)


@on_sqlite
@pytest.mark.parametrize("flaw", [{"gap": True}, {"overflow_after": 0}])
def test_a_backlog_keeps_the_versions_before_a_missing_change_and_none_that_lack_it(sfmirror, org, target, flaw):
    account, = org.fill("Account", 1)
    with keeping_history(sfmirror, org, target):
        org.bus.hold()
        org.update(account, Phone="1")
        with org.transaction(**flaw) as transaction:
            transaction.update(account, Name="Unannounced")
        org.update(account, Phone="2")
        org.bus.release()
    assert versions(target, account, "_change") == ["load", "update", "read"]
    assert_history_is_sound(target, org)


def test_an_audit_gives_a_version_for_a_silent_change_and_only_amends_for_a_stamp(sfmirror, org, target):
    silent, announced = org.fill("Account", 2)
    with keeping_history(sfmirror, org, target, **QUICK_AUDITS) as follow:
        org.update(announced, Phone="1")
        with org.transaction(silent=True) as transaction:
            transaction.update(silent, Phone="2")
        org.advance_clock(5)
        follow.catch_up(all_fields=True)
    assert versions(target, silent, "_change") == ["load", "read"]
    assert versions(target, announced, "_change") == ["load", "update"]
    assert_history_is_sound(target, org)


def test_backfill_keeps_the_states_that_it_sees(sfmirror, org, target):
    sfmirror.settings.update(objects="Account", history="Account")
    changed, deleted, purged = org.fill("Account", 3)
    sfmirror.run("backfill")
    org.update(changed, Phone="Never seen")
    org.update(changed, Phone="Seen")
    org.delete(deleted)
    org.delete(purged, purge=True)
    sfmirror.run("backfill", "--full")
    assert versions(target, changed, "_change", "phone")[1:] == [("read", "Seen")]
    for gone in deleted, purged:
        assert versions(target, gone, "_change", "isdeleted") == [("load", False), ("read", True)]
    assert doubts_nothing(target)
    assert_history_is_sound(target, org)


@on_sqlite
def test_a_polled_row_gets_its_version_in_the_commit_that_changes_it(sfmirror, org, target):
    account, = org.fill("Account", 1)
    with sfmirror.start("follow", objects="Account", poll="Account", history="Account", poll_every="100ms") as follow:
        follow.wait_until(lambda: versions(target, account, "_change"))
        org.update(account, Phone="1")
        follow.wait_until(lambda: target.row("account", account)["phone"] == "1")
    synced_at = target.row("account", account)["_synced_at"]
    assert versions(target, account, "_change", "_synced_at")[1:] == [("read", synced_at)]
    assert not org.requests(REPAIR)
