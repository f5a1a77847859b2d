"""`--wait`: a command that leaves its work to a running `follow` ends as that work does."""

import pytest
from harness import assert_mirror_equals_org
from harness.streaming import start_streaming

sqlite_only = pytest.mark.parametrize("target", ["sqlite"], indirect=True)


def test_backfill_ends_only_once_the_rows_are_there(sfmirror, org, target):
    with start_streaming(sfmirror, org, target):
        org.fill("Case", 5)
        read = org.faults.hold("SELECT .*FROM Case")
        backfill = sfmirror.start("backfill", "--full", "--wait", "Case")
        read.wait()
        assert backfill.running
        read.release()

        assert "Case is up to date" in backfill.wait().stdout
        assert_mirror_equals_org(target, org, ["Case"])


@sqlite_only
def test_backfill_fails_with_its_object_and_succeeds_once_that_is_mended(sfmirror, org, target):
    with start_streaming(sfmirror, org, target):
        refusal = org.faults.error("FROM Case", 400, "INVALID_TYPE", "sObject type 'Case' is not supported", times=None)
        assert "Case is not up to date" in sfmirror.run("backfill", "--wait", expect=4).stderr
        refusal.remove()
        sfmirror.run("backfill", "--wait")


@sqlite_only
def test_backfill_does_not_wait_for_a_follow_that_is_gone(sfmirror, org, target):
    follow = start_streaming(sfmirror, org, target)
    read = org.faults.hold("SELECT .*FROM Case")
    backfill = sfmirror.start("backfill", "--wait")
    read.wait()
    follow.kill()

    assert "ended before the work was done" in backfill.wait(expect=6).stderr


def test_verify_ends_once_its_repairs_have_landed(sfmirror, org, target):
    with start_streaming(sfmirror, org, target):
        target.execute("UPDATE account SET name = 'Tampered'")
        repair = sfmirror.run("verify", "--repair", "--wait", "--json").json()["repair"]

        assert (repair["queued"], repair["left_to_follow"]) == (1, False)
        assert_mirror_equals_org(target, org, ["Account"])
    assert "--repair" in sfmirror.run("verify", "--wait", expect=2).stderr
