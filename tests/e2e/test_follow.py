"""`follow` loads the org and keeps up with it, on both transports and both databases."""

import signal

import pytest

from harness import assert_mirror_equals_org, wait_for_mirror
from harness.history import EMPLOYEE, play_history
from harness.recorded import assert_stored, plain
from harness.shapes import in_every_shape
from harness.streaming import READS, owes_nothing, replay_id_text, start_streaming, wait_for_events
from org import Field, catalog

pytestmark = in_every_shape

on_sqlite = pytest.mark.parametrize("target", ["sqlite"], indirect=True)
BOTH_COUNTS = 'SELECT (SELECT count(*) FROM account), (SELECT count(*) FROM "case")'


def stop(follow, org, how=signal.SIGTERM):
    """Also ends the org's side of the subscription, which could otherwise take events that a test is counting."""
    follow.stop(how=how)
    org.drop_connections()


@pytest.mark.threaded
def test_a_load_and_then_every_kind_of_change(sfmirror, org, target, transport):
    org.fill("Account", 30)
    org.fill("Case", 5)
    org.fill("Employee__c", 2, lambda n: EMPLOYEE)
    with start_streaming(sfmirror, org, target) as follow:
        assert_mirror_equals_org(target, org, all_fields=True)
        reads = len(org.requests(READS))

        play_history(org)
        wait_for_events(target, org.bus.published, follow)

        assert_mirror_equals_org(target, org)
        assert owes_nothing(target) and len(org.requests(READS)) == reads, "the events said all there was to say"
    assert target.count("_sfmirror_rejected") == 0


def test_the_checkpoint_and_the_row_name_the_last_transaction(sfmirror, org, target, transport):
    org.pubsub.keepalive_every = 3600
    with start_streaming(sfmirror, org, target, objects="Account") as follow:
        with org.transaction() as transaction:
            kept, removed = (transaction.create("Account", Name=name) for name in ("Kept", "Removed"))
        with org.transaction() as last:
            last.delete(removed)
            last.update(kept, Name="Renamed")
        wait_for_events(target, 5, follow)
        follow.wait_until(lambda: target.checkpoint()["state"] == "streaming")

    expected = {"transport": transport, "channel": "/data/ChangeEvents", "org_id": org.id, "state": "stopped",
                "replay_id": replay_id_text(org, transport, last.events[-1].position), "transaction_key": last.key,
                "transactions": 3, "last_error": None}
    checkpoint = target.checkpoint()
    assert {name: checkpoint[name] for name in expected} == expected
    assert_stored(target, "account", kept, _transaction_key=last.key, _commit_user=org.user_id,
                  _commit_at=plain(checkpoint["commit_at"]))
    assert target.query("SELECT object, id, deleted_by FROM _sfmirror_deleted") == [("Account", removed, org.user_id)]


@pytest.mark.threaded
def test_rows_changed_between_their_export_and_the_end_of_the_load(sfmirror, org, target, transport):
    updated, deleted, purged, revived, *_ = org.fill("Account", 10)
    with org.transaction(silent=True) as transaction:
        transaction.delete(revived)
    export = org.faults.hold(r"SELECT Id,.*FROM Account")
    with sfmirror.start("follow", objects="Account") as follow:
        export.wait()
        follow.wait_until(lambda: org.live_subscriptions)
        org.update(updated, Name="Changed after its export")
        org.delete(deleted)
        org.delete(purged, purge=True)
        org.undelete(revived)
        org.create("Account", Name="Created after the export")
        wait_for_events(target, 5, follow)
        assert target.object_state("Account") == "loading"

        export.release()
        follow.wait_until(lambda: target.object_state("Account") == "live" and owes_nothing(target))
    assert_mirror_equals_org(target, org)


