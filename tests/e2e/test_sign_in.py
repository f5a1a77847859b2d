"""`login` and `logout`, which login the other commands choose, and `sf_org`."""

import json
import socket
import subprocess
from urllib.parse import parse_qs, urlsplit

import pytest

from harness import assert_mirror_equals_org
from harness.signing_in import (assert_no_secret_shown, request, sign_in, stand_in, start_login, stored,
                                use_stored_login)


def grants(org):
    return [parse_qs(call.body.decode())["grant_type"][0] for call in org.requests("oauth2/token")]


def test_a_sign_in_is_all_that_a_mirror_needs(sfmirror, org, target):
    org.create("Account", Name="Acme")
    sfmirror.settings["log_level"] = "debug"
    path = use_stored_login(sfmirror, org)
    assert path.stat().st_mode & 0o777 == 0o600

    sfmirror.run("backfill")
    assert_mirror_equals_org(target, org)
    assert grants(org) == ["authorization_code"]
    assert_no_secret_shown(sfmirror, org)


def test_the_browser_is_opened_with_the_address_and_no_secret(sfmirror, org, tmp_path):
    env = stand_in(sfmirror, "xdg-open", "json.dump([sys.argv[1:], dict(os.environ)], open('opened', 'w'))")
    login, address = start_login(sfmirror, org, env=env)
    opened = tmp_path / "opened"
    login.wait_until(lambda: opened.exists() and opened.read_text().endswith("]"))
    arguments, variables = json.loads(opened.read_text())
    assert arguments == [address] and org.oauth.client_secret not in variables.values()
    query = parse_qs(urlsplit(address).query)
    assert (query["scope"], query["code_challenge_method"]) == (["api refresh_token"], ["S256"])
    login.stop()
    assert not list(tmp_path.glob("sfmirror.login*"))

    opened.unlink()
    sign_in(sfmirror, org, "--no-browser", env=env)
    assert not opened.exists()


def test_stray_requests_are_refused_and_the_wait_goes_on(sfmirror, org):
    login, address = start_login(sfmirror, org)
    answer = org.browser.visit(address)
    callback = answer.partition("?")[0]
    assert request(answer.replace("state=", "state=x"))[0] == 400
    assert request(f"{callback}?code=abc")[0] == 400
    status, page = request(f"{callback}?error=<b>no</b>&state=wrong")
    assert status == 400 and "<b>" not in page
    assert request(callback.replace("OauthRedirect", "favicon.ico"))[0] == 404
    assert request(answer, "POST")[0] == 405
    assert request(f"{answer}&more={'x' * 5000}")[0] == 414
    assert login.running and not grants(org)

    with socket.create_connection(("127.0.0.1", urlsplit(callback).port)):  # as browsers open one in advance
        assert request(answer, headers={"Cookie": "other=" + "x" * 8000})[0] == 200
        login.wait()


def test_on_a_server_the_address_is_pasted(sfmirror, org, tmp_path):
    login, address = start_login(sfmirror, org, stdin=subprocess.PIPE)
    answer = org.browser.visit(address)
    for line, refusal in [(address, "holds no answer"), (answer.replace("state=", "state=x"), "state is wrong"),
                          ("x" * 10000, "longer than 4096 bytes")]:
        login.stdin.write(f"{line}\n".encode())
        login.wait_for_log(refusal)
    login.stdin.write(f"  {answer}\r\n".encode())
    login.wait()
    assert stored(tmp_path / "sfmirror.login")["refresh_token"] in org.browser.refresh_tokens
    assert parse_qs(urlsplit(answer).query)["code"][0] not in login.stderr


def test_a_refused_sign_in_keeps_the_stored_login(sfmirror, org):
    path = use_stored_login(sfmirror, org)
    before = path.read_text()
    assert "set client_secret" in sign_in(sfmirror, org, expect=4, client_secret="wrong").stderr
    org.browser.denies = True
    assert "choose Allow" in sign_in(sfmirror, org, expect=4).stderr
    assert path.read_text() == before and list(path.parent.glob("sfmirror.login*")) == [path]


def test_what_cannot_work_is_refused_before_the_browser(sfmirror, org, tmp_path):
    def refusal(*flags, **settings):
        return sfmirror.run("login", "--no-browser", "--port", 0, *flags, expect=2, **settings).stderr

    (tmp_path / "notes.txt").write_text("mine")
    assert "url is not set" in refusal(url=None)
    assert "client_id is not set" in refusal(client_id=None)
    assert "cannot write the login file" in refusal(login_file="absent/sfmirror.login")
    assert "left as it is" in refusal(login_file="notes.txt")
    assert "65535" in sfmirror.run("login", "--no-browser", "--port", 70000, expect=2).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in sfmirror.run("login", "--no-browser", "--port", taken.getsockname()[1], expect=2).stderr


