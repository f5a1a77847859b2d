"""Subscriptions that the org refuses, slowly or for good, and first replies that are slow to come."""

import time

import pytest
from harness import assert_mirror_equals_org, wait_for_mirror
from harness.following import findings, on_sqlite, on_two_pairs
from harness.streaming import start_streaming, wait_for_events

on_pubsub = pytest.mark.parametrize("transport", ["pubsub"], indirect=True)
SUBSCRIBE = r"^GRPC Subscribe|meta\\?/subscribe"
FIRST_REPLY = r"^GRPC Subscribe|meta\\?/connect"


def withdraw_permission(org):
    org.faults.grpc_error("Subscribe", "subscription.topic.cannot.subscribe", times=None)
    org.faults.bayeux_error("subscribe", "view_all", times=None)


def wait_for_refusal(sfmirror, follow, timeout=20):
    return follow.wait_until(lambda: findings(sfmirror, "problems").get("stream_refused"), timeout)


def wait_for_recovery(sfmirror, target, follow):
    follow.wait_until(lambda: target.checkpoint()["state"] == "streaming" and not findings(sfmirror, "problems"))


@on_two_pairs
def test_a_refused_resubscription_is_shown_polled_around_and_tried_again(sfmirror, org, target, transport):
    with start_streaming(sfmirror, org, target, objects="Account", poll_every="1s") as follow:
        withdraw_permission(org)
        org.drop_connections()
        assert "View All" in wait_for_refusal(sfmirror, follow)["hint"]
        org.create("Account", Name="Only a poll can bring it")
        wait_for_mirror(target, org, process=follow)
        follow.wait_until(lambda: target.checkpoint()["state"] == "polling")
        org.faults.clear()
        wait_for_recovery(sfmirror, target, follow)
        org.create("Account", Name="Streamed again")
        wait_for_mirror(target, org, process=follow)


@on_sqlite
def test_a_restart_that_is_refused_polls_and_in_time_gives_up_its_position(sfmirror, org, target, transport):
    start_streaming(sfmirror, org, target, objects="Account").stop()
    withdraw_permission(org)
    assert "View All" in sfmirror.run("follow", "--until-idle", "1s", objects="Account", expect=4).stderr
    with sfmirror.start("follow", objects="Account", poll_every="100ms") as follow:
        wait_for_refusal(sfmirror, follow)
        follow.wait_until(lambda: target.checkpoint()["replay_id"] is None)
        org.create("Account", Name="Polled")
        wait_for_mirror(target, org, process=follow)


@on_sqlite
@on_pubsub
@pytest.mark.parametrize("methods", ["(Subscribe|GetTopic)", pytest.param("Subscribe", marks=pytest.mark.slow)])
def test_a_token_that_is_refused_slowly_is_a_problem(sfmirror, org, target, transport, methods):
    start_streaming(sfmirror, org, target, objects="Account").stop()
    org.faults.before(f"^GRPC {methods}", lambda: time.sleep(3.2), times=None)
    org.faults.grpc_error(methods, "service.auth.error", times=None)
    with sfmirror.start("follow", objects="Account") as follow:
        assert "refused the access token" in wait_for_refusal(sfmirror, follow, timeout=40)["message"]
        assert target.checkpoint()["state"] != "streaming"
        org.create("Account", Name="Polled, or replayed")
        org.faults.clear()
        wait_for_recovery(sfmirror, target, follow)
        wait_for_mirror(target, org, process=follow)


@on_sqlite
@on_pubsub
def test_without_get_topic_only_a_reply_opens_the_subscription(sfmirror, org, target, transport):
    org.pubsub.keepalive_every = 3600
    refusal = org.faults.grpc_error("GetTopic", "topic.api.unavailable", times=None)
    with sfmirror.start("follow", objects="Account") as follow:
        refusal.wait()
        follow.wait_until(lambda: org.live_subscriptions and target.object_state("Account") == "live")
        assert target.checkpoint()["state"] == "catching_up"
        org.create("Account", Name="The proof")
        wait_for_recovery(sfmirror, target, follow)


@pytest.mark.slow
@on_sqlite
def test_passing_faults_that_do_not_pass_become_a_problem(sfmirror, org, target, transport):
    with start_streaming(sfmirror, org, target, objects="Account", poll_every="1s") as follow:
        org.faults.grpc_error("Subscribe", times=None)
        org.faults.html(SUBSCRIBE, 500, times=None)
        org.drop_connections()
        assert "keeps failing" in wait_for_refusal(sfmirror, follow, timeout=90)["message"]
        org.create("Account", Name="Polled")
        wait_for_mirror(target, org, process=follow)
        assert target.checkpoint()["replay_id"], "a replay may yet be possible"


@on_sqlite
@on_pubsub
def test_a_replay_id_that_fails_validation_is_cleared_and_made_up_for(sfmirror, org, target, transport):
    start_streaming(sfmirror, org, target, objects="Account").stop()
    org.create("Account", Name="Missed")
    org.faults.grpc_error("Subscribe", "subscription.fetch.replayid.validation.failed")
    with sfmirror.start("follow", objects="Account") as follow:
        wait_for_mirror(target, org, process=follow)
        follow.wait_until(lambda: org.live_subscriptions)
    assert org.pubsub.subscriptions[-1].preset == "LATEST"


@on_sqlite
@pytest.mark.parametrize("command", ["follow", "tail"])
def test_the_channel_of_an_unselected_object_says_to_enable_it(sfmirror, org, target, transport, command):
    org.bus.deselect("Employee__c")
    run = sfmirror.run(command, channel="/data/Employee__ChangeEvent", expect=4)
    assert "sfmirror enable Employee__c" in run.stderr


@on_two_pairs
def test_an_idle_exit_leaves_nothing_behind_a_slow_first_reply(sfmirror, org, target, transport):
    account, deleted = org.fill("Account", 2)
    start_streaming(sfmirror, org, target, objects="Account").stop()
    org.update(account, Name="Waiting")
    org.delete(deleted)
    held = org.faults.hold(FIRST_REPLY, times=None)
    sfmirror.run("follow", "--until-idle", "300ms", objects="Account")
    assert held.hits and target.checkpoint()["events"] == 1
    assert_mirror_equals_org(target, org)

    org.faults.clear()
    with sfmirror.start("follow", objects="Account") as follow:
        wait_for_events(target, 3, follow)
        wait_for_mirror(target, org, process=follow)
