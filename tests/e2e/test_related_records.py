"""Changes that spread to other records, or that Salesforce makes by itself: merges, cascades, archiving, enrichment."""

import pytest

from harness.following import QUICK_AUDITS, following, no_reads, on_two_pairs, tombstones
from org import catalog


def fate(target, record_id):
    row = target.row("account", record_id)
    return bool(row["isdeleted"]), row["masterrecordid"]


@on_two_pairs
def test_a_flagged_row_names_the_record_that_it_was_merged_into(sfmirror, org, target, transport):
    winner, loser, deleted = org.fill("Account", 3)
    contact, = org.fill("Contact", 1, lambda n: {"AccountId": loser, "LastName": "Moved"})
    with following(sfmirror, org, target, "Account,Contact", deletes="soft") as follow:
        org.merge(winner, [loser], Phone="1")
        org.delete(deleted)
        follow.catch_up(soft_deletes=True)
        assert [fate(target, account) for account in (winner, loser, deleted)] == [
            (False, None), (True, winner), (True, None)]
        assert target.row("contact", contact)["accountid"] == winner
        assert target.value("SELECT deleted_by FROM _sfmirror_deleted WHERE id = ?", loser) == org.user_id

        org.undelete(loser)
        follow.catch_up(soft_deletes=True)
        assert fate(target, loser) == (False, None)


def test_a_merge_that_a_read_finds_names_the_winner(sfmirror, org, target):
    sfmirror.settings.update(objects="Account", deletes="soft")
    winner, loser = org.fill("Account", 2)
    sfmirror.run("backfill")
    org.merge(winner, [loser])

    sfmirror.run("backfill")

    assert fate(target, loser) == (True, winner)
    before = target.rows("account")
    sfmirror.run("backfill", "--full")
    assert target.rows("account") == before


@on_two_pairs
def test_a_merge_costs_no_read_when_deletes_are_hard(sfmirror, org, target, transport):
    winner, loser = org.fill("Account", 2)
    org.fill("Contact", 2, lambda n: {"AccountId": loser, "LastName": "Moved"})
    with following(sfmirror, org, target, "Account,Contact") as follow, no_reads(org):
        org.merge(winner, [loser], Phone="1")
        follow.catch_up()


@on_two_pairs
def test_children_that_a_merge_moves_unannounced_are_found_by_the_audit(sfmirror, org, target, transport):
    winner, loser = org.fill("Account", 2)
    org.fill("Contact", 2, lambda n: {"AccountId": loser, "LastName": "Moved"})
    with following(sfmirror, org, target, "Account,Contact", **QUICK_AUDITS) as follow:
        org.merge(winner, [loser], announce_children=False)
        follow.catch_up()


def test_many_purged_records_do_not_stop_an_object_that_was_never_loaded(sfmirror, org, target):
    """Asking whether each was merged is not what removes them."""
    with sfmirror.start("follow", "--no-backfill", objects="Account", deletes="soft") as follow:
        follow.wait_until(lambda: target.checkpoint().get("replay_id"))
        org.advance_clock(60)
        with org.transaction() as transaction:
            ids = [transaction.create("Account", Name="Brief") for _ in range(110)]
        follow.wait_until(lambda: target.count("account") == 110 and not target.count("_sfmirror_repair"))
        org.delete(ids, purge=True)
        follow.wait_until(lambda: len(tombstones(target)) == 110 and not target.count("_sfmirror_repair"))
        assert target.object_state("Account") == "partial"


@on_two_pairs
@pytest.mark.parametrize("deletes", ["hard", "soft"])
def test_details_go_and_return_with_their_master(sfmirror, org, target, transport, deletes):
    org.add_object(catalog.invoice())
    org.add_object(catalog.invoice_line(), select=False)
    org.cascades = True
    account, = org.fill("Account", 1)
    contacts = org.fill("Contact", 2, lambda n: {"AccountId": account, "LastName": "Child"})
    invoice, = org.fill("Invoice__c", 1)
    lines = org.fill("Invoice_Line__c", 2, lambda n: {"Invoice__c": invoice})
    objects = "Account,Contact,Invoice__c,Invoice_Line__c"
    with following(sfmirror, org, target, objects, deletes=deletes, poll_every="300ms") as follow:
        for change, gone in ((org.delete, {account, invoice, *contacts, *lines}), (org.undelete, set())):
            change(account)
            change(invoice)
            follow.catch_up(soft_deletes=deletes == "soft")
            assert tombstones(target) == gone


def test_a_lookup_that_a_delete_clears_silently_is_found_among_many(sfmirror, org, target):
    org.cascades = True
    sfmirror.settings["objects"] = "Account,Employee__c"
    kept, doomed = org.fill("Account", 2)
    staff = org.fill("Employee__c", 2000, lambda n: {"Account__c": doomed if n == 1234 else kept})
    sfmirror.run("backfill")
    org.delete(doomed)
    org.advance_clock(25 * 3600)

    sfmirror.run("backfill")

    assert target.row("employee__c", staff[1234])["account__c"] is None
    assert target.value("SELECT count(*) FROM employee__c WHERE account__c = ?", kept) == 1999


@on_two_pairs
def test_an_archived_activity_stays(sfmirror, org, target, transport):
    org.add_object(catalog.task())
    before, announced, silent = org.fill("Task", 3, lambda n: {"Subject": "Call"})
    org.archive(before)
    with following(sfmirror, org, target, "Account,Task", refresh_every="1s") as follow:
        org.archive(announced)
        org.drift(silent, IsArchived=True)
        follow.wait_until(lambda: target.value("SELECT count(*) FROM task WHERE isarchived") == 3)
        follow.catch_up()
    assert not tombstones(target)
    sfmirror.run("verify", "Task")


@on_two_pairs
@pytest.mark.parametrize("deletes", ["hard", "soft"])
def test_an_enriched_channel_leaves_the_mirror_right(sfmirror, org, target, transport, deletes):
    """Enriched fields show the record as it is at delivery, and a merged event comes as several with one replay id."""
    channel = "/data/Rich__chn"
    org.bus.select("Account", channel=channel, enriched=["Phone", "BillingAddress"])
    ids = org.fill("Account", 4, lambda n: {"Name": "Old", "Phone": str(n), "BillingCity": "Oslo"})
    with following(sfmirror, org, target, channel=channel, deletes=deletes) as follow:
        org.bus.hold()
        org.update(ids, Name="All at once")
        org.update(ids[0], Phone=None, BillingCity="Bergen")
        org.update(ids[0], Name="Later")
        org.update(ids[1], BillingStreet="Storgata")
        org.update(ids[1], BillingCity=None, Phone="9")
        org.delete(ids[2])
        org.bus.release()
        follow.catch_up(soft_deletes=deletes == "soft")
