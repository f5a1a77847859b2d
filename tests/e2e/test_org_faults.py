"""Salesforce fails: what can pass is waited out, and what cannot is shown. Nothing is skipped either way."""

import time

import pytest

from harness import assert_mirror_equals_org, wait_for_mirror
from harness.following import on_sqlite
from harness.streaming import start_streaming, wait_for_events
from harness.watching import logs

pytestmark = on_sqlite
LATER_PAGE = r"GET \S+/query(All)?/\w"
PAGE_FAULTS = {
    "query timeout": lambda org: org.faults.error(LATER_PAGE, 400, "QUERY_TIMEOUT"),
    "HTML with status 200": lambda org: org.faults.html(LATER_PAGE, 200),
    "no reply": lambda org: org.faults.drop(LATER_PAGE),
    "cut off": lambda org: org.faults.cut(LATER_PAGE, 0.9),
    "expired cursor": lambda org: org.faults.before(LATER_PAGE, org.rest.expire_cursors),
    "revoked token": lambda org: org.faults.before(LATER_PAGE, org.oauth.revoke)}


@pytest.mark.parametrize("fault", PAGE_FAULTS)
def test_a_load_outlasts_a_fault_on_its_second_page(sfmirror, org, target, fault):
    org.fill("Account", 25)
    org.rest.page_size = 10
    rule = PAGE_FAULTS[fault](org)
    sfmirror.run("backfill", "Account")
    assert rule.hits == 1
    assert_mirror_equals_org(target, org, all_fields=True)


def test_a_reload_that_cannot_finish_is_not_done_and_removes_nothing(sfmirror, org, target):
    org.fill("Account", 25)
    org.rest.page_size = 10
    sfmirror.run("backfill", "Account")
    timeouts = org.faults.error("/query.*(FROM Account|/01g)", 400, "QUERY_TIMEOUT", times=None, skip=2)

    with sfmirror.start("backfill", "--full", "Account") as backfill:
        backfill.wait_until(lambda: "QUERY_TIMEOUT" in sfmirror.run("status", expect=None).stdout)
        assert (target.object_state("Account"), target.count("account")) == ("loading", 25)
        timeouts.remove()
        backfill.wait()
    assert target.object_state("Account") == "live"
    assert_mirror_equals_org(target, org)


def test_one_object_that_keeps_failing_does_not_stop_the_others(sfmirror, org, target):
    org.fill("Case", 3)
    account, = org.fill("Account", 1)
    refusal = org.faults.error("FROM Case", 400, "OPERATION_TOO_LARGE", times=None)
    with sfmirror.start("follow", objects="Case,Account", poll_every="1s") as follow:
        follow.wait_until(lambda: target.object_state("Case") == "failed" and org.live_subscriptions)
        org.update(account, Name="Streams on")
        wait_for_mirror(target, org, "Account", follow)
        assert "OPERATION_TOO_LARGE" in sfmirror.run("status", expect=1).stdout

        refusal.remove()
        follow.wait_until(lambda: target.object_state("Case") == "live")
    assert_mirror_equals_org(target, org)
    sfmirror.run("status")


def test_a_backfill_with_one_failed_object_loads_the_rest_and_exits_4(sfmirror, org, target):
    org.fill("Account", 3)
    org.faults.error("FROM Case", 400, "OPERATION_TOO_LARGE", times=None)
    assert "Case" in sfmirror.run("backfill", "Case", "Account", expect=4).stderr
    assert_mirror_equals_org(target, org, "Account")


def test_a_revoked_token_in_mid_stream_means_one_new_login(sfmirror, org, target, transport):
    with start_streaming(sfmirror, org, target, objects="Account") as follow:
        logins = len(org.requests("oauth2/token"))
        org.oauth.revoke()
        org.create("Account", Name="After the revocation")
        wait_for_events(target, 2, follow)
    assert len(org.requests("oauth2/token")) == logins + 1
    assert_mirror_equals_org(target, org)


@pytest.mark.parametrize("transport, failures", [
    ("pubsub", 3), ("cometd", 3), pytest.param("pubsub", 5, marks=pytest.mark.slow)])
def test_reconnects_back_off_and_leave_one_subscription(sfmirror, org, target, transport, failures):
    attempts = []
    with start_streaming(sfmirror, org, target, objects="Account") as follow:
        org.faults.before("GRPC Subscribe|meta.?/handshake", lambda: attempts.append(time.monotonic()), times=None)
        org.faults.grpc_error("Subscribe", times=failures - 1)
        org.faults.html("meta.?/handshake", 503, times=failures - 1)
        org.drop_connections()
        org.create("Account", Name="Sent once")
        wait_for_events(target, 2, follow, timeout=120)
        assert org.live_subscriptions == 1
    assert (getattr(org, transport).most_live, org.bus.delivered) == (1, 2)
    assert len(attempts) == failures
    assert all(later - earlier >= 0.5 for earlier, later in zip(attempts, attempts[1:]))


def test_a_silent_socket_is_noticed_shown_and_replaced(sfmirror, org, target):
    with start_streaming(sfmirror, org, target, objects="Account", stall_after="3s") as follow:
        org.pubsub.relay.freeze(new_connections=True)
        org.create("Account", Name="Sent into the silence")
        follow.wait_until(lambda: target.checkpoint()["last_error"] and target.checkpoint()["state"] != "streaming")
        assert "the stream was lost" in sfmirror.run("status").stdout
        org.pubsub.relay.thaw()
        wait_for_events(target, 2, follow)
        follow.wait_until(lambda: target.checkpoint()["state"] == "streaming" and org.live_subscriptions == 1)
    assert_mirror_equals_org(target, org)


def test_an_event_whose_schema_cannot_be_fetched_is_not_skipped(sfmirror, org, target):
    with start_streaming(sfmirror, org, target, objects="Account,Case") as follow:
        failure = org.faults.grpc_error("GetSchema", "schema.api.unavailable")
        org.create("Case", Subject="Needs a schema")
        org.create("Account", Name="Comes after it")
        wait_for_events(target, 3, follow)
    assert failure.hits == 1 and not target.count("_sfmirror_rejected")
    assert_mirror_equals_org(target, org)


def test_a_corrupt_event_is_kept_aside_and_made_up_for(sfmirror, org, target, transport):
    account, = org.fill("Account", 1)
    with start_streaming(sfmirror, org, target, objects="Account", audit_every="500ms", audit_delay="1s") as follow:
        with org.transaction(corrupt=True) as transaction:
            transaction.update(account, Name="Only an audit can tell")
        org.create("Account", Name="The stream goes on")
        follow.wait_until(lambda: target.count("_sfmirror_rejected"))
        org.advance_clock(10)
        wait_for_mirror(target, org, process=follow)
        follow.wait_until(lambda: target.value("SELECT resolved_at FROM _sfmirror_rejected"))


def test_a_restart_waits_for_an_org_that_is_down(sfmirror, org, target):
    start_streaming(sfmirror, org, target, objects="Account").stop()
    org.web.refusing = True
    with sfmirror.start("follow", objects="Account") as follow:
        with logs(follow, "will try again"):
            org.create("Account", Name="During the outage")
        org.web.refusing = False
        wait_for_mirror(target, org, process=follow)
