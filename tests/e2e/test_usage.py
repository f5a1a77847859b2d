"""The command line and the settings: help, strength of sources, files as people save them, and exit statuses."""

import codecs
import json
import re
import socket

import pytest

from harness.recorded import FIRST, json_lines, payload

COMMANDS = ["follow", "backfill", "apply", "status", "verify", "check", "enable", "tail", "init", "login", "logout"]
EVENT = json_lines([payload(0, "CREATE", FIRST, {"Name": "Acme"})])
on_sqlite = pytest.mark.parametrize("target", ["sqlite"], indirect=True)


def mirrors_in(folder):
    return [path.name for path in folder.glob("*.db")]


def assert_one_message(run, *words):
    __tracebackhide__ = True
    errors = [line for line in run.stderr.splitlines() if re.search(r"\berror\b", line, re.IGNORECASE)]
    assert len(errors) == 1 and not run.stdout
    assert all(word in run.stderr for word in words)


def test_help_and_version_go_to_standard_output(sfmirror):
    assert re.match(r"sfmirror \d+\.\d+", sfmirror.run("--version").stdout)
    overview = sfmirror.run("--help")
    assert not overview.stderr
    for command in COMMANDS:
        assert command in overview.stdout
        assert f"sfmirror {command}" in sfmirror.run(command, "--help").stdout


@pytest.mark.parametrize("arguments, said", [
    (["folow"], "follow"),
    (["status", "--targt", "x.db"], "--target"),
    (["status", "--target"], "--target"),
    (["apply"], "FILE"),
    (["follow", "--until-idle", "5"], "until-idle"),
    (["follow", "--transport", "smoke"], "cometd"),
    (["follow", "--client-secret", "hunter2"], "SFMIRROR_CLIENT_SECRET"),
    (["apply", "-", "--target", "mysql://127.0.0.1/db"], "mysql"),
    (["apply", "-", "--config", "absent.ini"], "absent.ini"),
    (["backfill"], "url")])
def test_a_wrong_command_line_exits_2_and_makes_nothing(sfmirror, tmp_path, arguments, said):
    run = sfmirror.run(*arguments, expect=2)
    assert_one_message(run, said)
    assert "hunter2" not in run.stderr
    assert not mirrors_in(tmp_path)


def test_an_unknown_key_is_an_error_and_an_unknown_variable_is_not(sfmirror, tmp_path):
    sfmirror.run("apply", "-", stdin=EVENT, colour="blue")
    assert mirrors_in(tmp_path) == ["mirror.db"]
    (tmp_path / "sfmirror.ini").write_text("# A comment\nobjcts = Account\n")
    assert_one_message(sfmirror.run("status", expect=2), "sfmirror.ini:2", "objcts", "objects")


@pytest.mark.parametrize("flags, variable, winner", [
    (["--target", "flag.db"], "variable.db", "flag.db"), ([], "variable.db", "variable.db"), ([], None, "file.db")])
def test_a_flag_beats_a_variable_which_beats_the_file(sfmirror, tmp_path, flags, variable, winner):
    (tmp_path / "sfmirror.ini").write_text("target = file.db\n")
    sfmirror.run("apply", "-", *flags, stdin=EVENT, target=variable)
    assert mirrors_in(tmp_path) == [winner]


@pytest.mark.parametrize("content", [
    codecs.BOM_UTF8 + "target = ünï.db".encode(),
    "\r\n; A comment\r\ntarget=ünï.db\r\n".encode("utf-16"),
    '[sfmirror]\r\n\r\n  Target = "ünï.db"  \r\n'.encode(),
    f"exclude = {','.join(f'Account.Field{n}__c' for n in range(99))}\ntarget = ünï.db\n".encode()],
    ids=["a mark and no final newline", "UTF-16", "a section, quotes and CRLF", "a long line"])
def test_settings_as_people_save_them(sfmirror, tmp_path, content):
    (tmp_path / "saved.ini").write_bytes(content)
    sfmirror.run("apply", "-", "--config", "saved.ini", stdin=EVENT)
    assert mirrors_in(tmp_path) == ["ünï.db"]


def test_init_writes_a_file_that_works_and_never_overwrites_it(sfmirror, tmp_path):
    sfmirror.run("init", "--target", "chosen.db")
    written = (tmp_path / "sfmirror.ini").read_text()
    sfmirror.run("init", expect=2)
    sfmirror.run("apply", "-", stdin=EVENT)
    assert (mirrors_in(tmp_path), (tmp_path / "sfmirror.ini").read_text()) == (["chosen.db"], written)


@on_sqlite
@pytest.mark.parametrize("command", ["follow", "backfill"])
def test_an_unknown_object_exits_2(sfmirror, org, target, command):
    assert_one_message(sfmirror.run(command, objects="Account,Acount", expect=2), "Acount")


@on_sqlite
def test_wrong_credentials_exit_4(sfmirror, org, target):
    assert_one_message(sfmirror.run("follow", client_secret="wrong", expect=4), "login")


@pytest.fixture
def closed_port():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        yield unheard.getsockname()[1]


@on_sqlite
def test_an_unreachable_org_exits_4(sfmirror, org, target, closed_port):
    assert_one_message(sfmirror.run("backfill", url=f"https://127.0.0.1:{closed_port}", expect=4), "127.0.0.1")


@pytest.mark.parametrize("command", ["follow", "backfill", "status"])
def test_an_unreachable_target_exits_5_and_hides_its_password(sfmirror, org, closed_port, command):
    run = sfmirror.run(command, target=f"postgresql://mirror:hunter2@127.0.0.1:{closed_port}/db", expect=5)
    assert_one_message(run, str(closed_port))
    assert "hunter2" not in run.stderr


@pytest.mark.parametrize("path", ["absent/mirror.db", "notes.txt"])
def test_a_sqlite_file_that_cannot_be_used_exits_5(sfmirror, tmp_path, path):
    notes = "These notes are not a database.\n" * 10
    (tmp_path / "notes.txt").write_text(notes)
    assert_one_message(sfmirror.run("apply", "-", stdin=EVENT, target=path, expect=5), path)
    assert (tmp_path / "notes.txt").read_text() == notes


@pytest.mark.parametrize("target", ["postgres"], indirect=True)
def test_target_file_and_db_schema(sfmirror, target, tmp_path):
    (tmp_path / "target.txt").write_text(target.url + "\n")
    target.schema = "crm"
    sfmirror.run("apply", "-", "--target-file", "target.txt", "--db-schema", "crm", stdin=EVENT, target=None)
    assert list(target.rows("account")) == [FIRST]


def test_json_logs_are_one_object_a_line(sfmirror):
    run = sfmirror.run("apply", "-", stdin=EVENT + "not an event\n", log_format="json", expect=3)
    entries = [json.loads(line) for line in run.stderr.splitlines()]
    assert "mirror.db" in str(entries[0])
    assert entries[-1]["level"] == "error" and "stdin:2" in str(entries[-1])
