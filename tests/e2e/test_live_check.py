"""scripts/live-check, against the simulated org."""

import os
import pty
import re
import signal
import subprocess
import sys

import pytest

from harness.runner import BINARY, REPOSITORY, Process
from harness.waiting import TIMEOUT

COMMAND = [sys.executable, "-B", str(REPOSITORY / "scripts/live-check"), "--sfmirror", str(BINARY)]
STEPS = ["check", "load", "subscribe", "create", "update", "text diff", "merge", "delete", "undelete", "verify",
         "status"]
WRITES = r"^(POST|PATCH|DELETE) /services/(Soap|data/v[\d.]+/sobjects)"


@pytest.fixture
def live_check(sfmirror, org, tmp_path):
    """Starts the script. The org has records of its own, which must be all that it has afterwards."""
    account = org.create("Account", Name="Private Ltd")
    org.create("Contact", LastName="Private Person", AccountId=account)
    org.delete(org.create("Account", Name="Private and deleted"))
    before = {name: dict(org.objects[name].rows) for name in ("Account", "Contact")}
    started = []

    def start(*arguments, **settings):
        started.append(Process([*COMMAND, *arguments], sfmirror.environment(**settings), tmp_path,
                               tmp_path / f"live-check{len(started)}", None))
        return started[-1]

    def assert_nothing_is_left():
        assert {name: org.objects[name].rows for name in before} == before
        assert not list(tmp_path.glob("sfmirror-live-check-*"))
    start.assert_nothing_is_left = assert_nothing_is_left
    yield start
    for process in started:
        if process.running:
            process.stop(expect=None)


def results(run, result):
    return re.findall(rf"^{result} +(.+?) +(pubsub|cometd|org)\b", run.stdout, re.M)


def test_every_change_is_followed_over_both_transports(live_check, sfmirror, org, tmp_path):
    (tmp_path / "secret").write_text(sfmirror.settings.pop("client_secret") + "\n")
    (tmp_path / "sfmirror.ini").write_text(
        f"[Login]\n  Client-Id = \"{sfmirror.settings.pop('client_id')}\"\nclient_secret_file = ~/secret\n"
        "# The user's own mirror:\ntarget = mine.db\nobjects = Case\nexclude = Account.Description\n", "utf-16")
    run = live_check("--yes").wait(timeout=6 * TIMEOUT)

    assert [step for step in results(run, "ok") if step[1] != "org"] == [
        (step, transport) for step in STEPS for transport in ("pubsub", "cometd")]
    assert org.pubsub.subscriptions and org.cometd.subscriptions
    assert {event.change_type for event in org.bus.events} == {"CREATE", "UPDATE", "DELETE", "UNDELETE"}
    assert any(event.diffs for event in org.bus.events)
    live_check.assert_nothing_is_left()
    assert not (tmp_path / "mine.db").exists()
    for private in (org.oauth.client_secret, org.oauth.client_id, *org.oauth.issued, org.id, "127.0.0.1", "Private"):
        assert private not in run.stdout


def test_with_no_terminal_and_no_flag_it_refuses(live_check, org):
    assert "--yes" in live_check().wait(expect=2).stderr
    assert not org.requests()


@pytest.mark.parametrize("answer, status", [("", 2), ("no", 2), ("y", 1)])
def test_it_asks_at_a_terminal(sfmirror, org, tmp_path, answer, status):
    org.oauth.refusal = "client_secret"
    keyboard, terminal = pty.openpty()
    with open(keyboard, "wb", buffering=0) as typed, open(terminal, "rb") as stdin:
        typed.write(answer.encode() + b"\n")
        run = subprocess.run(COMMAND, env=sfmirror.environment(), cwd=tmp_path, stdin=stdin, capture_output=True,
                             text=True, timeout=3 * TIMEOUT)
    assert run.returncode == status and org.url in run.stderr
    assert bool(org.requests()) == (answer == "y")


def test_an_org_that_is_not_ready_is_not_written_to(live_check, org):
    org.bus.deselect("Contact")
    assert "enable Contact" in live_check("--yes").wait(expect=1).stdout
    assert not org.requests(WRITES)


def test_a_refusal_is_told_without_its_message_and_cleaned_up_after(live_check, org):
    org.faults.error("POST .*/sobjects/Contact ", 400, "FIELD_CUSTOM_VALIDATION_EXCEPTION", "Ask Private Person")
    run = live_check("--yes", client_secret=None, username=org.username, jwt_key_file=org.oauth.jwt_key_file)
    run.wait(expect=1)
    assert results(run, "FAILED") == [("create", "org")]
    assert "FIELD_CUSTOM_VALIDATION_EXCEPTION" in run.stdout and "Private" not in run.stdout
    live_check.assert_nothing_is_left()


def test_a_record_whose_creation_got_no_reply_is_removed(live_check, org):
    org.faults.after(r"POST /services/data/v[\d.]+/sobjects/Account ", org.web.cut)
    run = live_check("--yes", client_id=None, client_secret=None, token_command=f"echo '{org.oauth.issue_token()}'")
    assert "1 records removed" in run.wait(expect=1).stdout
    live_check.assert_nothing_is_left()


def test_ctrl_c_cleans_up_even_when_it_is_pressed_again(live_check, org):
    merge = org.faults.hold("<merge>")
    removal = org.faults.hold("SELECT Id FROM Contact WHERE LastName")
    run = live_check("--yes")
    for request in (merge, removal):
        run.wait_until(lambda: request.hits, timeout=3 * TIMEOUT)
        os.kill(run.pid, signal.SIGINT)
        org.oauth.revoke()
        request.release()
    assert "Interrupted" in run.wait(expect=130).stdout
    live_check.assert_nothing_is_left()


@pytest.mark.slow
def test_a_mirror_that_is_wrong_fails_by_the_field_and_not_its_value(live_check, org):
    def change_unannounced():
        with org.transaction(silent=True, stamp=False) as transaction:
            transaction.update(org.ids("Account")[0], Phone="Private number")
    org.faults.before("<undelete>", change_unannounced)
    run = live_check("--yes").wait(expect=1, timeout=6 * TIMEOUT)
    assert results(run, "FAILED") == [("verify", "pubsub"), ("verify", "cometd")]
    assert "Account.Phone" in run.stdout and "Private" not in run.stdout


@pytest.mark.slow
def test_records_that_cannot_be_removed_are_named(live_check, org):
    org.faults.error("DELETE .*/sobjects/Account/", 400, "INSUFFICIENT_ACCESS_OR_READONLY", "no", times=None)
    run = live_check("--yes").wait(expect=1, timeout=6 * TIMEOUT)
    assert results(run, "FAILED") == [("clean up", "org")]
    assert org.get(org.ids("Account")[-1])["Name"] in run.stdout
