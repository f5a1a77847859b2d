"""Whatever is read from a file, a program or a client is refused by name when it has no end, within a cap on memory and
on processor time."""

import os
import socket

import pytest

from harness.following import on_sqlite
from harness.page import Ui
from harness.recorded import FIRST, json_lines, payload
from harness.signing_in import use_stored_login
from harness.watching import is_sanitized

GIB = 1 << 30
EVENT = json_lines([payload(1, "CREATE", FIRST, {"Name": "One"})])


def capped():
    """A sanitizer reserves far more address space than that."""
    return ["prlimit", "--cpu=20", *([] if is_sanitized() else [f"--as={GIB}"])]


def make_huge(path):
    """It takes no room on the disk."""
    path.touch(0o600)
    os.truncate(path, 8 * GIB)


def assert_refused(run, *words):
    __tracebackhide__ = True
    assert all(word in run.stderr for word in words) and len(run.stderr) < 2000, run.report()


@on_sqlite
@pytest.mark.parametrize("arguments, status", [
    pytest.param(["status", "--config", "huge.json"], 2, id="settings"),
    pytest.param(["status", "--target-file", "huge.json"], 2, id="value"),
    pytest.param(["apply", "--schemas", ".", "-"], 3, id="schema"),
    pytest.param(["apply", "huge.json"], 3, id="events"),
    pytest.param(["init", "--from-heroku", "huge.json"], 3, id="mapping")])
def test_a_huge_file(sfmirror, target, tmp_path, arguments, status):
    make_huge(tmp_path / "huge.json")
    assert_refused(sfmirror.run(*arguments, stdin=EVENT, wrapper=capped(), expect=status), "huge.json")


@on_sqlite
def test_an_endless_list_of_ids(sfmirror, target):
    sfmirror.run("apply", "-", stdin=EVENT)
    run = sfmirror.run("erase", "-", wrapper=[*capped(), "sh", "-c", f'yes {FIRST} | "$@"', "sh"], expect=3)
    assert_refused(run, "64")
    assert target.row("account", FIRST)


def test_a_token_command_that_never_stops_printing(sfmirror, org):
    run = sfmirror.run("enable", "Account", client_id=None, client_secret=None, token_command="yes", wrapper=capped(),
                       expect=4)
    assert_refused(run, "token_command")


def test_a_huge_login_file(sfmirror, org):
    path = use_stored_login(sfmirror, org)
    make_huge(path)
    run = sfmirror.run("enable", "Account", wrapper=capped(), expect=None)
    assert run.returncode in (2, 4)
    assert_refused(run, path.name)


@on_sqlite
@pytest.mark.parametrize("pattern", ["_delta_log/*0.json", "**/*manifest*"], ids=["commit", "manifest"])
def test_a_huge_file_in_a_delta_log(sfmirror, target, tmp_path, pattern):
    sfmirror.settings["lake"] = str(tmp_path / "lake")
    sfmirror.run("apply", "-", stdin=EVENT)
    sfmirror.run("publish")
    file, = (tmp_path / "lake" / "account").glob(pattern)
    make_huge(file)
    assert_refused(sfmirror.run("publish", wrapper=capped(), expect=5), file.name, "larger than")


@pytest.mark.parametrize("start", [b"GET /", b"GET / HTTP/1.1\r\nLong: ",
                                   b"POST /api/verify HTTP/1.1\r\nContent-Length: 8000000000\r\n\r\n"],
                         ids=["address", "header", "body"])
def test_a_web_request_that_never_ends(sfmirror, start):
    with Ui(sfmirror, wrapper=capped()) as ui:
        with socket.create_connection(("127.0.0.1", ui.port), timeout=60) as client, pytest.raises(ConnectionError):
            client.sendall(start)
            for _ in range(256):
                client.sendall(b"x" * (1 << 20))
        assert ui.request("GET", "/api/site").status == 200
