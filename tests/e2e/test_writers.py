"""A mirror has one writer. Others are turned away or stand by, and one that was replaced can do no harm."""

import os
import shutil
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import psycopg2
import pytest

from harness import assert_mirror_equals_org, wait_for_mirror, wait_until
from harness.following import on_postgres, on_sqlite
from harness.mishaps import nothing_written
from harness.postgres import unprivileged
from harness.recorded import FIRST, json_lines, payload
from harness.streaming import start_streaming, wait_for_events
from org.ports import free_port

ONE_EVENT = json_lines([payload(1, "CREATE", FIRST, {"Name": "Recorded"})])


def test_a_second_writer_exits_6_and_names_the_first(sfmirror, org, target):
    with start_streaming(sfmirror, org, target, objects="Account") as first:
        requests = len(org.requests("oauth2|describe|Subscribe"))
        others = [sfmirror.start("follow"), sfmirror.start("apply", "-", stdin=ONE_EVENT)]
        for second in others:
            assert f"follow, pid {first.pid} " in second.wait(expect=6).stderr
        assert len(org.requests("oauth2|describe|Subscribe")) == requests
        org.create("Account", Name="The first goes on")
        wait_for_mirror(target, org, process=first)


@on_sqlite
def test_a_link_to_the_file_is_the_same_mirror(sfmirror, org, target, tmp_path):
    (tmp_path / "link.db").symlink_to(target.path)
    with start_streaming(sfmirror, org, target, objects="Account"):
        sfmirror.run("apply", "-", stdin=ONE_EVENT, target="link.db", expect=6)


def test_a_backfill_queues_nothing_for_a_writer_that_is_no_follow(sfmirror, org, target):
    apply = sfmirror.start("apply", "-", stdin=subprocess.PIPE)
    apply.stdin.write(ONE_EVENT.encode())
    apply.wait_until(lambda: target.count("account"))
    assert f"apply, pid {apply.pid} " in sfmirror.run("backfill", "Account", expect=6).stderr
    assert not target.count("_sfmirror_request")


def test_a_backfill_hands_its_objects_to_a_running_follow(sfmirror, org, target):
    account, = org.fill("Account", 1)
    with start_streaming(sfmirror, org, target, objects="Account,Case") as follow:
        with org.transaction(silent=True) as transaction:
            transaction.update(account, Name="No event")
        case_reads = len(org.requests("FROM Case"))
        assert "queued" in sfmirror.run("backfill", "account").stdout
        wait_for_mirror(target, org, process=follow)
        assert len(org.requests("FROM Case")) == case_reads
        assert "Contact" in sfmirror.run("backfill", "Contact", expect=6).stderr


def test_of_several_started_at_once_on_a_new_mirror_one_writes(sfmirror, org, target):
    org.fill("Account", 3)
    rivals = [sfmirror.start("follow", objects="Account") for _ in range(4)]
    wait_until(lambda: sum(rival.running for rival in rivals) <= 1)
    assert [rival.returncode for rival in rivals if not rival.running] == [6, 6, 6]
    with next(rival for rival in rivals if rival.running) as winner:
        wait_for_mirror(target, org, process=winner)


def test_a_standby_waits_without_a_subscription_and_takes_over(sfmirror, org, target):
    first = start_streaming(sfmirror, org, target, objects="Account")
    with sfmirror.start("follow", "--standby", objects="Account") as standby:
        standby.wait_for_log(f"standing by.*pid {first.pid} ")
        org.create("Account", Name="By the first")
        wait_for_events(target, 2, first)
        assert len(org.pubsub.subscriptions) == 1

        first.kill()
        org.create("Account", Name="By the standby")
        standby.wait_for_log("took over", timeout=5)
        wait_for_events(target, 3, standby)
        assert f"pid {standby.pid} " in sfmirror.run("status", "--json").json()["holder"]
    assert_mirror_equals_org(target, org)


def test_a_standby_that_is_stopped_leaves_the_writer_alone(sfmirror, org, target):
    with start_streaming(sfmirror, org, target, objects="Account"):
        with sfmirror.start("follow", "--standby", objects="Account") as standby:
            standby.wait_for_log("standing by")
        assert sfmirror.run("status", "--json").json()["writer_alive"]


