"""Changes that no event announces are found by audits and refreshes."""

from datetime import timedelta

import pytest

from harness.following import (QUICK_AUDITS, findings, following, no_reads, of_object, on_sqlite, on_two_pairs,
                               tombstones)
from harness.recorded import plain
from org.values import as_text

AUDIT = r"FROM Account WHERE SystemModstamp >= \S+ AND SystemModstamp <="


@pytest.fixture
def accounts(org):
    return org.fill("Account", 5)


def wait_for_an_audit_of_now(follow, org, target):
    now = as_text("datetime", org.now())
    org.advance_clock(5)
    follow.wait_until(lambda: (plain(of_object(target, "Account", "audited_until")) or "") > now)


@on_two_pairs
def test_an_audit_finds_and_counts_what_no_event_announced(sfmirror, org, target, transport, accounts):
    with following(sfmirror, org, target, **QUICK_AUDITS) as follow:
        org.update(accounts[2], Name="Announced")
        follow.catch_up()
        with org.transaction(silent=True) as unheard:
            unheard.create("Account", Name="Created")
            unheard.update(accounts[0], Name="Updated")
            unheard.delete(accounts[1])
        wait_for_an_audit_of_now(follow, org, target)
        follow.catch_up(all_fields=True)
    assert tombstones(target) == {accounts[1]}
    assert of_object(target, "Account", "audit_finds") == 3


@on_sqlite
def test_an_audit_stays_behind_so_that_a_slow_commit_is_found(sfmirror, org, target, accounts):
    with following(sfmirror, org, target, audit_every="200ms", audit_delay="10m") as follow:
        audits = len(org.requests(AUDIT))
        follow.wait_until(lambda: len(org.requests(AUDIT)) > audits + 1)
        with org.transaction(silent=True, at=org.now() - timedelta(minutes=5)) as slow:
            slow.update(accounts[0], Name="Stamped long before its commit")
        org.advance_clock(600)
        follow.catch_up()


@on_sqlite
def test_an_audit_never_overwrites_an_event_that_came_while_it_read(sfmirror, org, target, accounts):
    with following(sfmirror, org, target, **QUICK_AUDITS) as follow:
        # No audit can pass the change while the reply of an earlier one is held back.
        earlier = org.faults.hold(AUDIT)
        earlier.wait()
        with org.transaction(silent=True) as unheard:
            unheard.update(accounts[:2], Name="What the audit saw")
        org.advance_clock(30)
        org.update(accounts[2], Name="Moves the stream's time on")
        follow.wait_until(follow.has_applied_every_event)
        audit = org.faults.hold(AUDIT, times=None)
        earlier.release()
        audit.wait()

        org.update(accounts[0], Name="Newer")
        follow.wait_until(follow.has_applied_every_event)
        later = org.faults.hang(AUDIT, times=None)
        audit.release()
        follow.wait_until(lambda: target.row("account", accounts[1])["name"] == "What the audit saw")
        assert target.row("account", accounts[0])["name"] == "Newer"
        later.release()


@on_sqlite
def test_a_deaf_stream_is_warned_of_until_it_hears_again(sfmirror, org, target, accounts):
    with following(sfmirror, org, target, **QUICK_AUDITS) as follow:
        for account in accounts:
            org.update(account, Name="Heard")
        wait_for_an_audit_of_now(follow, org, target)
        assert "unheard" not in findings(sfmirror, "warnings")

        org.bus.deselect("Account")
        org.update(accounts, Name="After an admin unticked the object")
        wait_for_an_audit_of_now(follow, org, target)
        follow.catch_up()
        warning = findings(sfmirror, "warnings")["unheard"]
        assert warning["object"] == "Account" and warning["hint"]
        assert target.checkpoint()["state"] == "streaming"

        org.bus.select("Account")
        org.update(accounts[0], Name="Heard again")
        follow.catch_up()
        assert "unheard" not in findings(sfmirror, "warnings")


def test_a_refresh_corrects_formulas_and_leaves_other_rows_alone(sfmirror, org, target, accounts):
    stale, current = org.fill("Contact", 2, lambda n: {"LastName": "Lind", "AccountId": accounts[n]})
    with following(sfmirror, org, target, "Account,Contact", refresh_every="500ms") as follow:
        before = target.row("contact", current)
        org.update(accounts[0], Name="Renamed")
        follow.wait_until(lambda: target.row("contact", stale)["account_name__c"] == "Renamed")
    assert target.row("contact", current) == before
    only_what_events_lack = r"SELECT Id,(IsDeleted,)?MasterRecordId,Account_Name__c FROM Contact"
    assert org.requests(only_what_events_lack)


@on_sqlite
def test_a_refresh_finds_rows_that_came_or_went_with_no_trace(sfmirror, org, target, accounts):
    with following(sfmirror, org, target, refresh_every="500ms") as follow:
        with org.transaction(silent=True) as unheard:
            unheard.delete(accounts[0], purge=True)
        org.fill("Account", 1, lambda n: {"Name": "Shared with the user just now"}, at="2005-01-01T00:00:00")
        follow.catch_up()
    assert tombstones(target) == {accounts[0]}


@on_sqlite
def test_a_delete_that_skips_the_recycle_bin_needs_no_read(sfmirror, org, target, accounts):
    with following(sfmirror, org, target) as follow, no_reads(org):
        org.delete(accounts[0], purge=True)
        follow.catch_up()
