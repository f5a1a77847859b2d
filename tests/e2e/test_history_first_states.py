"""What a record's versions keep when it changes, or the run stops, before its doubt has ended."""

from harness.following import NEXT_PAGE, following, on_sqlite, on_two_pairs
from harness.streaming import owes_nothing
from harness.versions import assert_history_is_sound, versions


@on_two_pairs
def test_a_record_that_changes_during_the_first_load_keeps_the_state_that_was_loaded(sfmirror, org, target, transport):
    changed, deleted, purged, *_ = sorted(org.fill("Account", 5, lambda n: {"Name": "Loaded"}))
    org.rest.page_size = 3
    last_page = org.faults.hold(NEXT_PAGE)
    with sfmirror.start("follow", objects="Account", history="Account") as follow:
        follow.wait_until(lambda: target.count("account") == 3 and org.live_subscriptions)
        org.update(changed, Name="Changed")
        org.delete(deleted)
        with org.transaction(gap=True) as transaction:
            transaction.delete(purged, purge=True)
        follow.wait_until(lambda: target.count("account") == 1)
        last_page.release()
        org.advance_clock(5)
        follow.wait_until(lambda: owes_nothing(target) and not target.count("_sfmirror_doubt"))
    first = ("load", "Loaded", False)
    assert [versions(target, record, "_change", "name", "isdeleted") for record in (changed, deleted, purged)] == [
        [first, ("read", "Changed", False)], [first, ("read", "Loaded", True)], [first, ("read", "Loaded", True)]]
    assert_history_is_sound(target, org)


@on_sqlite
def test_a_run_that_is_stopped_leaves_each_open_version_equal_to_its_row(sfmirror, org, target):
    account, = org.fill("Account", 1)
    with following(sfmirror, org, target, history="Account") as follow:
        org.bus.hold(after=1)
        with org.transaction(gap=True) as transaction:
            transaction.update(account, Name="Unannounced")
        org.update(account, Phone="1")
        follow.wait_until(lambda: target.row("account", account)["name"] == "Unannounced" and owes_nothing(target))
    assert versions(target, account, "_change") == ["load", "read"]
    assert_history_is_sound(target, org)
    org.bus.release()
    sfmirror.run("follow", "--until-idle", "100ms", history="Account")
    assert_history_is_sound(target, org)


@on_sqlite
def test_a_run_that_ends_by_itself_repairs_a_row_that_no_keepalive_has_vouched_for(sfmirror, org, target):
    account, = org.fill("Account", 1)
    with following(sfmirror, org, target, history="Account"):
        pass
    org.pubsub.keepalive_every = 3600
    # The read lands ahead of the next event, and by more than a run would wait.
    org.drift(account, Name="Read")
    org.advance_clock(60)
    sfmirror.run("backfill", "--full", history="Account")
    org.advance_clock(-30)
    org.update(account, Phone="1")
    sfmirror.run("follow", "--until-idle", "100ms", history="Account")
    assert versions(target, account, "name", "phone")[-1] == ("Read", "1")
    assert owes_nothing(target)
