"""Slips and mishaps around a run: each is named, and none exposes a secret or starves a probe."""

import re
import socket
import subprocess
from pathlib import Path

import pytest

from harness import wait_until
from harness.following import on_sqlite
from harness.recorded import FIRST, json_lines, payload
from harness.streaming import start_streaming
from harness.watching import Monitor

on_postgres = pytest.mark.parametrize("target", ["postgres"], indirect=True)


def is_closed_by_peer(connection):
    try:
        return connection.recv(1, socket.MSG_DONTWAIT) == b""
    except BlockingIOError:
        return False


@on_sqlite
@pytest.mark.parametrize("count", [64, 300])
def test_idle_connections_do_not_starve_the_health_probe(sfmirror, org, target, cleanup, count):
    monitor = Monitor()
    with start_streaming(sfmirror, org, target, objects="Account", metrics=monitor.port):
        idle = [cleanup.enter_context(socket.create_connection(("127.0.0.1", monitor.port))) for _ in range(count)]
        assert monitor.health == 200
        assert not any(map(is_closed_by_peer, idle[-60:])), "the answer came only once they had timed out"


def test_a_new_file_named_like_another_database_gets_a_warning(sfmirror):
    warning = re.compile("SQLite.*DuckDB")
    assert warning.search(sfmirror.run("apply", "-", stdin="", target="wh.duckdb").stderr)
    assert not warning.search(sfmirror.run("apply", "-", stdin="", target="wh.duckdb").stderr)
    assert "warn" not in sfmirror.run("apply", "-", stdin="", target="wh.sqlite").stderr.lower()


@pytest.mark.parametrize("typed, meant", [("Acount", "Account"), ("Employee", "Employee__c")])
def test_a_mistyped_object_gets_a_suggestion(sfmirror, org, target, typed, meant):
    assert f"Did you mean {meant}?" in sfmirror.run("backfill", objects=typed, expect=2).stderr
    assert f"Did you mean {meant}?" in sfmirror.run("check", "--json", objects=typed, expect=1).stdout
    assert f"Did you mean {meant}?" in sfmirror.run("enable", typed, expect=2).stderr
    assert "Did you mean" not in sfmirror.run("backfill", "Zebra", expect=2).stderr


@on_sqlite
@pytest.mark.parametrize("command, cause", [("no-such-program", "command not found"), ("./plain", "not executable")])
def test_a_token_command_that_cannot_start_says_why(sfmirror, org, target, command, cause):
    (sfmirror.directory / "plain").write_text("echo token")
    assert cause in sfmirror.run("backfill", token_command=command, client_id=None, client_secret=None, expect=4).stderr


@on_postgres
@pytest.mark.parametrize("form", ["{user}:Hunter2@{place}", "{user}@{place}{separator}password=Hunter2"])
def test_a_password_leaves_the_process_list(sfmirror, org, target, form):
    user, place = target.url.removeprefix("postgresql://").split("@")
    url = "postgresql://" + form.format(user=user.split(":")[0], place=place, separator="&" if "?" in place else "?")
    with start_streaming(sfmirror, org, target, "--target", url, objects="Account") as follow:
        shown = Path(f"/proc/{follow.pid}/cmdline").read_text()
    assert target.database in shown and "Hunter2" not in shown


@on_sqlite
@pytest.mark.parametrize("core_dumps", [None, "on"])
def test_there_is_no_core_file_unless_asked_for(sfmirror, org, target, core_dumps):
    with start_streaming(sfmirror, org, target, objects="Account", core_dumps=core_dumps) as follow:
        memory_dumped = int(Path(f"/proc/{follow.pid}/coredump_filter").read_text(), 16)
        limits = Path(f"/proc/{follow.pid}/limits").read_text()
    assert bool(memory_dumped) == bool(core_dumps)
    assert core_dumps or re.search(r"core file size +0 +0 ", limits)


def test_status_says_that_a_killed_writer_stopped_and_when(sfmirror, org, target):
    start_streaming(sfmirror, org, target, objects="Account").kill()
    target.execute("UPDATE _sfmirror_checkpoint SET heartbeat_at = '2020-02-03T04:05:06.000Z'")
    shown = " ".join(sfmirror.run("status").stdout.split())
    assert re.search(r"State stopped unexpectedly .*2020-02-03T04:05:06", shown)
    assert "No problems." not in shown


def test_a_running_apply_does_not_make_a_killed_follow_look_alive(sfmirror, org, target):
    start_streaming(sfmirror, org, target, objects="Account").kill()
    wait_until(target.is_free)
    with sfmirror.start("apply", "-", stdin=subprocess.PIPE) as apply:
        apply.stdin.write(json_lines([payload(1, "UPDATE", FIRST, {"Name": "Recorded"})]).encode())
        apply.stdin.flush()
        apply.wait_until(lambda: target.checkpoint(file=True).get("events"))
        assert "stopped unexpectedly" in sfmirror.run("status").stdout


def test_a_backfill_that_retires_an_object_names_the_way_to_update_one(sfmirror, org, target):
    sfmirror.run("backfill", objects="Account,Case")
    assert "retired" not in sfmirror.run("backfill", "Case", objects="Account,Case").stderr
    said = sfmirror.run("backfill", "--objects", "Case").stderr
    assert "Account is retired" in said and "sfmirror backfill Case" in said
