"""Whatever stops a mirror from being updated, `status` tells of it."""

import resource
from datetime import datetime, timedelta, timezone

import pytest

from harness import wait_for_mirror
from harness.following import on_sqlite
from harness.streaming import start_streaming
from harness.watching import Monitor


def findings(sfmirror, kind):
    status = sfmirror.start("status", "--json")
    status.wait(expect=None)
    return {finding["code"]: finding["message"] for finding in status.json()[kind]}


def create_large_transaction(org):
    with org.transaction() as transaction:
        for number in range(400):
            transaction.create("Account", Name=f"Large {number}", Description="x" * 30_000)


def test_a_missing_temporary_folder_is_named_and_waited_for_at_no_cost_to_the_org(sfmirror, org, target):
    folder, monitor = sfmirror.directory / "absent", Monitor()
    with start_streaming(sfmirror, org, target, objects="Account", metrics=monitor.port,
                         env={"TMPDIR": str(folder)}) as follow:
        create_large_transaction(org)
        follow.wait_until(lambda: target.checkpoint()["state"] == "paused")
        assert str(folder) in findings(sfmirror, "problems")["no_temp_space"]
        assert monitor.health == 503
        for _ in range(2):
            heartbeat = target.checkpoint()["heartbeat_at"]
            follow.wait_until(lambda: target.checkpoint()["heartbeat_at"] != heartbeat)
        assert len(org.pubsub.subscriptions) == 1

        folder.mkdir()
        wait_for_mirror(target, org, process=follow)
        assert not findings(sfmirror, "problems")


@pytest.mark.parametrize("target", ["postgres"], indirect=True)
def test_a_temporary_folder_with_some_room_but_too_little_is_waited_for(sfmirror, org, target):
    with start_streaming(sfmirror, org, target, objects="Account") as follow:
        before = resource.prlimit(follow.pid, resource.RLIMIT_FSIZE, (10 << 20, resource.RLIM_INFINITY))
        create_large_transaction(org)
        follow.wait_until(lambda: target.checkpoint()["state"] == "paused")
        assert "no_temp_space" in findings(sfmirror, "problems") and len(org.pubsub.subscriptions) == 1
        resource.prlimit(follow.pid, resource.RLIMIT_FSIZE, before)
        wait_for_mirror(target, org, process=follow)


@on_sqlite
def test_check_tries_the_temporary_folder(sfmirror, org, target):
    checks = sfmirror.run("check", "--json", env={"TMPDIR": "absent"}, expect=1).json()["checks"]
    failed, = (check for check in checks if check["result"] == "failed")
    assert "absent" in failed["message"] and "TMPDIR" in failed["fix"]


def test_a_sandbox_refreshed_under_follow_leaves_the_mirror_failed(sfmirror, org, target):
    follow = start_streaming(sfmirror, org, target, objects="Account")
    new_id = org.refresh_sandbox()
    org.create("Account", Name="Of the new org")
    follow.wait(expect=2)
    assert target.checkpoint()["state"] == "failed"
    assert f"--new-org {new_id}" in findings(sfmirror, "problems")["failed"]


def test_an_object_far_behind_a_live_writer_gets_a_warning_whatever_the_cause(sfmirror, org, target):
    start_streaming(sfmirror, org, target, objects="Account").stop()
    earlier = f"{datetime.now(timezone.utc) - timedelta(hours=1):%Y-%m-%dT%H:%M:%S}.000Z"
    target.execute(f"UPDATE _sfmirror_object SET synced_until = '{earlier}'")
    target.execute(f"UPDATE _sfmirror_checkpoint SET stream_time = '{earlier}'")
    assert "behind" not in findings(sfmirror, "warnings")
    org.bus.hold()
    org.create("Account", Name="Held back")
    with sfmirror.start("follow", objects="Account") as follow:
        follow.wait_until(lambda: "behind" in findings(sfmirror, "warnings"))
        org.bus.release()
        follow.wait_until(lambda: "behind" not in findings(sfmirror, "warnings"))
