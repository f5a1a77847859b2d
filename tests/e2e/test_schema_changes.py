"""Fields are added, retyped, removed and restored under a running `follow`."""

from decimal import Decimal

import pytest

from harness import assert_mirror_equals_org, wait_for_mirror
from harness.following import (NEXT_PAGE, REPAIR, column_state, following, no_reads, on_sqlite, on_two_pairs,
                               prefer_bulk, schema_changes)
from harness.shapes import in_every_shape
from harness.streaming import READS
from org import Field, address

pytestmark = in_every_shape

DESCRIBE = r"sobjects/Account/describe"


@pytest.fixture
def accounts(org):
    org.add_field("Account", Field("Code__c"))
    return org.fill("Account", 3, lambda n: {"Name": f"Account {n}", "Code__c": f"00{n + 1}"})


@pytest.mark.threaded
def test_each_kind_of_change_while_events_flow(sfmirror, org, target, transport, accounts):
    busy, quiet, _ = accounts
    with following(sfmirror, org, target) as follow:
        def go_through(change):
            count = len(schema_changes(target))
            change()
            follow.send_events_until(busy, lambda: len(schema_changes(target)) > count)
            follow.catch_up()

        go_through(lambda: org.add_field("Account", Field("Tier__c"), {busy: "1", quiet: "2"}))
        assert target.row("account", quiet)["tier__c"] == "2", "a row that raised no event gets its value too"

        go_through(lambda: org.retype_field("Account", "Code__c", "double", convert=Decimal))
        row = target.row("account", quiet)
        assert (row["code__c"], row["code__c__old1"]) == (2, "002")

        go_through(lambda: org.remove_field("Account", "Tier__c"))
        assert (column_state(target, "Tier__c"), target.row("account", quiet)["tier__c"]) == ("retired", "2")

        def restore_with_another_value():
            org.restore_field("Account", "Tier__c")
            with org.transaction(silent=True, stamp=False) as transaction:
                transaction.update(quiet, Tier__c="3")
        go_through(restore_with_another_value)
        assert (column_state(target, "Tier__c"), target.row("account", quiet)["tier__c"]) == ("live", "3")

    assert schema_changes(target) == [
        ("Tier__c", "added"), ("Code__c", "retyped"), ("Tier__c", "retired"), ("Tier__c", "added")]
    assert "Account.Tier__c was retired" in follow.process.stderr
    assert len(getattr(org, transport).subscriptions) == 1, "the stream never stopped"
    assert target.checkpoint()["events"] == org.bus.published


@on_two_pairs
@pytest.mark.parametrize("old_type, old_value, new_type, new_value", [
    pytest.param("date", "2020-02-03", "string", "soon", id="date-to-text"),
    pytest.param("boolean", True, "double", "1.5", id="checkbox-to-number"),
    pytest.param("date", "2020-02-03", "datetime", "2021-03-04T05:06:07Z", id="the-same-in-avro")])
def test_a_conversion_that_wipes_the_field(sfmirror, org, target, transport, old_type, old_value, new_type, new_value):
    org.add_field("Account", Field("Due__c", old_type))
    wiped, rewritten = org.fill("Account", 2, lambda n: {"Due__c": old_value})
    with following(sfmirror, org, target) as follow:
        before = target.row("account", wiped)["due__c"]
        org.retype_field("Account", "Due__c", new_type)
        follow.wait_for_rest()
        org.advance_clock(60)
        org.update(rewritten, Due__c=new_value)
        follow.catch_up()
    assert column_state(target, "Due__c") == "live"
    assert target.row("account", wiped).get("due__c__old1") == before


def test_each_retype_keeps_its_own_old_column(sfmirror, org, target, accounts):
    sfmirror.run("backfill", "Account")
    for new_type, convert in (("double", Decimal), ("string", "#{}".format)):
        org.retype_field("Account", "Code__c", new_type, convert)
        sfmirror.run("backfill", "Account")
    row = target.row("account", accounts[0])
    assert (row["code__c__old1"], row["code__c__old2"], row["code__c"]) == ("001", 1, "#1")


