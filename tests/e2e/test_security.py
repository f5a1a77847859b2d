"""Tokens go only where they should, secrets stay out of sight, and input cannot become SOQL or drive a terminal."""

import re
import stat

import pytest

from harness import wait_for_mirror
from harness.following import on_postgres, on_sqlite
from harness.mishaps import everything
from harness.recorded import FIRST, json_lines, payload
from harness.streaming import owes_nothing, start_streaming
from harness.watching import Monitor, files_holding, logs

CONTROLS = "\x1b]0;title\x07\x1b[2J\x9b31m\rforged\nINFO forged"
RAW_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]|^INFO forged", re.MULTILINE)


def answer_login_with(org, instance_url):
    org.faults.reply("oauth2/token", 200, {
        "access_token": org.oauth.issue_token(), "instance_url": instance_url, "token_type": "Bearer",
        "id": f"{org.url}/id/{org.id}/{org.user_id}"}, times=None)


@on_sqlite
@pytest.mark.parametrize("certificate", ["untrusted", "wrong_host"])
def test_the_instance_that_a_login_names_must_have_a_good_certificate(sfmirror, org, make_org, target, certificate):
    instance = make_org(tls=certificate)
    answer_login_with(org, instance.url)
    assert "certificate" in sfmirror.run("backfill", "Account", expect=4).stderr
    assert instance.web.accepted and not instance.requests()


@on_sqlite
@pytest.mark.parametrize("server", ["tls", "pubsub_tls"])
def test_a_proxy_does_not_excuse_a_wrong_host_name(sfmirror, make_org, target, proxy, server):
    org = make_org(**{server: "wrong_host"})
    run = sfmirror.run("follow", objects="Account", env={"https_proxy": proxy.url}, expect=4, **org.settings())
    assert "certificate" in run.stderr and proxy.tunnels
    assert not org.requests("GRPC" if server == "pubsub_tls" else "")


@on_sqlite
def test_without_ca_file_only_the_systems_authorities_count(sfmirror, org, target):
    assert "certificate" in sfmirror.run("backfill", "Account", ca_file=None, expect=4).stderr
    assert not org.requests()


@on_sqlite
@pytest.mark.parametrize("request_pattern, status", [
    ("oauth2/token", 307), ("/describe", 302), ("FROM Account", 301), ("/cometd", 308)])
def test_a_redirect_is_never_followed(sfmirror, org, make_org, target, request_pattern, status):
    elsewhere = make_org()
    redirect = org.faults.redirect(request_pattern, elsewhere.url + "/services/data", status, times=None)
    follow = sfmirror.start("follow", objects="Account", transport="cometd")
    follow.wait_for_log(f"redirect|HTTP {status}")
    assert redirect.hits and not elsewhere.web.accepted


@on_sqlite
def test_a_next_page_on_another_host_gets_no_token(sfmirror, org, make_org, target):
    elsewhere = make_org()
    org.fill("Account", 1)
    page = org.faults.reply("SELECT Id.*FROM Account", 200, {
        "totalSize": 1, "done": False, "records": [], "nextRecordsUrl": elsewhere.url + "/services/data/v66.0/query/x"})
    with sfmirror.start("follow", objects="Account") as follow:
        follow.wait_until(lambda: target.object_state("Account") in ("live", "failed"))
    assert page.hits and not elsewhere.web.accepted


@on_sqlite
def test_an_id_that_is_no_id_never_enters_a_request(sfmirror, org, target, transport):
    with start_streaming(sfmirror, org, target, objects="Account") as follow:
        for bad_id in ("001') OR (Name!='x", "001marker'--000AAA"):
            with org.transaction() as transaction:
                transaction.announce("Account", "GAP_UPDATE", bad_id)
        org.create("Account", Name="The stream goes on")
        wait_for_mirror(target, org, process=follow)
        follow.wait_until(lambda: owes_nothing(target))
    assert target.count("_sfmirror_rejected") == 2
    assert not org.requests("Name!=|marker")


