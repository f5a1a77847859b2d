"""Polled objects whose time of change is unusual, cannot be filtered by, or is missing."""

from datetime import datetime, timedelta

from harness import assert_mirror_equals_org, wait_for_mirror
from harness.following import findings, following, of_object
from org import Field, SObject, catalog


def queries_of(org, name):
    return [request.text for request in org.requests(rf"SELECT Id.* FROM {name}\b")]


def add_thing(org, *unfilterable):
    org.add_object(SObject("Thing__c", [Field("Name")], cdc=False))
    for name in unfilterable:
        org.alter_field("Thing__c", name, filterable=False, sortable=False)


def instant(value):
    return datetime.fromisoformat(value) if isinstance(value, str) else value


def test_the_next_stamp_stands_in_for_one_that_cannot_be_filtered(sfmirror, org, target):
    add_thing(org, "SystemModstamp")
    changed, _ = org.fill("Thing__c", 2)
    sfmirror.run("backfill", "Thing__c")
    org.update(changed, Name="Changed")
    sfmirror.run("backfill", "Thing__c")

    assert_mirror_equals_org(target, org, "Thing__c", all_fields=True)
    assert org.requests("FROM Thing__c WHERE LastModifiedDate") and not org.requests("WHERE SystemModstamp")
    assert "no_stamp" not in findings(sfmirror, "warnings")


def test_login_history_is_polled_by_login_time(sfmirror, org, target):
    org.add_object(catalog.login_history())
    org.fill("LoginHistory", 3, lambda n: {"LoginTime": org.now() - timedelta(days=n + 1)})
    sfmirror.run("backfill", "LoginHistory")
    org.create("LoginHistory", LoginTime=org.now())
    run = sfmirror.run("backfill", "LoginHistory")

    assert_mirror_equals_org(target, org, "LoginHistory", all_fields=True)
    assert org.requests("FROM LoginHistory WHERE LoginTime >=") and "1 row read" in run.stderr
    sfmirror.run("verify")


def test_a_small_object_with_no_stamp_is_read_whole_at_each_poll(sfmirror, org, target):
    add_thing(org, "SystemModstamp", "LastModifiedDate")
    changed, _ = org.fill("Thing__c", 2)
    with following(sfmirror, org, target, "Account,Thing__c", poll_every="200ms") as follow:
        org.update(changed, Name="Changed")
        follow.catch_up()
    assert "read whole" in findings(sfmirror, "warnings")["no_stamp"]["message"]
    assert "read whole" in " ".join(sfmirror.run("check").stdout.split())

    org.alter_field("Thing__c", "SystemModstamp", filterable=True)
    sfmirror.run("backfill")
    assert "no_stamp" not in findings(sfmirror, "warnings")


def test_a_large_object_with_no_stamp_waits_for_the_refresh(sfmirror, org, target):
    add_thing(org, "SystemModstamp", "LastModifiedDate")
    org.add_object(SObject("Other__c", [Field("Name")], cdc=False))
    changed, *_ = org.fill("Thing__c", 2001)
    with following(sfmirror, org, target, "Account,Thing__c,Other__c", poll_every="200ms") as follow:
        reads, polls = len(queries_of(org, "Thing__c")), len(queries_of(org, "Other__c"))
        follow.wait_until(lambda: len(queries_of(org, "Other__c")) > polls + 3)
        assert len(queries_of(org, "Thing__c")) == reads
        status = sfmirror.run("status", "--json").json()
        assert [entry["lag_seconds"] for entry in status["objects"] if entry["object"] == "Thing__c"] == [0]

    loaded = len(queries_of(org, "Thing__c"))
    with sfmirror.start("follow", poll_every="200ms", refresh_every="1s") as process:
        process.wait_until(lambda: len(queries_of(org, "Thing__c")) > loaded)
        org.update(changed, Name="Changed")
        wait_for_mirror(target, org, "Thing__c", process=process)


def test_the_checkpoint_claims_no_more_than_a_polled_object_that_is_behind(sfmirror, org, target):
    add_thing(org)
    with following(sfmirror, org, target, "Account,Thing__c", poll_every="200ms") as follow:
        refusal = org.faults.error("FROM Thing__c", 503, "SERVER_UNAVAILABLE", "Try later", times=None)
        refusal.wait()
        org.advance_clock(120)
        org.create("Account", Name="Later")

        def synced_until(name):
            return instant(of_object(target, name, "synced_until"))
        follow.wait_until(lambda: synced_until("Account") - synced_until("Thing__c") > timedelta(seconds=100))
        claimed = instant(target.checkpoint()["synced_until"])
        assert claimed == synced_until("Thing__c") + timedelta(milliseconds=200)

        refusal.remove()
        follow.wait_until(lambda: instant(target.checkpoint()["synced_until"]) > claimed + timedelta(seconds=100))
