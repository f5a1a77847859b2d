"""The org's daily allowances run short, and come back."""

import pytest

from harness.following import NEXT_PAGE, findings, following, following_again, no_reads, on_sqlite

pytestmark = on_sqlite


@pytest.fixture
def accounts(sfmirror, org):
    # Slow retries are never further apart than poll_every, or a second.
    sfmirror.settings.update(objects="Account", poll_every="300ms")
    return org.fill("Account", 5)


def wait_for_state(follow, target, state):
    __tracebackhide__ = True
    follow.wait_until(lambda: target.value("SELECT state FROM _sfmirror_checkpoint") == state)


def test_a_load_that_runs_out_of_api_calls_pauses_and_keeps_its_progress(sfmirror, org, target, accounts):
    org.rest.page_size = 2
    org.bus.hold()
    org.faults.before(NEXT_PAGE, org.rest.spend_allowance)
    with following_again(sfmirror, org, target) as follow:
        wait_for_state(follow, target, "paused")
        assert "API" in findings(sfmirror, "warnings")["paused"]["message"]
        assert (target.count("account"), target.object_state("Account")) == (2, "loading")

        org.rest.restore_allowance()
        org.bus.release()
        follow.catch_up()
        wait_for_state(follow, target, "streaming")
    assert len(org.requests(r"SELECT Id.*Name.*FROM Account$")) == 1, "the first page is not read again"


def test_under_api_reserve_reads_wait_and_events_go_on(sfmirror, org, target, accounts):
    def gap(account):
        with org.transaction(gap=True) as transaction:
            transaction.update(account, Name="Behind a gap")

    with following(sfmirror, org, target, api_reserve="30%") as follow:
        org.rest.spend_allowance(leaving=org.rest.allowance // 4)
        gap(accounts[0])  # The reply to its repair tells how much is left.
        follow.wait_until(lambda: follow.has_applied_every_event() and (
            target.checkpoint()["state"] == "paused" or not target.count("_sfmirror_repair")))
        with no_reads(org):
            gap(accounts[1])
            wait_for_state(follow, target, "paused")
            org.update(accounts[2], Name="Needs no call")
            follow.wait_until(lambda: target.row("account", accounts[2])["name"] == "Needs no call")
        assert "api_reserve" in findings(sfmirror, "warnings")["paused"]["message"]

        org.rest.restore_allowance()
        follow.catch_up()
        wait_for_state(follow, target, "streaming")


@pytest.mark.parametrize("leaving, event_reserve", [
    pytest.param(0, "0%", id="refused-by-the-org"), pytest.param(1000, "10%", id="under-event_reserve")])
def test_a_shortage_of_events_turns_to_polling_and_back(sfmirror, org, target, transport, accounts, leaving,
                                                        event_reserve):
    with following(sfmirror, org, target, event_reserve=event_reserve) as follow:
        org.bus.spend_allowance(leaving)
        org.update(accounts[0], Name="Meets the limit")
        wait_for_state(follow, target, "polling")
        assert "allowance" in findings(sfmirror, "warnings")["polling"]["message"]

        delivered = org.bus.delivered
        org.update(accounts[1], Name="Polled")
        org.delete(accounts[2])
        org.delete(accounts[3], purge=True)
        follow.wait_until(lambda: not target.row("account", accounts[2]))
        follow.wait_until(lambda: target.row("account", accounts[1])["name"] == "Polled")
        assert (org.bus.delivered, target.checkpoint()["replay_id"]) == (delivered, None)

        org.bus.restore_allowance()
        wait_for_state(follow, target, "streaming")
        follow.wait_until(lambda: org.live_subscriptions)
        org.update(accounts[4], Name="Streamed again")
        follow.catch_up()
    assert target.row("account", accounts[4])["_transaction_key"] == org.bus.events[-1].transaction_key


def test_a_short_shortage_of_events_keeps_the_position(sfmirror, org, target, transport, accounts):
    with following(sfmirror, org, target):
        pass
    org.bus.spend_allowance()
    org.update(accounts[0], Name="Waits on the bus")
    with no_reads(org):
        with following_again(sfmirror, org, target, poll_every="1h") as follow:
            wait_for_state(follow, target, "paused")
            assert "allowance" in findings(sfmirror, "warnings")["paused"]["message"]
        org.bus.restore_allowance()
        with following_again(sfmirror, org, target, poll_every="1h") as follow:
            follow.catch_up()


def test_a_short_trial_with_only_streamed_objects_goes_on_looking_at_the_limits(sfmirror, org, target, accounts):
    """At this pace a day would take more calls than the org allows. The first plan for that comes after a second."""
    with following(sfmirror, org, target, poll_every="100ms") as follow:
        follow.wait_until(lambda: len(org.requests("/limits")) > 10)
        assert "polls_stretched" not in findings(sfmirror, "warnings")


def test_it_streams_where_the_limits_may_not_be_read(sfmirror, org, target, accounts):
    org.permissions.view_setup = False
    with following(sfmirror, org, target) as follow:
        org.update(accounts[0], Name="Streamed")
        follow.catch_up()