@pytest.mark.threaded
def test_a_reader_never_sees_part_of_a_transaction(sfmirror, org, target, transport):
    org.pubsub.reply_size = org.cometd.reply_size = 40
    seen = set()

    def watch_until(condition):
        follow.wait_until(lambda: seen.update(target.query(BOTH_COUNTS)) or condition())

    stop(start_streaming(sfmirror, org, target, objects="Account,Case"), org)
    org.bus.hold(after=130)
    with org.transaction() as transaction:
        for number in range(125):
            account = transaction.create("Account", Name=f"Account {number}")
            transaction.create("Case", AccountId=account, Subject=f"Case {number}")

    # The transaction must outlast any pause of a busy machine, so the next one ends it, and not `settle`.
    with sfmirror.start("follow", objects="Account,Case", settle="10m") as follow:
        watch_until(lambda: org.bus.delivered == 1 + 130)
        subscriptions = getattr(org, transport).subscriptions
        before = len(subscriptions)
        org.drop_connections()
        watch_until(lambda: len(subscriptions) > before)
        org.bus.release()
        org.create("Account", Name="The next transaction")
        watch_until(lambda: (126, 125) in seen)
    assert seen == {(1, 0), (126, 125)}
    assert target.checkpoint()["events"] == 1 + 250


def test_a_restart_goes_on_from_the_checkpoint(sfmirror, org, target, transport):
    account, = org.fill("Account", 1)
    stop(start_streaming(sfmirror, org, target, objects="Account"), org, signal.SIGINT)
    reads = len(org.requests(READS))
    org.update(account, Name="Changed while it was stopped")

    with sfmirror.start("follow", "--from", "latest", objects="Account") as follow:
        wait_for_events(target, 2, follow)

    assert_mirror_equals_org(target, org)
    assert org.bus.delivered == 2, "a replay spends the org's allowance"
    assert len(org.requests(READS)) == reads


@on_sqlite
def test_a_stop_signal_does_not_end_a_transaction(sfmirror, org, target, transport):
    stop(start_streaming(sfmirror, org, target, objects="Account"), org)
    org.bus.hold(after=2)
    with org.transaction() as transaction:
        for number in range(3):
            transaction.create("Account", Name=f"Account {number}")

    with sfmirror.start("follow", objects="Account", settle="10m") as follow:
        follow.wait_until(lambda: org.bus.delivered == 3)
    assert target.count("account") == 1

    org.bus.release()
    with sfmirror.start("follow", objects="Account") as follow:
        wait_for_events(target, 4, follow)
    assert_mirror_equals_org(target, org)


@on_sqlite
@pytest.mark.parametrize("start, expected", [("latest", []), ("earliest", ["a", "b", "c"]), ("replay id", ["b", "c"])])
def test_from_places_a_first_start(sfmirror, org, target, transport, start, expected):
    for name in "abc":
        org.create("Account", Name=name)
    if start == "replay id":
        start = replay_id_text(org, transport, org.bus.events[0].position)

    with sfmirror.start("follow", "--no-backfill", "--from", start, objects="Account") as follow:
        follow.wait_until(lambda: org.live_subscriptions)
        last = org.create("Account", Name="d")
        follow.wait_until(lambda: target.row("account", last))

    assert sorted(row["name"] for row in target.rows("account").values()) == [*expected, "d"]


@on_sqlite
def test_until_idle_finishes_the_work_and_exits(sfmirror, org, target, transport):
    org.fill("Account", 20)
    org.faults.hold(r"SELECT Id,.*FROM Account", seconds=0.5)
    sfmirror.run("follow", "--until-idle", "200ms", objects="Account")
    assert_mirror_equals_org(target, org, all_fields=True)
    assert (target.object_state("Account"), target.checkpoint()["state"]) == ("live", "stopped")

    org.create("Account", Name="Between two runs")
    sfmirror.run("follow", "--until-idle", "3s", objects="Account")
    assert_mirror_equals_org(target, org)


