"""Events that carry no values, or none that can be read, still end in the right rows."""

import pytest

from harness import wait_until
from harness.following import (QUICK_AUDITS, REPAIR, findings, following, following_again, no_reads, on_sqlite,
                               on_two_pairs, tombstones)
from harness.shapes import in_every_shape

pytestmark = in_every_shape


@pytest.fixture
def accounts(org):
    return org.fill("Account", 6, lambda n: {"Name": f"Account {n}", "Phone": "555"})


def test_each_gap_type_is_read_from_the_org(sfmirror, org, target, transport, accounts):
    updated, deleted, purged, undeleted, *_ = accounts
    with following(sfmirror, org, target) as follow:
        org.delete(undeleted)
        follow.catch_up()
        repairs = len(org.requests(REPAIR))
        with org.transaction(gap=True) as transaction:
            transaction.create("Account", Name="Created")
            transaction.update(updated, Name="Updated", Phone=None)
            transaction.delete(deleted)
            transaction.delete(purged, purge=True)
            transaction.undelete(undeleted)
        follow.catch_up(all_fields=True)
    assert tombstones(target) == {deleted, purged}
    assert len(org.requests(REPAIR)) == repairs + 1, "one call serves them all"


@on_sqlite
def test_the_org_decides_and_not_the_gaps_type(sfmirror, org, target, accounts):
    with following(sfmirror, org, target) as follow:
        with org.transaction(silent=True) as unheard:
            unheard.delete(accounts[1])
            never_seen = unheard.create("Account", Name="Never seen")
            unheard.delete(never_seen, purge=True)
        with org.transaction() as transaction:
            transaction.announce("Account", "GAP_DELETE", [accounts[0], never_seen])
            transaction.announce("Account", "GAP_UPDATE", accounts[1])
        follow.catch_up()
    assert target.row("account", accounts[0]) and not target.row("account", accounts[1])


def test_a_gap_delete_flags_the_row_where_deletes_are_soft(sfmirror, org, target, accounts):
    with following(sfmirror, org, target, deletes="soft") as follow:
        with org.transaction(gap=True) as transaction:
            transaction.delete(accounts[0], purge=True)
        follow.catch_up(soft_deletes=True)
    row = target.row("account", accounts[0])
    assert row["isdeleted"] and row["name"] == "Account 0"


@on_two_pairs
@pytest.mark.parametrize("announcement", ["overflow", "wildcard"])
def test_an_event_for_a_whole_object_reloads_it(sfmirror, org, target, transport, accounts, announcement):
    with following(sfmirror, org, target, "Account,Case") as follow:
        untouched = target.row("account", accounts[5])
        options = {"overflow_after": 1} if announcement == "overflow" else {"silent": True}
        with org.transaction(stamp=False, **options) as transaction:
            transaction.update(accounts[0], Name="The first of many")
            transaction.update(accounts[1], Name="Unannounced")
            transaction.create("Account", Name="Unannounced too")
            transaction.delete(accounts[2])
            transaction.delete(accounts[3], purge=True)
        reads_of_cases = len(org.requests("FROM Case"))
        if announcement == "wildcard":
            with org.transaction() as transaction:
                transaction.wildcard("Account")
        follow.catch_up()
    assert tombstones(target) == set(accounts[2:4])
    assert target.row("account", accounts[5]) == untouched
    assert len(org.requests("FROM Case")) == reads_of_cases


@on_two_pairs
def test_an_unknown_change_type_is_read_from_the_org(sfmirror, org, target, transport, accounts):
    with following(sfmirror, org, target) as follow:
        with org.transaction(silent=True) as unheard:
            unheard.update(accounts[0], Name="The winner")
            unheard.delete(accounts[1])
        with org.transaction() as transaction:
            transaction.announce("Account", "MERGE", accounts[:2])
        follow.catch_up()
    assert not findings(sfmirror, "problems")


