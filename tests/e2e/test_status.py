"""`status` tells an operator where the mirror stands, from the target alone."""

import re

import pytest

from harness.recorded import FIRST, SECOND, inner, json_lines, payload
from harness.streaming import start_streaming

on_sqlite = pytest.mark.parametrize("target", ["sqlite"], indirect=True)


def pick(values, *names):
    return tuple(values[name] for name in names)


def test_while_following_and_afterwards(sfmirror, org, target):
    org.fill("Account", 1233)
    with start_streaming(sfmirror, org, target, objects="Account,Case") as follow:
        follow.wait_until(lambda: target.checkpoint()["state"] == "streaming")
        status = sfmirror.run("status", "--json", "--max-lag", "1h").json()
        text = sfmirror.run("status").stdout

    assert pick(status, "ok", "state", "writer_alive", "org_id", "events", "problems") == (
        True, "streaming", True, org.id, 1, [])
    assert 0 <= status["lag_seconds"] < 3600
    assert [pick(entry, "object", "mode", "state", "row_count") for entry in status["objects"]] == [
        ("Account", "stream", "live", 1234), ("Case", "stream", "live", 0)]
    assert re.search(r"Account +stream +live +1,234", text) and "streaming" in text and "No problems" in text
    assert "\x1b" not in text

    requests = len(org.requests("oauth2|/services/data"))
    status = sfmirror.run("status", "--json").json()
    assert pick(status, "state", "writer_alive", "replay_id") == ("stopped", False, target.checkpoint()["replay_id"])
    assert len(org.requests("oauth2|/services/data")) == requests


def test_after_apply_it_shows_the_position_and_the_work_owed(sfmirror, target):
    sfmirror.run("apply", "-", stdin=json_lines([inner(payload(0, "CREATE", FIRST, {"Name": "Acme"}), 41),
                                                 inner(payload(1, "GAP_UPDATE", SECOND), 42)]))
    status = sfmirror.run("status", "--json").json()
    assert pick(status, "transport", "replay_id", "events", "repairs_queued") == ("file", "42", 2, 1)
    text = sfmirror.run("status").stdout
    assert "replay id 42" in text and "1 repair" in text


@on_sqlite
def test_max_lag_makes_it_a_health_check(sfmirror, org, target):
    org.clock_offset = -7200
    sfmirror.run("backfill", objects="Account")
    sfmirror.run("status")
    sfmirror.run("status", "--max-lag", "1d")
    status = sfmirror.run("status", "--json", "--max-lag", "1ms", expect=1).json()
    assert not status["ok"] and "lag" in status["problems"][0]["code"]


@on_sqlite
def test_a_failed_run_exits_1_with_its_error(sfmirror, org, target):
    follow = start_streaming(sfmirror, org, target, objects="Account")
    org.oauth.refusal = "client_secret"
    org.oauth.revoke()
    follow.wait(expect=4)
    assert "invalid client credentials" in " ".join(sfmirror.run("status", expect=1).stdout.split())


def test_it_makes_no_mirror_where_there_is_none(sfmirror, target):
    assert sfmirror.run("status", expect=None).returncode != 0
    assert not target.tables()
    assert target.kind == "postgres" or not target.path.exists()
