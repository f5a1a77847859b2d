"""A stored login whose refresh token rotates, among crashes, full disks and other processes."""

import json
import os
import random
import signal
import time

import pytest

from harness.following import following
from harness.signing_in import assert_no_secret_shown, sign_in, stored, use_stored_login

RENEWAL = "grant_type=refresh_token"
CALL = ("enable", "Account")  # the quickest command that logs in


@pytest.fixture
def path(sfmirror, org):
    """The login file, whose access token has expired."""
    org.browser.rotates = True
    sfmirror.settings["log_level"] = "debug"
    login_file = use_stored_login(sfmirror, org)
    org.oauth.revoke()
    yield login_file
    assert_no_secret_shown(sfmirror, org)


def test_processes_that_are_refused_together_renew_once(sfmirror, org, path):
    reply = org.faults.hold(RENEWAL)
    processes = [sfmirror.start(*CALL) for _ in range(4)]
    reply.wait()
    processes[0].wait_until(lambda: len(org.requests("FROM Organization")) == 4)
    reply.release()
    for process in processes:
        process.wait()
    assert (org.browser.renewals, org.browser.reuses) == (1, 0)
    assert path.stat().st_mode & 0o777 == 0o600 and list(path.parent.glob("sfmirror.login*")) == [path]


def test_verify_runs_beside_follow(sfmirror, org, target, path):
    account = org.create("Account", Name="Acme")
    with following(sfmirror, org, target) as follow:
        for turn in range(3):
            org.oauth.revoke()
            sfmirror.run("verify")
            org.update(account, Name=f"Turn {turn}")
            follow.catch_up()
    assert (org.browser.renewals, org.browser.reuses, len(org.browser.approvals)) == (4, 0, 1)


def test_a_stop_waits_for_the_reply(sfmirror, org, path):
    reply = org.faults.hold(RENEWAL)
    process = sfmirror.start(*CALL)
    reply.wait()
    os.kill(process.pid, signal.SIGTERM)
    time.sleep(0.2)  # in which a request that could be cancelled would end
    reply.release()
    process.wait()
    sfmirror.run(*CALL)
    assert (org.browser.renewals, org.browser.reuses) == (1, 0)


def test_a_kill_before_the_reply_is_written_needs_a_new_sign_in(sfmirror, org, path):
    reply = org.faults.hold(RENEWAL)
    process = sfmirror.start(*CALL)
    reply.wait()
    process.kill()
    reply.release()
    assert "run `sfmirror login`" in sfmirror.run(*CALL, expect=4).stderr
    sign_in(sfmirror, org)
    sfmirror.run(*CALL)


def test_a_reply_that_was_written_but_not_renamed_is_recovered(sfmirror, org, path):
    spent = path.read_text()
    sfmirror.run(*CALL)
    renewed = path.read_text()
    path.write_text(spent)
    path.with_name("sfmirror.login.draft").write_text(renewed + " " * 1000)
    org.oauth.revoke()
    sfmirror.run(*CALL)
    assert (org.browser.renewals, org.browser.reuses) == (2, 0)


def test_no_token_is_spent_if_the_reply_could_not_be_stored(sfmirror, org, path):
    failed = sfmirror.run(*CALL, wrapper=["prlimit", "--fsize=8192"], expect=4)
    assert "cannot write the login file" in failed.stderr and not org.requests(RENEWAL)
    sfmirror.run(*CALL)


def test_an_outage_or_a_refusal_loses_and_shows_nothing(sfmirror, org, path):
    org.faults.html(RENEWAL, 503)
    sfmirror.run(*CALL, expect=4)
    echo = {"error": "invalid_grant", "error_description": f"bad token {stored(path)['refresh_token']}"}
    org.faults.reply(RENEWAL, 400, json.dumps(echo).encode(), {"Content-Type": "application/json"})
    assert "bad token [hidden]" in sfmirror.run(*CALL, expect=4).stderr
    sfmirror.run(*CALL)


def test_a_link_to_the_file_stays_a_link(sfmirror, org, path):
    link = path.with_name("link")
    link.symlink_to(path)
    sfmirror.run(*CALL, login_file=link)
    org.oauth.revoke()
    sfmirror.run(*CALL)
    assert link.is_symlink() and org.browser.reuses == 0


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_a_renewal_by_root_leaves_the_file_to_its_owner(sfmirror, org, path):
    os.chown(path, 12345, 12345)
    sfmirror.run(*CALL)
    assert org.browser.renewals == 1 and path.stat().st_uid == 12345


def start_renewing(sfmirror, org):
    """Returns within a moment of the start of the renewal, which `wait_for_log` is too coarse for."""
    org.oauth.revoke()
    process = sfmirror.start(*CALL)
    while process.running and "renewing the login" not in process.stderr:
        time.sleep(0.0002)
    return process


@pytest.mark.parametrize("kills", [12, pytest.param(200, marks=pytest.mark.slow)])
def test_kills_around_a_renewal_lose_the_login_only_between_reply_and_write(sfmirror, org, path, kills):
    process, began = start_renewing(sfmirror, org), time.monotonic()
    process.wait()
    span = time.monotonic() - began
    chance, outcomes = random.Random(kills), {"before": 0, "lost": 0, "after": 0}
    for _ in range(kills):
        issued = len(org.oauth.issued)
        process = start_renewing(sfmirror, org)
        time.sleep(span * chance.random() ** 2)
        process.kill()
        assert stored(path)["refresh_token"] in org.browser.refresh_tokens
        written = "".join(file.read_text() for file in path.parent.glob("sfmirror.login*"))

        next_run = sfmirror.run(*CALL, expect=None)
        (token,) = org.oauth.issued[issued:]  # one renewal, by whichever of the two
        if next_run.returncode == 0:
            outcomes["after" if token in written else "before"] += 1
            continue
        outcomes["lost"] += 1
        was_used = any(token in call.headers.get("authorization", "") for call in org.requests("/services/data"))
        assert token not in written and not was_used and "run `sfmirror login`" in next_run.stderr
        sign_in(sfmirror, org)
    print(outcomes)
    assert org.browser.reuses == outcomes["lost"]
