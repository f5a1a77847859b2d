"""Orgs that are slow, quiet, tight-lipped or wrong about the time: runs must still end, and mirrors end right."""

import pytest

from harness import assert_mirror_equals_org, wait_for_mirror
from harness.following import NEXT_PAGE, following, of_object, on_sqlite
from harness.streaming import start_streaming


def keep_quiet(org):
    org.pubsub.keepalive_every, org.cometd.hold = 120, 100


@on_sqlite
def test_a_fault_that_returns_at_the_same_page_is_backed_off_from(sfmirror, org, target):
    org.fill("Account", 10)
    org.rest.page_size = 4
    org.faults.error(NEXT_PAGE, 400, "INVALID_QUERY_LOCATOR", "invalid query locator", times=None)
    with sfmirror.start("backfill", objects="Account") as backfill:
        backfill.wait_for_log(r"will try again in 2s")


def test_a_read_that_starts_over_counts_its_rows_once(sfmirror, org, target):
    org.fill("Account", 10)
    org.rest.page_size = 4
    org.faults.error(NEXT_PAGE, 400, "INVALID_QUERY_LOCATOR", "invalid query locator", skip=1)
    assert "load finished, 10 rows read" in sfmirror.run("backfill", objects="Account").stderr
    assert of_object(target, "Account", "row_count") == 10


@on_sqlite
def test_until_idle_ends_although_some_audit_is_always_running(sfmirror, org, target):
    for name, seconds in {"Account": 0.31, "Case": 0.47, "Contact": 0.39, "Employee__c": 0.23}.items():
        org.faults.hold(f"FROM {name} WHERE", seconds, times=None)
    sfmirror.run("follow", "--until-idle", "1s", audit_every="100ms", audit_delay="1s")
    assert target.checkpoint()["state"] == "stopped"


@on_sqlite
def test_until_idle_exits_4_if_an_object_could_not_be_loaded(sfmirror, org, target):
    org.fill("Case", 3)
    org.faults.error("FROM Account", 403, "INSUFFICIENT_ACCESS", "no access", times=None)
    follow = sfmirror.run("follow", "--until-idle", "200ms", objects="Account,Case", expect=4)
    assert "Account is not up to date" in follow.stderr
    assert_mirror_equals_org(target, org, "Case")


@on_sqlite
def test_a_clock_that_ran_ahead_leaves_no_hole(sfmirror, org, target):
    account = org.create("Account", Name="Before")
    org.clock_offset += 3600
    sfmirror.run("backfill", objects="Account")
    org.clock_offset -= 3600
    org.update(account, Name="After")
    assert "clock has gone back" in sfmirror.run("backfill", objects="Account").stderr
    assert target.row("account", account)["name"] == "After"


@on_sqlite
def test_an_object_is_polled_until_an_event_proves_it_on_a_channel_that_cannot_be_listed(sfmirror, org, target):
    org.faults.error("tooling", 404, "NOT_FOUND", "The requested resource does not exist", times=None)
    org.bus.deselect("Contact")
    contact = org.create("Contact", LastName="Before")
    with following(sfmirror, org, target, "Account,Contact", poll_every="500ms") as follow:
        org.update(contact, LastName="After")
        wait_for_mirror(target, org, "Contact", process=follow.process)


@on_sqlite
def test_a_quiet_stream_is_streaming_again_before_its_first_keepalive(sfmirror, org, target, transport):
    keep_quiet(org)
    org.bus.spend_allowance(0)
    with sfmirror.start("follow", objects="Account", poll_every="1s", event_reserve="0%") as follow:
        follow.wait_until(lambda: target.checkpoint()["state"] == "polling")
        org.bus.restore_allowance()
        follow.wait_until(lambda: target.checkpoint()["state"] == "streaming")


@on_sqlite
@pytest.mark.slow
def test_a_quiet_stream_outlives_one_revoked_token_after_another(sfmirror, org, target, transport):
    keep_quiet(org)
    with sfmirror.start("follow", objects="Account") as follow:
        for logins in (1, 2):
            follow.wait_until(lambda: org.live_subscriptions and org.oauth.logins == logins)
            with pytest.raises(AssertionError):
                follow.wait_until(lambda: org.oauth.logins > logins, timeout=4)
            org.oauth.revoke()
        follow.wait_until(lambda: org.oauth.logins == 3)


@on_sqlite
def test_a_partial_object_has_the_mass_delete_stop_too(sfmirror, org, target):
    with start_streaming(sfmirror, org, target, "--no-backfill") as follow:
        with org.transaction() as transaction:
            ids = [transaction.create("Account", Name=f"Account {n}") for n in range(150)]
        follow.wait_until(lambda: target.count("account") == 151)
        org.objects["Account"].unshared = set(ids)
        with org.transaction() as transaction:
            transaction.wildcard("Account")
        follow.wait_until(lambda: target.object_state("Account") == "failed")
        assert target.count("account") == 151