@on_sqlite
def test_a_conversion_within_one_sql_type_reloads_the_same_column(sfmirror, org, target, accounts):
    with following(sfmirror, org, target, refresh_every="300ms") as follow:
        org.retype_field("Account", "Code__c", "picklist", convert=lambda text: text[-1:])
        follow.catch_up()
    assert target.row("account", accounts[0])["code__c"] == "1"
    assert "code__c__old1" not in target.columns("account")


@on_two_pairs
def test_a_hidden_field_is_retired_and_loaded_when_it_shows_again(sfmirror, org, target, transport, accounts):
    with following(sfmirror, org, target) as follow:
        org.hide_field("Account", "Code__c")
        with org.transaction(gap=True) as transaction:
            transaction.update(accounts[0], Name="Read with a field that is gone", Code__c="Unseen")
        follow.catch_up()
        assert (column_state(target, "Code__c"), target.row("account", accounts[0])["code__c"]) == ("retired", "001")

        org.restore_field("Account", "Code__c")
        org.update(accounts[1], Code__c="The schema id is the same")
        follow.catch_up()
    assert target.row("account", accounts[0])["code__c"] == "Unseen"


def test_schemas_a_b_a_in_one_reply(sfmirror, org, target, transport, accounts):
    sobject = org.objects["Account"]
    with following(sfmirror, org, target) as follow:
        # With every read held back, only the events can bring their values.
        reads = org.faults.hold(READS, times=None)
        with org.lock:
            schema_a = org.event_schema("Account")
            org.update(accounts[0], Description="By A", Code__c="a")
            org.add_field("Account", Field("Tier__c", "double"))
            org.update(accounts[1], Description="By B", Tier__c=7, Code__c="b")
            schema_b, sobject.event_schema = sobject.event_schema, schema_a
            org.update(accounts[2], Description="By A again", Code__c="c")
            sobject.event_schema = schema_b
            org.create("Case", Subject="Ends the last of them")
        wait_for_mirror(target, org, "Account", follow.process)
        reads.release()
        follow.catch_up()
    assert [event.schema.id for event in org.bus.events[-4:-1]] == [schema_a.id, schema_b.id, schema_a.id]
    assert schema_changes(target) == [("Tier__c", "added")]
    assert not target.count("_sfmirror_rejected")


def test_a_schema_that_changes_within_a_transaction(sfmirror, org, target, transport, accounts):
    with following(sfmirror, org, target) as follow:
        reads = org.faults.hold(READS, times=None)
        with org.transaction() as transaction:
            transaction.update(accounts[0], Description="Before the change")
            org.add_field("Account", Field("Tier__c"))
            transaction.update(accounts[1], Description="After it", Tier__c="Gold")
        follow.wait_until(follow.has_applied_every_event)
        assert_mirror_equals_org(target, org, "Account")
        first, second = (target.row("account", account) for account in accounts[:2])
        assert first["_synced_at"] == second["_synced_at"], "they are one commit"
        reads.release()
        follow.catch_up()
    assert (target.checkpoint()["transactions"], target.checkpoint()["splits"]) == (2, 0)


@on_sqlite
def test_a_replayed_older_schema_changes_nothing(sfmirror, org, target, transport, accounts):
    with following(sfmirror, org, target) as follow:
        org.update(accounts[0], Code__c="12")
        old_event = org.bus.events[-1]
        org.advance_clock(5)
        org.retype_field("Account", "Code__c", "double", convert=Decimal)
        org.add_field("Account", Field("Tier__c"))
        org.update(accounts[0], Code__c=13, Tier__c="Gold")
        follow.catch_up()
        before = schema_changes(target), target.columns("account")

        org.bus.duplicate(old_event)
        follow.catch_up()
    assert (schema_changes(target), target.columns("account")) == before