@on_sqlite
def test_no_backfill_leaves_an_object_partial_until_a_run_loads_it(sfmirror, org, target, transport):
    touched, _ = org.fill("Account", 2, lambda n: {"Name": f"Old {n}", "Phone": "555"})
    with start_streaming(sfmirror, org, target, "--no-backfill", objects="Account") as follow:
        assert (target.count("account"), target.object_state("Account")) == (1, "partial")
        org.update(touched, Name="New")
        follow.wait_until(lambda: target.row("account", touched) and owes_nothing(target))
        assert_stored(target, "account", touched, name="New", phone="555")
        assert target.count("account") == 2

    with sfmirror.start("follow", objects="Account") as follow:
        follow.wait_until(lambda: target.object_state("Account") == "live")
    assert_mirror_equals_org(target, org)


@on_sqlite
def test_without_objects_it_mirrors_what_the_channel_carries(sfmirror, org, target, transport):
    org.bus.deselect("Contact")
    for name in org.objects:
        org.fill(name, 2)
    with start_streaming(sfmirror, org, target) as follow:
        assert_mirror_equals_org(target, org, "Account,Case,Employee__c")
        assert "contact" not in target.tables()

        org.bus.select("Contact")
        org.create("Contact", LastName="Selected while it runs")
        wait_for_mirror(target, org, "Contact", process=follow)


@on_sqlite
def test_objects_are_found_from_events_where_setup_may_not_be_read(sfmirror, org, target):
    org.permissions.view_setup = org.permissions.customize_application = False
    org.fill("Case", 3)
    with sfmirror.start("follow") as follow:
        follow.wait_until(lambda: org.live_subscriptions)
        org.create("Case", Subject="Announces its object")
        wait_for_mirror(target, org, "Case", process=follow)


@on_sqlite
@pytest.mark.parametrize("status", [404, 500])
def test_it_does_without_the_event_schema_resource(sfmirror, org, target, status):
    org.fill("Account", 2)
    broken = org.faults.error("/eventSchema", status, times=None)
    start_streaming(sfmirror, org, target, objects="Account").stop()
    assert broken.hits
    assert_mirror_equals_org(target, org)


@on_sqlite
def test_events_of_other_objects_are_passed_over(sfmirror, org, target):
    with start_streaming(sfmirror, org, target, objects="account") as follow:
        with org.transaction() as transaction:
            transaction.create("Case", Subject="Not wanted")
            transaction.create("Account", Name="Wanted")
        wait_for_mirror(target, org, "Account", process=follow)
    assert "case" not in target.tables()


@on_sqlite
def test_a_field_first_seen_in_an_event_gets_a_column(sfmirror, org, target, transport):
    with start_streaming(sfmirror, org, target, objects="Account") as follow:
        org.add_field("Account", Field("Renewal__c", "date"))
        account = org.create("Account", Name="New", Renewal__c="2027-01-31")
        wait_for_mirror(target, org, process=follow)
    assert_stored(target, "account", account, renewal__c="2027-01-31")


@on_sqlite
def test_a_person_account_has_its_name_joined(sfmirror, make_org, target, transport):
    org = make_org([catalog.account(person_accounts=True)])
    sfmirror.settings.update(org.settings())
    with start_streaming(sfmirror, org, target) as follow:
        person = org.create("Account", Salutation="Ms.", FirstName="Ana", LastName="Lind", PersonMailingCity="Oslo")
        org.update(person, FirstName="Anna")
        wait_for_events(target, 3, follow)
    assert_stored(target, "account", person, name="Anna Lind", salutation="Ms.", personmailingcity="Oslo")


def test_soft_deletes_keep_the_row(sfmirror, org, target):
    gone, back = org.fill("Account", 2)
    with start_streaming(sfmirror, org, target, objects="Account", deletes="soft") as follow:
        org.delete([gone, back])
        org.undelete(back)
        wait_for_events(target, 3, follow)
    assert_stored(target, "account", gone, name="Account 0", isdeleted=True)
    assert_stored(target, "account", back, name="Account 1", isdeleted=False)


def test_a_second_writer_is_turned_away(sfmirror, org, target):
    with start_streaming(sfmirror, org, target, objects="Account") as follow:
        assert "writer" in sfmirror.run("follow", objects="Account", expect=6).stderr
        org.create("Account", Name="The first goes on")
        wait_for_mirror(target, org, process=follow)