@on_postgres
def test_the_server_is_told_to_drop_a_silent_writer_within_a_minute(sfmirror, org, target):
    """Loopback never loses a packet, so a trigger notes the settings of the writer's session."""
    sfmirror.run("backfill", "Account")
    target.execute("CREATE TABLE noted (name text, setting int);"
                   " CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO noted"
                   " SELECT name, setting::int FROM pg_settings WHERE name LIKE 'tcp%'; RETURN NULL; END $$;"
                   " CREATE TRIGGER note AFTER INSERT ON account FOR EACH ROW EXECUTE FUNCTION note()")
    start_streaming(sfmirror, org, target, objects="Account").stop()
    tcp = dict(target.query("SELECT name, setting FROM noted"))
    assert 0 < tcp["tcp_keepalives_idle"] + tcp["tcp_keepalives_interval"] * tcp["tcp_keepalives_count"] < 55
    assert 0 < tcp["tcp_user_timeout"] < 55_000


@on_postgres
@pytest.mark.parametrize("successor_stays", [True, False])
def test_a_frozen_writer_that_was_replaced_changes_nothing(sfmirror, org, target, successor_stays):
    account, = org.fill("Account", 1)
    frozen = start_streaming(sfmirror, org, target, objects="Account")
    with target.locked():
        org.update(account, Name="Held by the frozen writer")
        frozen.wait_until(lambda: org.bus.delivered == 2)
        frozen.freeze()
        target.execute("SELECT pg_terminate_backend(pid) FROM pg_stat_activity"
                       " WHERE application_name = 'sfmirror' AND datname = current_database()")
    successor = sfmirror.start("follow", "--standby", objects="Account")
    org.update(account, Name="Newer")
    wait_for_events(target, 3, successor)
    rows = target.rows("account")

    if successor_stays:
        frozen.thaw()
        assert f"pid {successor.pid} " in frozen.wait(expect=6).stderr
        assert target.checkpoint()["state"] == "streaming"
    else:
        successor.stop()
        frozen.thaw()
        frozen.wait_until(lambda: target.checkpoint()["state"] == "streaming")
    assert (target.rows("account"), target.checkpoint()["events"]) == (rows, 3)


def test_a_writer_whose_epoch_has_passed_commits_nothing(sfmirror, target):
    apply = sfmirror.start("apply", "-", stdin=subprocess.PIPE)
    apply.stdin.write(ONE_EVENT.encode())
    apply.wait_until(lambda: target.count("account"))
    target.execute("UPDATE _sfmirror_writer SET epoch = epoch + 1")
    with nothing_written(target):
        apply.stdin.write(json_lines([payload(2, "DELETE", FIRST)]).encode())
        apply.stdin.close()
        apply.wait(expect=6)


def test_a_migration_that_fails_leaves_no_part_behind(sfmirror, target):
    target.prepare()
    target.execute("CREATE TABLE _sfmirror_repair (mine text)")
    with nothing_written(target):
        assert "_sfmirror_repair" in sfmirror.run("apply", "-", stdin=ONE_EVENT, expect=5).stderr


@pytest.fixture
def make_pooler(target, cleanup):
    """Starts PgBouncer in a pool mode, and returns the target's URL through it."""
    pgbouncer = shutil.which("pgbouncer", path=os.environ["PATH"] + ":/usr/sbin")
    if not pgbouncer:
        pytest.skip("pgbouncer is not installed")

    def make(mode):
        folder, port = Path(cleanup.enter_context(tempfile.TemporaryDirectory())), free_port()
        folder.chmod(0o755)
        (folder / "pool.ini").write_text(
            f"[databases]\n{target.database} = host=127.0.0.1 port={target.cluster.port} user={target.role}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\nauth_type = any\n"
            f"pool_mode = {mode}\n")
        pooler = cleanup.enter_context(subprocess.Popen([pgbouncer, "--quiet", folder / "pool.ini"], **unprivileged()))
        cleanup.callback(pooler.kill)
        with closing(wait_until(lambda: psycopg2.connect(target.url_at(port)))):
            return target.url_at(port)
    return make


@on_postgres
@pytest.mark.parametrize("mode", ["transaction", "statement"])
def test_a_transaction_pooler_is_refused_by_name(sfmirror, org, target, make_pooler, mode):
    with nothing_written(target):
        assert "transaction pooler" in sfmirror.run("follow", target=make_pooler(mode), expect=5).stderr
    assert target.is_free()


@on_postgres
def test_a_session_pooler_keeps_the_lock(sfmirror, org, target, make_pooler):
    sfmirror.settings["target"] = make_pooler("session")
    with start_streaming(sfmirror, org, target, objects="Account"):
        sfmirror.run("follow", expect=6)
    assert_mirror_equals_org(target, org)