@on_two_pairs
def test_a_describe_that_lags_is_asked_for_again(sfmirror, org, target, transport, accounts):
    with following(sfmirror, org, target) as follow:
        describes = len(org.requests(DESCRIBE))
        org.lag_describe("Account", times=2)
        org.add_field("Account", Field("Tier__c"), {accounts[1]: "Quiet"})
        org.update(accounts[0], Name="The only event", Tier__c="Gold")
        follow.catch_up()
    assert len(org.requests(DESCRIBE)) - describes == 3


@on_sqlite
@pytest.mark.parametrize("read", ["rest", "bulk"])
def test_a_field_removed_just_before_the_load_asks_for_it(sfmirror, org, target, accounts, read):
    if read == "bulk":
        prefer_bulk(org)
    removal = org.faults.before(r"SELECT Id.*Code__c", lambda: org.remove_field("Account", "Code__c"))
    sfmirror.run("backfill", "Account")
    assert removal.hits == 1 and bool(org.bulk.jobs) == (read == "bulk")
    assert_mirror_equals_org(target, org, "Account", all_fields=True)
    assert (column_state(target, "Code__c"), target.object_state("Account")) == ("retired", "live")


def test_a_field_removed_between_two_pages_of_a_load(sfmirror, org, target, accounts):
    org.rest.page_size = 2
    org.faults.before(NEXT_PAGE, lambda: org.remove_field("Account", "Code__c"))
    sfmirror.run("backfill", "Account")
    assert_mirror_equals_org(target, org, "Account", all_fields=True)
    assert schema_changes(target) == [("Code__c", "retired")]


@on_sqlite
def test_a_field_removed_just_before_a_repair_asks_for_it(sfmirror, org, target, accounts):
    with following(sfmirror, org, target) as follow:
        org.faults.before(REPAIR, lambda: org.remove_field("Account", "Code__c"))
        with org.transaction(gap=True) as transaction:
            transaction.update(accounts[0], Name="Only a read can tell")
        follow.wait_for_rest()
        follow.catch_up()
    assert schema_changes(target) == [("Code__c", "retired")]


def test_a_column_load_reads_one_field_and_never_overwrites_a_newer_event(sfmirror, org, target, accounts):
    with following(sfmirror, org, target) as follow:
        export = org.faults.hold(r"SELECT Id,\s*(IsDeleted,\s*)?Tier__c FROM Account")
        org.add_field("Account", Field("Tier__c"), dict.fromkeys(accounts, "Exported"))
        org.update(accounts[0], Name="Brings the new schema id")
        export.wait()
        assert column_state(target, "Tier__c") == "loading"

        # These events are not read again for being close to the change, and no repair can mend a wrong value.
        follow.wait_until(lambda: follow.has_applied_every_event() and not target.count("_sfmirror_repair"))
        org.advance_clock(60)
        org.update(accounts[1], Tier__c="Newer")
        org.delete(accounts[2])
        follow.wait_until(follow.has_applied_every_event)
        repair = org.faults.hold(REPAIR)
        export.release()
        follow.wait_until(lambda: target.row("account", accounts[0])["tier__c"] and repair.hits)
        assert target.row("account", accounts[1])["tier__c"] == "Newer"
        assert target.row("account", accounts[2]) is None
        repair.release()
        follow.catch_up()


@on_two_pairs
def test_a_new_compound_streams_with_no_reads_once_it_is_loaded(sfmirror, org, target, transport, accounts):
    with following(sfmirror, org, target) as follow:
        org.add_field("Account", address("Site__c"))
        org.update(accounts[0], Site__City__s="Oslo", Site__Latitude__s="59.9")
        follow.catch_up()
        org.advance_clock(60)
        with no_reads(org):
            org.update(accounts[0], Site__City__s=None, Site__Street__s="1 Quay")
            follow.catch_up()
    assert "site__c" not in target.columns("account")


@on_sqlite
def test_a_refresh_finds_a_field_that_no_event_has_shown(sfmirror, org, target, accounts):
    with following(sfmirror, org, target, refresh_every="300ms") as follow:
        org.add_field("Account", Field("Tier__c"), {accounts[0]: "Gold"})
        follow.catch_up()
    assert schema_changes(target) == [("Tier__c", "added")]
