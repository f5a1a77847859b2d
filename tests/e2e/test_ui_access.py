"""Who may use the page and its API, from where, and within what limits."""

import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest

from harness.page import Ui

READS = ["/", "/app.js", "/api/site", "/api/status", "/api/writer", "/api/jobs/1", "/api/nothing"]
ACTIONS = ["/api/verify", "/api/check", "/api/backfill", "/api/writer/start", "/api/writer/stop"]


def assert_nothing_was_done(ui, org):
    site = ui.get("/api/site")
    assert (site["jobs"], site["writer"]["started_at"], org.requests(".")) == ([], None, [])


def test_without_the_token_nothing_is_read_or_changed(sfmirror, org):
    with Ui(sfmirror) as ui:
        for headers in ({}, {"Authorization": "Bearer "}, {"Authorization": f"Bearer {ui.token[:-1]}"},
                        {"Cookie": f"sfmirror_{ui.port}={ui.token}"}):
            for method, path in [("GET", path) for path in READS] + [("POST", path) for path in ACTIONS]:
                assert ui.request(method, path, headers=headers, token=False).status == 401, path
        assert ui.request("GET", f"/api/site?token={ui.token}", token=False).status == 401
        wrong = ui.request("GET", "/?token=wrong", token=False)
        assert (wrong.status, wrong.headers["Set-Cookie"]) == (401, None) and "sfmirror ui" in wrong.text
        assert_nothing_was_done(ui, org)
        assert ui.token not in ui.process.stderr


def test_the_token_becomes_a_strict_cookie(sfmirror):
    with Ui(sfmirror) as ui:
        welcome = ui.request("GET", f"/?token={ui.token}", token=False)
        cookie, *attributes = welcome.headers["Set-Cookie"].split("; ")
        assert (welcome.status, welcome.headers["Location"]) == (303, "/")
        assert {"HttpOnly", "SameSite=Strict"} <= set(attributes) and ui.token not in cookie
        assert ui.request("GET", "/api/site", headers={"Cookie": cookie}, token=False).status == 200
    with Ui(sfmirror, listen=str(ui.port)) as again:
        assert again.request("GET", "/api/site", headers={"Cookie": cookie}, token=False).status == 401


def test_a_browser_is_started_with_an_address_that_works_once(sfmirror, tmp_path):
    opener = tmp_path / "xdg-open"
    opener.write_text(f'#!/bin/sh\necho "$1" > {tmp_path}/opened\n')
    opener.chmod(0o755)
    with Ui(sfmirror, browser=True, env={"PATH": str(tmp_path), "DISPLAY": ":0"}) as ui:
        opened = ui.wait_until(lambda: (tmp_path / "opened").exists() and (tmp_path / "opened").read_text().strip())
        assert ui.token not in opened
        assert [ui.request("GET", f"/?{urlsplit(opened).query}", token=False).status for _ in "12"] == [303, 401]


def test_another_site_is_refused_even_with_the_token(sfmirror, org):
    with Ui(sfmirror, ui_host="mirror.example") as ui:
        for headers in ({"Host": "other.example"}, {"Host": f"127.0.0.1.other.example:{ui.port}"}, {"Host": ""},
                        {"Host": "192.0.2.1"}, {"Origin": "https://other.example"}, {"Origin": "null"},
                        {"Origin": f"http://127.0.0.1:{ui.port + 1}"}, {"Sec-Fetch-Site": "same-site"}):
            for method, path in [("GET", "/api/status")] + [("POST", path) for path in ACTIONS]:
                assert ui.request(method, path, headers=headers).status == 403, (headers, path)
        assert ui.request("GET", f"/?token={ui.token}", headers={"Host": "other.example"}).status == 403
        for host, scheme in (("localhost:9000", "http"), ("[::1]:80", "http"), ("Mirror.example", "https")):
            assert ui.request("GET", "/api/site", headers={"Host": host, "Origin": f"{scheme}://{host}"}).status == 200
        assert {ui.request("GET", path).status for path in ACTIONS} == {405}
        assert_nothing_was_done(ui, org)


def test_no_reply_allows_inline_script_or_framing(sfmirror):
    with Ui(sfmirror) as ui:
        for reply in [ui.request("GET", path, token=token) for path in READS for token in (True, False)]:
            policy = reply.headers["Content-Security-Policy"]
            assert "script-src 'self';" in policy and "frame-ancestors 'none'" in policy and "unsafe" not in policy
        assert ui.request("GET", "/style/../../sfmirror.ini").status == 404


def test_an_address_beyond_loopback_needs_a_token_of_the_users(sfmirror, tmp_path):
    refused = sfmirror.run("ui", "--no-browser", "--listen", "0.0.0.0:0", expect=2)
    assert "ui_token" in refused.stderr and refused.stdout == ""
    (tmp_path / "token").write_text("a token & its own/odd+letters\n")
    with Ui(sfmirror, ui_token_file=tmp_path / "token") as ui:
        assert ui.token == "a token & its own/odd+letters" and ui.get("/api/site")["version"]
        assert "--listen" in sfmirror.run("ui", "--no-browser", "--listen", str(ui.port), expect=2).stderr


def test_no_secret_comes_back(sfmirror, org):
    with Ui(sfmirror, "--target", "postgresql://mirror:hunter2@127.0.0.1:1/db") as ui:
        replies = [ui.request("POST", "/api/check"), ui.request("POST", "/api/verify")]
        replies += [ui.request("GET", path) for path in READS]
        for secret in ("hunter2", org.oauth.client_secret, ui.token, *org.oauth.issued):
            assert not [reply.text for reply in replies if secret in reply.text]
        assert {"SFMIRROR_TARGET", "SFMIRROR_CLIENT_SECRET"} <= set(ui.get("/api/writer")["service"]["variables"])


@pytest.mark.parametrize("path", ["/api/verify", "/api/backfill"])
def test_a_bad_body_is_refused_with_its_cause(sfmirror, org, path):
    with Ui(sfmirror) as ui:
        for body, cause in ((b"{", "not JSON"), (b"[]", "object"), (b"[" * 100_000, "not JSON"),
                            ({"object": "Account"}, "unknown"), ({"objects": "Account"}, "list"),
                            ({"objects": ["--token-command=x"]}, "API names"), ({"allow_mass_delete": 1}, "true or")):
            assert cause in ui.post(path, body, expect=400)["error"]["message"]
        assert org.requests(".") == []


def test_a_request_past_a_limit_is_refused_before_it_is_sent(sfmirror):
    with Ui(sfmirror) as ui:
        assert ui.request("POST", "/api/verify", headers={"Content-Length": str(2**20 + 1)}).status == 413
        assert ui.request("POST", "/api/verify", headers={"Transfer-Encoding": "chunked"}).status == 411
        assert ui.request("GET", "/api/site", headers={"Long": "x" * 32_700}).status == 431
        assert ui.request("GET", "/api/status?max_lag=soon&max_lag=1s").status == 400


def test_no_request_waits_for_another(sfmirror, org):
    login = org.faults.hold("oauth2/token")
    with Ui(sfmirror) as ui, ThreadPoolExecutor() as pool, socket.create_connection(("127.0.0.1", ui.port)) as slow:
        slow.sendall(b"GET / HT")
        check = pool.submit(ui.post, "/api/check", expect=409)
        login.wait()
        assert ui.post("/api/check", expect=409)["error"]["code"] == "busy"
        [job] = ui.get("/api/site")["jobs"]
        ui.call("DELETE", f"/api/jobs/{job['id']}")
        assert check.result()["error"]["code"] == "cancelled"
