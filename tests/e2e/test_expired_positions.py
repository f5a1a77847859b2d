"""A replay id that Salesforce no longer takes."""

import re

import pytest

from harness.following import findings, following, following_again, no_reads, on_sqlite, tombstones
from harness.streaming import replay_id_text

DAYS = 86400


@pytest.fixture
def accounts(org):
    return org.fill("Account", 5)


def change_and_forget(org, accounts):
    """Changes of every kind, whose events are then gone from the bus."""
    with org.lock:
        org.delete(accounts[0])
        org.empty_recycle_bin()
        org.delete(accounts[1])
        org.update(accounts[2], Name="Changed meanwhile")
        org.create("Account", Name="Created meanwhile")
        org.advance_clock(4 * DAYS)
        org.bus.expire()


def test_it_says_so_and_catches_up_deletes_included(sfmirror, org, target, transport, accounts):
    with following(sfmirror, org, target):
        untouched = target.row("account", accounts[4])
    change_and_forget(org, accounts)

    with following_again(sfmirror, org, target) as follow:
        follow.catch_up()
        assert re.search("replay id.*(expired|refused)", follow.process.stderr)
        follow.wait_until(lambda: org.live_subscriptions and target.checkpoint()["state"] == "streaming")
        org.update(accounts[3], Name="Streamed again")
        follow.catch_up()
    assert tombstones(target) == set(accounts[:2])
    assert target.row("account", accounts[4]) == untouched
    assert target.checkpoint()["transaction_key"] == org.bus.events[-1].transaction_key
    assert not findings(sfmirror, "problems")


@on_sqlite
def test_a_position_that_expires_under_a_running_follow(sfmirror, org, target, transport, accounts):
    with following(sfmirror, org, target) as follow:
        with org.lock:
            change_and_forget(org, accounts)
            org.bus.hold()
        org.drop_connections()
        org.cometd.forget_clients()
        follow.process.wait_for_log("replay id")
        org.bus.release()
        follow.catch_up()


@on_sqlite
def test_a_position_that_the_org_never_gave(sfmirror, org, target, transport, accounts):
    with following(sfmirror, org, target):
        pass
    target.execute("UPDATE _sfmirror_checkpoint SET replay_id = ?", replay_id_text(org, transport, 2**40))
    with org.transaction(silent=True) as unheard:
        unheard.update(accounts[0], Name="Changed meanwhile")
    org.bus.expire()
    with following_again(sfmirror, org, target) as follow:
        follow.catch_up()


@on_sqlite
def test_a_kill_during_the_catch_up_does_not_forget_it(sfmirror, org, target, accounts):
    with following(sfmirror, org, target):
        pass
    old_position = target.checkpoint()["replay_id"]
    change_and_forget(org, accounts)
    reads = org.faults.hold("FROM Account", times=None)
    with following_again(sfmirror, org, target) as follow:
        reads.wait()
        follow.wait_until(lambda: target.checkpoint()["replay_id"] not in (None, old_position))
        assert target.object_state("Account") == "catching_up"
        follow.process.kill()
    reads.release()
    with following_again(sfmirror, org, target) as follow:
        follow.catch_up()


@on_sqlite
def test_keepalives_keep_a_quiet_channels_position_alive(sfmirror, org, target, accounts):
    with following(sfmirror, org, target) as follow:
        last_event = org.bus.events[-1].position
        follow.wait_until(lambda: target.checkpoint()["replay_id"] > replay_id_text(org, "pubsub", last_event))
    org.bus.expire(through=last_event)
    with no_reads(org), following_again(sfmirror, org, target) as follow:
        org.update(accounts[0], Name="After the silence")
        follow.catch_up()
    assert not org.pubsub.errors
