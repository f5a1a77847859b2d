"""The target fails: `follow` waits, and goes on from what is stored."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from harness import assert_mirror_equals_org, wait_for_mirror
from harness.following import on_postgres, on_sqlite
from harness.mishaps import no_room, refusing_accounts_named, unreachable
from harness.recorded import FIRST, SECOND, THIRD, json_lines, payload
from harness.streaming import start_streaming, wait_for_events
from harness.targets import SqliteTarget
from harness.watching import logs


def start_relayed(sfmirror, org, target, make_relay):
    relay = make_relay(target.cluster.port)
    sfmirror.settings["target"] = target.url_at(relay.port)
    return start_streaming(sfmirror, org, target, objects="Account"), relay


def test_a_restart_of_postgres(sfmirror, org, make_target, make_cluster):
    target = make_target("postgres", make_cluster())
    sfmirror.settings["target"] = target.url
    with start_streaming(sfmirror, org, target, objects="Account") as follow:
        with logs(follow, "cannot connect"):
            target.cluster.stop()
            org.create("Account", Name="While it was down")
        target.cluster.start()
        wait_for_events(target, 2, follow)
    assert_mirror_equals_org(target, org)


@on_postgres
def test_a_commit_whose_reply_is_lost_counts_once(sfmirror, org, target, make_relay):
    org.pubsub.keepalive_every = 3600
    follow, relay = start_relayed(sfmirror, org, target, make_relay)
    with follow:
        relay.drop_reply_to(b"COMMIT")
        org.create("Account", Name="Committed, and never confirmed")
        follow.wait_until(lambda: relay.replies_dropped)
        org.create("Account", Name="Afterwards")
        wait_for_mirror(target, org, process=follow)
    assert (target.checkpoint()["events"], target.checkpoint()["transactions"]) == (3, 3)


@on_postgres
def test_a_stop_signal_ends_the_wait_for_a_target_that_is_down(sfmirror, org, target, make_relay):
    follow, relay = start_relayed(sfmirror, org, target, make_relay)
    with unreachable(relay):
        follow.wait_for_log("will try again")
        follow.stop()


def test_a_stop_signal_ends_the_wait_for_a_lock(sfmirror, org, target):
    follow = start_streaming(sfmirror, org, target, objects="Account")
    with target.locked():
        org.create("Account", Name="Waits")
        follow.wait_until(lambda: org.bus.delivered == 2)
        follow.stop()
    sfmirror.run("follow", "--until-idle", "3s", objects="Account")
    assert_mirror_equals_org(target, org)


def test_a_lock_that_outlasts_the_stream_loses_nothing(sfmirror, org, target, transport):
    with start_streaming(sfmirror, org, target, objects="Account") as follow:
        with target.locked():
            for number in range(150):
                org.create("Account", Name=f"Queued {number}")
            follow.wait_until(lambda: org.bus.delivered > 50)
            org.drop_connections()
            org.create("Account", Name="After the reset")
        wait_for_events(target, org.bus.published, follow)
    assert_mirror_equals_org(target, org)


@on_sqlite
def test_a_limit_on_file_size_is_waited_out(sfmirror, org, target):
    with start_streaming(sfmirror, org, target, objects="Account") as follow:
        with no_room(target, follow), logs(follow, "will try again"):
            org.create("Account", Name="Too large for now", Description="x" * 30000)
        wait_for_events(target, 2, follow)
    assert_mirror_equals_org(target, org)


@pytest.fixture
def small_disk():
    folder = Path(tempfile.mkdtemp(prefix="sfmirror-disk-"))
    if os.geteuid() or subprocess.run(["mount", "-t", "tmpfs", "-o", "size=24m", "tmpfs", folder]).returncode:
        folder.rmdir()
        pytest.skip("may not mount a small file system")
    yield folder
    subprocess.run(["umount", "--lazy", folder], check=True)
    folder.rmdir()


def mirror_on(disk, kind, make_target, make_cluster):
    if kind == "sqlite":
        return SqliteTarget(disk / "mirror.db")
    target = make_target(kind, make_cluster())
    (disk / "tables").mkdir()
    os.chown(disk / "tables", target.cluster.directory.stat().st_uid, -1)
    target.cluster.execute(f"CREATE TABLESPACE small LOCATION '{disk / 'tables'}'")
    target.cluster.execute(f"ALTER DATABASE {target.database} SET TABLESPACE small")
    return target


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_a_full_disk_is_named_and_waited_out(small_disk, sfmirror, org, make_target, make_cluster, kind):
    target = mirror_on(small_disk, kind, make_target, make_cluster)
    sfmirror.settings["target"] = target.url
    with start_streaming(sfmirror, org, target, objects="Account") as follow:
        with pytest.raises(OSError, match="No space"):
            (small_disk / "ballast").write_bytes(bytes(shutil.disk_usage(small_disk).total))
        with org.transaction() as transaction:
            for number in range(20):
                transaction.create("Account", Name=f"Large {number}", Description=os.urandom(15000).hex())
        follow.wait_for_log("will try again.*(disk is full|No space left)")
        (small_disk / "ballast").unlink()
        wait_for_events(target, 21, follow)
    assert not target.count("_sfmirror_rejected")
    assert_mirror_equals_org(target, org)


def test_a_refused_row_is_set_aside_and_the_rest_goes_on(sfmirror, org, target):
    with start_streaming(sfmirror, org, target, objects="Account") as follow:
        with refusing_accounts_named(target, "Unwanted"):
            with org.transaction() as transaction:
                ids = [transaction.create("Account", Name="Unwanted" if n == 13 else "Fine") for n in range(30)]
            wait_for_events(target, 31, follow)
            assert set(ids) - set(target.rows("account")) == {ids[13]}
            assert set(target.query("SELECT object, id FROM _sfmirror_rejected")) == {("Account", ids[13])}
            sfmirror.run("status", expect=1)
    assert "Unwanted" not in follow.stderr

    sfmirror.run("backfill", "--full", objects="Account")
    assert_mirror_equals_org(target, org)
    sfmirror.run("status")


def test_a_row_refused_in_a_load_does_not_stop_it(sfmirror, org, target):
    sfmirror.run("backfill", "Account")
    ids = org.fill("Account", 50)
    with refusing_accounts_named(target, "Account 20"):
        sfmirror.run("backfill", "--full", "Account", expect=None)
    assert set(ids) - set(target.rows("account")) == {ids[20]}
    assert set(target.query("SELECT id FROM _sfmirror_rejected WHERE resolved_at IS NULL")) == {(ids[20],)}


def test_a_unique_index_of_the_users_refuses_one_row(sfmirror, target):
    sfmirror.run("apply", "-", stdin=json_lines([payload(1, "CREATE", FIRST, {"Name": "Taken"})]))
    target.execute("CREATE UNIQUE INDEX one_of_each ON account (name)")
    sfmirror.run("apply", "-", stdin=json_lines([payload(2, "CREATE", SECOND, {"Name": "Taken"}),
                                                 payload(3, "CREATE", THIRD, {"Name": "Free"})]))
    assert set(target.rows("account")) == {FIRST, THIRD}
    assert target.query("SELECT id FROM _sfmirror_rejected") == [(SECOND,)]