def test_the_login_file_lies_beside_the_settings_file(sfmirror, org, tmp_path):
    (tmp_path / "etc").mkdir()
    (tmp_path / "etc/acme.ini").touch()
    org.browser.requires_secret = False
    sfmirror.settings.update(config="etc/acme.ini", client_secret=None)
    sign_in(sfmirror, org)
    assert stored(tmp_path / "etc/sfmirror.login")["client_secret"] is None
    org.oauth.revoke()
    sfmirror.run("enable", "Account")


@pytest.mark.parametrize("text, message", [("{", "is damaged"), (" " * 70000, "sfmirror.login")], ids=["cut", "large"])
def test_a_damaged_login_file_is_replaced_by_signing_in(sfmirror, org, tmp_path, text, message):
    (tmp_path / "sfmirror.login").write_text(text)
    refusal = sfmirror.run("enable", "Account", client_secret=None, expect=2).stderr
    assert message in refusal and "`sfmirror login`" in refusal
    use_stored_login(sfmirror, org)
    sfmirror.run("enable", "Account")


def test_a_login_for_another_org_or_app_is_not_used(sfmirror, org, make_org):
    use_stored_login(sfmirror, org)
    other = make_org()
    assert "but url is" in sfmirror.run("enable", "Account", url=other.url, expect=2).stderr
    assert "another app" in sfmirror.run("enable", "Account", client_id="other", expect=2).stderr
    assert not other.requests()


def test_client_credentials_come_first_if_the_app_offers_them(sfmirror, org):
    assert "unset it" in sign_in(sfmirror, org).stderr
    sfmirror.run("enable", "Account")
    assert grants(org) == ["authorization_code", "client_credentials"]

    refusal = {"error": "invalid_grant", "error_description": "no client credentials user enabled"}
    org.faults.reply("grant_type=client_credentials", 400, json.dumps(refusal).encode(),
                     {"Content-Type": "application/json"}, times=None)
    org.oauth.revoke()
    sfmirror.run("enable", "Account")
    assert grants(org)[2:] == ["client_credentials", "refresh_token"]


def test_check_says_that_a_person_sees_only_so_much(sfmirror, org):
    def warnings():
        checks = sfmirror.run("check", "--json", objects="Account", poll="Account").json()["checks"]
        return [check["message"] for check in checks if (check["check"], check["result"]) == ("login", "warning")]

    assert not warnings()
    use_stored_login(sfmirror, org)
    assert ["sees only what that person sees" in message for message in warnings()] == [True]


def test_logout_revokes_the_login_and_then_removes_it(sfmirror, org):
    path = use_stored_login(sfmirror, org)
    org.faults.html("oauth2/revoke", 503)
    assert "still valid" in sfmirror.run("logout", expect=4).stderr
    assert path.exists()

    sfmirror.run("logout")
    assert org.browser.approvals[0].is_revoked and not list(path.parent.glob("sfmirror.login*"))
    assert "No login is stored" in sfmirror.run("logout").stdout
    assert "`sfmirror login`" in sfmirror.run("enable", "Account", url=org.url, expect=2).stderr
    assert_no_secret_shown(sfmirror, org)


def test_logout_removes_a_login_that_is_dead_already(sfmirror, org):
    path = use_stored_login(sfmirror, org)
    org.browser.revoke_all()
    sfmirror.run("logout")
    assert not path.exists()


SF = """
org, words = json.load(open("sf.json")), sys.argv[1:]
if words[-3:] != ["-o", org["alias"], "--json"]:
    sys.exit(1)
if words[:-3] == ["org", "display"]:
    result = {"instanceUrl": org["url"], "accessToken": org["token"] if org["is_old"] else "[REDACTED] Use ..."}
elif words[:-3] == ["org", "auth", "show-access-token"] and not org["is_old"]:
    result = {"accessToken": org["token"]}
else:
    sys.exit(127)
print(json.dumps({"status": 0, "result": result}))
"""


@pytest.mark.parametrize("is_old", [False, True], ids=["current", "old"])
def test_sf_org_gives_the_address_and_fresh_tokens(sfmirror, org, tmp_path, is_old):
    alias = "my org; $HOME"

    def renew():
        org.oauth.revoke()
        answers = {"alias": alias, "url": org.url, "token": org.oauth.issue_token(), "is_old": is_old}
        (tmp_path / "sf.json").write_text(json.dumps(answers))

    renew()
    org.faults.before("Account/describe", renew)
    sfmirror.settings.update(url=None, client_id=None, client_secret=None, sf_org=alias, log_level="debug")
    env = stand_in(sfmirror, "sf", SF)
    sfmirror.run("enable", "Account", env=env)
    assert len(org.oauth.issued) == 2 and not grants(org)

    assert "sf org login web" in sfmirror.run("enable", "Account", env=env, sf_org="unknown", expect=4).stderr
    assert "but url is" in sfmirror.run("enable", "Account", env=env, url="https://127.0.0.1:1", expect=2).stderr
    assert "different logins" in sfmirror.run("enable", "Account", env=env, access_token="t", expect=2).stderr
    assert "PATH" in sfmirror.run("enable", "Account", env={"PATH": str(tmp_path / "none")}, expect=4).stderr
    assert_no_secret_shown(sfmirror, org)
