"""What `follow` does about each of the Streaming API's errors, and about the server's advice."""

import time

import pytest

from harness import wait_for_mirror
from harness.streaming import start_streaming, wait_for_events

pytestmark = [pytest.mark.parametrize("target", ["sqlite"], indirect=True),
              pytest.mark.parametrize("transport", ["cometd"], indirect=True)]


@pytest.mark.parametrize("meta, error, logins", [
    ("connect", "authentication", 2),
    ("handshake", "handshake_authentication", 2),
    ("connect", "unknown_client_no_advice", 1),
    ("connect", "unknown_client_402", 1),
    ("subscribe", "no_handshake", 1),
    ("connect", "user_mismatch", 1)])
def test_a_lost_session_or_token_is_made_good(sfmirror, org, target, transport, meta, error, logins):
    refusal = org.faults.bayeux_error(meta, error)
    org.create("Account", Name="Retained")
    with sfmirror.start("follow", "--from", "earliest", objects="Account") as follow:
        wait_for_events(target, 1, follow)
    assert (refusal.hits, org.oauth.logins) == (1, logins)


@pytest.mark.parametrize("meta, error, said", [
    ("handshake", "busy", "too busy"),
    ("handshake", "concurrent_limit", "concurrent user limit"),
    ("handshake", "protection", "To protect all customers"),
    ("subscribe", "daily_limit", "daily limit")])
def test_a_limit_is_waited_out_with_the_position_kept(sfmirror, org, target, transport, meta, error, said):
    start_streaming(sfmirror, org, target, objects="Account").stop()
    position = target.checkpoint()["replay_id"]
    org.faults.bayeux_error(meta, error, times=None)
    with sfmirror.start("follow", objects="Account") as follow:
        follow.wait_for_log(said)
    assert target.checkpoint()["replay_id"] == position
    assert org.oauth.logins == 2, "one for each run: a limit is no fault of the token's"


@pytest.mark.parametrize("meta, error, said", [
    ("subscribe", "view_all", "View All Data"),
    ("subscribe", "restricted_channel", "Restricted channel"),
    ("subscribe", "cannot_create_channel", "Cannot create channel"),
    ("handshake", "unsupported_version", "api_version"),
    ("connect", "connection_type", "Invalid connection type")])
def test_a_lasting_refusal_exits_4(sfmirror, org, target, transport, meta, error, said):
    refusal = org.faults.bayeux_error(meta, error, times=None)
    assert said in sfmirror.run("follow", objects="Account", expect=4).stderr
    assert refusal.hits == 1


def test_a_token_that_streaming_never_takes_is_explained(sfmirror, org, target, transport):
    org.oauth.jwt_format_tokens = True
    assert "JWT" in sfmirror.run("follow", objects="Account", expect=4).stderr
    assert org.oauth.logins <= 2


def test_it_waits_the_advised_interval_between_polls(sfmirror, org, target, transport):
    org.cometd.hold, org.cometd.interval_ms = 0, 200
    arrivals = []
    org.faults.before(r"meta\\?/connect", lambda: arrivals.append(time.monotonic()), times=None)
    with start_streaming(sfmirror, org, target, objects="Account") as follow:
        follow.wait_until(lambda: len(arrivals) >= 4)
        wait_for_mirror(target, org, process=follow)
    assert all(later - earlier >= 0.19 for earlier, later in zip(arrivals, arrivals[1:]))