@on_sqlite
def test_nor_does_one_that_was_put_in_the_repair_queue(sfmirror, org, target):
    sfmirror.run("backfill", "Account")
    target.execute("INSERT INTO _sfmirror_repair VALUES ('Account', ?, 'by hand', '2026-01-01T00:00:00.000Z')",
                   "001marker'--000AAA")
    sfmirror.run("backfill", "Account", expect=None)
    assert not org.requests("marker")


def test_no_secret_reaches_a_log_a_table_or_a_metric(sfmirror, org, target, transport):
    """Not even when the org's error quotes the token."""
    monitor, password = Monitor(), "hunter2hunter2"
    sfmirror.settings.update(log_level="debug", objects="Account", target=target.url.replace("@", f":{password}@"))
    with start_streaming(sfmirror, org, target, metrics=monitor.port) as follow:
        token = list(org.oauth.issued)[-1]
        org.faults.error("composite/sobjects", 500, "UNKNOWN_EXCEPTION", f"Session {token} went wrong", times=None)
        with logs(follow, "went wrong"), org.transaction(gap=True) as transaction:
            transaction.create("Account", Name="To be read")
        follow.wait_until(lambda: "went wrong" in str(everything(target)))
        seen = [monitor.get("/metrics")[1], monitor.get("/healthz")[1], str(everything(target))]
    for command in (["status"], ["status", "--json"]):
        sfmirror.run(*command, expect=None)
    for secret in (password, org.oauth.client_secret, *org.oauth.issued):
        assert not files_holding(secret, sfmirror.directory) and secret not in str(seen)


@on_postgres
def test_a_password_with_awkward_characters_is_not_echoed(sfmirror, target):
    for password in ("hunter@2hunter", "hunter/2hunter", "hunter%zzhunter"):
        run = sfmirror.run("status", target=target.url.replace("@", f":{password}@"), expect=2)
        assert "hunter" not in run.stdout + run.stderr


@on_sqlite
def test_control_characters_from_the_org_are_escaped(sfmirror, org, target):
    account, = org.fill("Account", 1)
    sfmirror.run("backfill", "Account")
    with org.transaction(silent=True) as transaction:
        transaction.update(account, Name=CONTROLS)
    runs = [sfmirror.run("verify", "Account", expect=None)]
    org.faults.error("FROM Account", 400, "ODD_ERROR", CONTROLS, times=None)
    runs += [sfmirror.run("backfill", "Account", expect=4), sfmirror.run("status", expect=1),
             sfmirror.run("backfill", "Account", log_format="json", expect=4)]
    org.faults.error("Account/describe", 400, "ODD_ERROR", CONTROLS, times=None)
    runs.append(sfmirror.run("check", objects="Account", expect=1))
    assert all("forged" in run.stdout + run.stderr for run in runs[1:])
    for run in runs:
        assert not RAW_CONTROL.search(run.stdout + run.stderr), run.command


@on_sqlite
def test_control_characters_from_files_and_arguments_are_escaped(sfmirror, target):
    runs = [sfmirror.run("apply", "-", stdin=json_lines([payload(1, "CREATE", FIRST, transactionKey=CONTROLS)]),
                         expect=None),
            sfmirror.run("apply", "--skip-bad", "-", stdin=json_lines([payload(2, "CREATE", FIRST, {CONTROLS: 1})])),
            sfmirror.run("status", expect=1), sfmirror.run("apply", CONTROLS, expect=3),
            sfmirror.run(CONTROLS, expect=2), sfmirror.run("status", "--" + CONTROLS, expect=2)]
    for run in runs:
        assert not RAW_CONTROL.search(run.stdout + run.stderr), run.command


@on_sqlite
def test_a_new_sqlite_mirror_is_private_and_a_shared_one_stays_shared(sfmirror, org, target):
    def modes():
        return {stat.S_IMODE(path.stat().st_mode) for path in target.path.parent.iterdir()}
    with start_streaming(sfmirror, org, target, objects="Account", wrapper=["sh", "-c", 'umask 0; exec "$@"', "-"]):
        assert modes() == {0o600}
    target.path.chmod(0o640)
    sfmirror.run("backfill", "Account")
    assert stat.S_IMODE(target.path.stat().st_mode) == 0o640