@on_sqlite
def test_an_update_of_a_row_never_seen_brings_the_whole_row(sfmirror, org, target, transport):
    with following(sfmirror, org, target) as follow:
        unseen, = org.fill("Account", 1, lambda n: {"Name": "In no event"})
        org.update(unseen, Phone="555")
        follow.catch_up()


def test_a_queued_repair_shows_in_status_and_survives_a_kill(sfmirror, org, target, accounts):
    with following(sfmirror, org, target) as follow:
        repair = org.faults.hold(REPAIR)
        with org.transaction(gap=True) as transaction:
            transaction.update(accounts[0], Name="Behind a gap")
        repair.wait()
        assert follow.wait_until(lambda: findings(sfmirror, "warnings")["repairs_queued"])["hint"]
        follow.process.kill()
        repair.release()
    wait_until(target.is_free)
    with following_again(sfmirror, org, target) as follow:
        follow.catch_up()
    assert "repairs_queued" not in findings(sfmirror, "warnings")


@on_sqlite
def test_a_slow_repair_never_overwrites_a_later_event(sfmirror, org, target, accounts):
    with following(sfmirror, org, target) as follow:
        repair = org.faults.hold(REPAIR)
        with org.transaction(gap=True) as transaction:
            transaction.update(accounts[:2], Name="What the repair saw")
        repair.wait()
        org.update(accounts[0], Name="Later")
        org.delete(accounts[1])
        org.update(accounts[2], Name="Ends the transaction before it")
        follow.wait_until(lambda: org.bus.delivered == org.bus.published)
        repair.release()
        follow.catch_up()


@on_sqlite
def test_an_undecodable_event_is_shown_until_an_audit_has_made_up_for_it(sfmirror, org, target, accounts):
    with following(sfmirror, org, target) as follow:
        with org.transaction(corrupt=True) as transaction:
            transaction.update(accounts[0], Name="Lost in a bad payload")
        org.update(accounts[1], Name="The stream goes on")
        follow.wait_for_rest()
        assert target.row("account", accounts[1])["name"] == "The stream goes on"
        assert findings(sfmirror, "problems")["rejected"]["hint"]

    org.advance_clock(60)
    with following_again(sfmirror, org, target, **QUICK_AUDITS) as follow:
        follow.catch_up()
        follow.wait_until(lambda: not findings(sfmirror, "problems"))
    assert target.value("SELECT count(resolved_at) FROM _sfmirror_rejected") == 1


@on_two_pairs
def test_commit_numbers_beyond_a_double_are_kept_exactly(sfmirror, org, target, transport, accounts):
    with following(sfmirror, org, target) as follow, no_reads(org):
        for number in (2**53 + 1, 2**63 - 1):
            with org.transaction(commit_number=number) as transaction:
                transaction.update(accounts[0], Name=f"Commit {number}")
            follow.catch_up()
            assert target.row("account", accounts[0])["_commit_number"] == number


@on_two_pairs
def test_a_merged_event_sets_and_clears_on_every_record_and_keeps_the_rest(sfmirror, org, target, transport, accounts):
    with following(sfmirror, org, target) as follow, no_reads(org):
        org.update(accounts[:3], Industry="Shipping", Phone=None)
        follow.catch_up()
    assert len(org.bus.events[-1].record_ids) == 3


@on_two_pairs
def test_a_kill_between_the_halves_of_a_transaction_shows_neither(sfmirror, org, target, transport):
    with following(sfmirror, org, target, "Account,Contact"):
        pass
    org.drop_connections()
    org.bus.hold(after=1)
    with org.transaction() as transaction:
        account = transaction.create("Account", Name="One half")
        transaction.create("Contact", LastName="The other", AccountId=account)
    with following_again(sfmirror, org, target, settle="10m") as follow:
        follow.wait_until(lambda: org.bus.delivered == 2)
        follow.process.kill()
    wait_until(target.is_free)
    assert not target.row("account", account)
    org.bus.release()
    with following_again(sfmirror, org, target) as follow:
        follow.catch_up()
