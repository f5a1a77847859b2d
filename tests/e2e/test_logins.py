"""Every way to log in, the renewal of a token, and what a refusal says."""

import json
import shlex

import pytest

from harness import assert_mirror_equals_org, wait_for_mirror
from harness.streaming import start_streaming
from org import certificates

pytestmark = pytest.mark.parametrize("target", ["sqlite"], indirect=True)
NO_LOGIN = {"client_id": None, "client_secret": None}


def write(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def printing(path):
    return f"cat {shlex.quote(str(path))}"


def secret_file(org, folder):
    return {"client_secret": None, "client_secret_file": write(folder / "secret", org.oauth.client_secret + "\r\n")}


def jwt(org, folder=None):
    return {"client_secret": None, "username": org.username, "jwt_key_file": org.oauth.jwt_key_file}


def jwt_for_a_sandbox(org, folder):
    org.is_sandbox = True
    return {**jwt(org), "jwt_audience": "https://test.salesforce.com"}


def ready_token(org, folder):
    return {**NO_LOGIN, "access_token": org.oauth.issue_token()}


def token_file(org, folder):
    return {**NO_LOGIN, "access_token_file": write(folder / "token", (org.oauth.issue_token() + "\n").encode("utf-16"))}


def bare_command(org, folder):
    return {**NO_LOGIN, "token_command": printing(write(folder / "token", org.oauth.issue_token() + "\n"))}


def sf_command(org, folder):
    shown = {"status": 0, "result": {"accessToken": org.oauth.issue_token(), "instanceUrl": org.url}, "warnings": []}
    return {**NO_LOGIN, "token_command": printing(write(folder / "token", json.dumps(shown, indent=2)))}


@pytest.mark.parametrize("login", [secret_file, jwt, jwt_for_a_sandbox, ready_token, token_file, bare_command,
                                   sf_command])
def test_each_login_loads_and_streams_and_logs_no_secret(sfmirror, org, target, tmp_path, login):
    org.fill("Account", 2)
    follow = start_streaming(sfmirror, org, target, objects="Account", log_level="debug", **login(org, tmp_path))
    follow.stop()
    assert_mirror_equals_org(target, org)
    assert target.checkpoint()["org_id"] == org.id
    assert len(org.oauth.issued) == 1
    for secret in (org.oauth.client_secret, org.oauth.issued[0][16:], "The first event"):
        assert secret not in follow.stdout + follow.stderr


@pytest.mark.threaded
def test_a_refused_token_is_renewed_once_for_all_threads(sfmirror, org, target, transport):
    account, = org.fill("Account", 1)
    export = org.faults.hold(r"SELECT Id,.*FROM Account")
    with sfmirror.start("follow", objects="Account,Case") as follow:
        export.wait()
        follow.wait_until(lambda: org.live_subscriptions)
        org.oauth.revoke()
        export.release()
        follow.wait_until(lambda: len(getattr(org, transport).subscriptions) == 2)
        with org.transaction(gap=True) as transaction:
            transaction.update(account, Name="Needs the stream and a read")
        wait_for_mirror(target, org, "Account,Case", process=follow)
    assert org.oauth.logins == 2


def test_token_command_runs_again_for_a_new_token(sfmirror, org, target, transport, tmp_path):
    with start_streaming(sfmirror, org, target, objects="Account", **bare_command(org, tmp_path)) as follow:
        write(tmp_path / "token", org.oauth.issue_token())
        org.oauth.revoke(org.oauth.issued[0])
        org.create("Account", Name="Under the new token")
        wait_for_mirror(target, org, process=follow)


def test_a_ready_token_that_expires_ends_the_run(sfmirror, org, target, transport, tmp_path):
    follow = start_streaming(sfmirror, org, target, objects="Account", **ready_token(org, tmp_path))
    org.oauth.revoke()
    assert "access_token" in follow.wait(expect=4).stderr
    assert target.checkpoint()["state"] == "failed"


@pytest.mark.parametrize("is_jwt, wrong, cause, advice", [
    (False, {"client_secret": "not-the-secret"}, "invalid client credentials", "client_secret"),
    (False, {"client_id": "another-app"}, "client identifier invalid", "client_id"),
    (True, {"username": "stranger@example.com"}, "hasn't approved", "Setup"),
    (True, {"jwt_audience": "https://test.salesforce.com"}, "audience is invalid", "jwt_audience"),
    (True, {"jwt_key_file": "other"}, "invalid assertion", "certificate")])
def test_wrong_credentials_exit_4_with_the_cause_and_the_cure(sfmirror, org, target, is_jwt, wrong, cause, advice):
    if "jwt_key_file" in wrong:
        wrong = {"jwt_key_file": certificates.jwt_key_file(wrong["jwt_key_file"])}
    run = sfmirror.run("follow", expect=4, **{**(jwt(org) if is_jwt else {}), **wrong})
    assert run.stderr.count(cause) == 1
    assert advice in run.stderr
    assert "not-the-secret" not in run.stderr
    assert len(org.requests("oauth2/token")) == 1, "more tries could lock the user out"


@pytest.mark.parametrize("refusal, advice", [
    ("no_run_as_user", "Run As"), ("wrong_domain", "My Domain"), ("ip_restricted", "IP"), ("not_installed", "Setup")])
def test_a_refused_login_says_what_to_change(sfmirror, org, target, refusal, advice):
    org.oauth.refusal = refusal
    assert advice in sfmirror.run("backfill", expect=4).stderr


@pytest.mark.parametrize("settings, status, said", [
    ({}, 2, "no Salesforce credentials"),
    ({"client_id": "app"}, 2, "client_secret"),
    ({"client_id": "app", "client_secret": "a", "access_token": "b"}, 2, "different logins"),
    ({"client_id": "app", "client_secret_file": "absent.txt"}, 2, "absent.txt"),
    ({"client_id": "app", "username": "a@example.com", "jwt_key_file": "absent.key"}, 2, "absent.key"),
    ({"token_command": "echo half-a-secret; exit 7"}, 4, "status 7"),
    ({"token_command": "true"}, 4, "no token")])
def test_a_login_that_cannot_be_tried_says_why(sfmirror, org, target, settings, status, said):
    run = sfmirror.run("backfill", expect=status, **{**NO_LOGIN, **settings})
    assert said in run.stderr
    assert "half-a-secret" not in run.stderr
    assert not org.requests()
