"""Each stated limit, from both sides: input at the limit is taken, and one step more is refused by name."""

import base64
import gzip
import json
import os
import shutil
import subprocess

import pytest

from harness.following import on_sqlite
from harness.page import Ui
from harness.recorded import FIRST, assert_stored, payload
from harness.runner import REPOSITORY
from harness.signing_in import start_login, use_stored_login
from org.ids import make_id

KIB, MIB = 1 << 10, 1 << 20


def event(fields=None, **header):
    return json.dumps(payload(1, "CREATE", FIRST, fields, **header))


def wrapped(count, wrap):
    text = event()
    for _ in range(count):
        text = wrap(text)
    return text


def beside_an_event(json_text):
    return '{"unread": ' + json_text + ', "detail": ' + event() + "}"


def of_size(size):
    return event({"Name": "x" * (size - len(event({"Name": ""})))})


VALUES_OF_AN_EVENT = event().count(",") + 1

EVENT_LIMITS = {
    "envelopes": (16, lambda n: wrapped(n, lambda text: f'{{"detail": {text}}}'), "limit of 16"),
    "envelopes with lists": (16, lambda n: wrapped(n, lambda text: f'{{"Records": [{text}]}}'), "limit of 16"),
    "envelopes with strings": (
        16, lambda n: wrapped(n, lambda text: json.dumps({"body": base64.b64encode(text.encode()).decode()})),
        "limit of 16"),
    "nesting": (64, lambda n: beside_an_event("[" * (n - 1) + "]" * (n - 1)), "limit of 64"),
    "values": (2_000_000, lambda n: beside_an_event("[0" + ",0" * (n - VALUES_OF_AN_EVENT - 1) + "]"),
               "limit of 2000000"),
    "bytes": (16 * MIB, of_size, "limit of 16 MiB"),
    "fields": (10_000, lambda n: event({f"F{i}__c": None for i in range(n)}), "limit of 10000"),
    "transaction key": (255, lambda n: event(transactionKey="k" * n), "limit of 255"),
    "object name": (255, lambda n: event(entityName="A" * n), "255 at most"),
    "field name": (255, lambda n: event({"F" * n: 1}), "255 at most")}


@on_sqlite
@pytest.mark.parametrize("name", EVENT_LIMITS)
def test_limits_of_an_event(sfmirror, target, name):
    limit, make, message = EVENT_LIMITS[name]
    assert message in sfmirror.run("apply", "-", stdin=make(limit + 1), expect=3).stderr
    assert "Applied 1 event" in sfmirror.run("apply", "-", stdin=make(limit)).stdout


@on_sqlite
def test_events_in_an_envelope(sfmirror, target):
    def batch(count):
        return '{"Records": [' + ",".join(["{}"] * count) + "]}"
    assert "limit of 100000" in sfmirror.run("apply", "-", stdin=batch(100_001), expect=3).stderr
    assert "no ChangeEventHeader" in sfmirror.run("apply", "-", stdin=batch(100_000), expect=3).stderr


@on_sqlite
@pytest.mark.parametrize("length", [14, 15, 16, 17, 18, 19])
def test_length_of_a_record_id(sfmirror, target, length):
    sfmirror.run("apply", "-", stdin=event(recordIds=[(FIRST + "A")[:length]]), expect=0 if length in (15, 18) else 3)


def test_length_of_a_column_name(sfmirror, target):
    sfmirror.run("apply", "-", stdin=event({"a" * 63: 1, "b" * 64: 2}))
    shortened, = (name for name in target.columns("account") if name.startswith("bbb"))
    assert len(shortened) == 63 and shortened != "b" * 63
    assert_stored(target, "account", FIRST, **{"a" * 63: 1, shortened: 2})


def test_columns_in_a_table(sfmirror, target):
    sfmirror.run("apply", "-", stdin=event())
    room = {"postgres": 1600, "sqlite": 1999}[target.kind] - len(target.columns("account"))

    def wide(count):
        return event({f"F{n}__c": True for n in range(count)}, entityName="Wide__c")
    assert "limit is" in sfmirror.run("apply", "-", stdin=wide(room + 1), expect=5).stderr
    sfmirror.run("apply", "-", stdin=wide(room))
    assert target.count("wide__c") == 1


def avro_long(number):
    number, encoded = number << 1, b""
    while number > 0x7F:
        number, encoded = number >> 7, encoded + bytes([number & 0x7F | 0x80])
    return encoded + bytes([number])


def nested_arrays(levels):
    avro_type = "int"
    for _ in range(levels):
        avro_type = {"type": "array", "items": avro_type}
    return avro_type, avro_long(1) * levels + avro_long(7) + avro_long(0) * levels


AVRO_LIMITS = {
    "nesting": (32, nested_arrays, "limit of 32"),
    "type name": (512, lambda n: ({"type": "fixed", "name": "T" * n, "namespace": "", "size": 0}, b""), "limit of 512")}


@on_sqlite
@pytest.mark.parametrize("name", AVRO_LIMITS)
def test_limits_of_avro(sfmirror, org, target, tmp_path, name):
    limit, make, message = AVRO_LIMITS[name]
    with org.transaction() as transaction:
        transaction.create("Account", Name="Acme")
    created, = transaction.events

    def apply(size, expect):
        avro_type, encoded = make(size)
        schema = json.loads(created.schema.json)
        schema["fields"].append({"name": "Extra__c", "type": avro_type})
        (tmp_path / "account.avsc").write_text(json.dumps({**schema, "uuid": "extended"}))
        avro = base64.b64encode(created.avro_payload + encoded).decode()
        text = json.dumps({"schemaId": "extended", "payload": avro})
        return sfmirror.run("apply", "--schemas", ".", "-", stdin=text, expect=expect)
    assert message in apply(limit + 1, 3).stderr
    assert "Applied 1 event" in apply(limit, 0).stdout


@on_sqlite
@pytest.mark.parametrize("name, limit, start, arguments, refusal", [
    ("big.ini", MIB, "# a comment", ["--config", "big.ini"], 2),
    ("target.txt", 64 * KIB, "mirror.db", ["--target-file", "target.txt"], 2),
    ("other.json", 64 * MIB, "{}", ["--schemas", "."], 3)], ids=["settings", "a value", "a schema"])
def test_size_of_a_file(sfmirror, target, tmp_path, name, limit, start, arguments, refusal):
    (tmp_path / name).write_text(start.ljust(limit + 1))
    assert name in sfmirror.run("apply", *arguments, "-", stdin=event(), expect=refusal).stderr
    os.truncate(tmp_path / name, limit)
    sfmirror.run("apply", *arguments, "-", stdin=event())
    (tmp_path / name).unlink()


@on_sqlite
def test_output_of_token_command(sfmirror, org, target, tmp_path):
    login = {"client_id": None, "client_secret": None, "token_command": "cat token"}
    (tmp_path / "token").write_text(org.oauth.issue_token().ljust(MIB + 1))
    assert "more than 1 M" in sfmirror.run("backfill", "Account", expect=4, **login).stderr
    os.truncate(tmp_path / "token", MIB)
    sfmirror.run("backfill", "Account", **login)


@on_sqlite
def test_size_of_a_reply(sfmirror, org, target):
    org.fill("Account", 1)
    versions = json.dumps([{"version": "66.0"}]).encode()
    for size in (256 * MIB + 1, 256 * MIB):
        org.faults.reply(r"/services/data/$", 200, gzip.compress(versions.ljust(size), 1), {"Content-Encoding": "gzip"})
    assert sfmirror.run("backfill", "Account").stderr.count("limit of 256 M") == 1


@pytest.mark.slow
@on_sqlite
def test_the_list_of_erase(sfmirror, target):
    sfmirror.run("apply", "-", stdin=event())
    ids = [make_id("001", number) for number in range(100_001)]
    assert "100000" in sfmirror.run("erase", "-", stdin="\n".join(ids), expect=3).stderr
    assert "64" in sfmirror.run("erase", "-", stdin=FIRST.ljust(64 * MIB + 1), expect=3).stderr
    sfmirror.run("erase", "-", stdin="\n".join(ids[1:]).ljust(64 * MIB))
    assert target.count("_sfmirror_erased") == 100_000


def test_size_of_a_mapping(sfmirror, tmp_path):
    path = tmp_path / "export.json"
    path.write_bytes((REPOSITORY / "examples" / "heroku-mapping.json").read_bytes().ljust(4 * MIB + 1))
    assert path.name in sfmirror.run("init", "--from-heroku", path, expect=3).stderr
    os.truncate(path, 4 * MIB)
    sfmirror.run("init", "--from-heroku", path)


def test_names_in_a_mapping(sfmirror, tmp_path):
    def init(size, expect):
        """The settings will hold "A", and "A.SystemModstamp, A.FIELD" and so on."""
        count, rest = divmod(size - len("A") - len("A.SystemModstamp"), len(", A.") + 60)
        names = [f"F{number}".ljust(60 + (rest if number == 0 else 0), "x") for number in range(count)]
        config = {"fields": dict.fromkeys(["SystemModstamp", *names], {})}
        (tmp_path / "export.json").write_text(json.dumps({"mappings": [{"object_name": "A", "config": config}]}))
        return sfmirror.run("init", "--from-heroku", "export.json", expect=expect)
    assert "over 900 KiB" in init(900 * KIB + 1, 3).stderr
    init(900 * KIB, 0)


@on_sqlite
def test_size_of_a_login_file(sfmirror, org, target):
    path = use_stored_login(sfmirror, org)
    path.write_bytes(path.read_bytes().ljust(64 * KIB + 1))
    assert path.name in sfmirror.run("backfill", "Account", expect=2).stderr
    os.truncate(path, 64 * KIB)
    sfmirror.run("backfill", "Account")


def test_length_of_a_pasted_address(sfmirror, org):
    login, address = start_login(sfmirror, org, stdin=subprocess.PIPE)
    answer = org.browser.visit(address) + "&more="
    login.stdin.write(f"{answer.ljust(4 * KIB + 1, 'x')}\n".encode())
    login.wait_for_log("longer than 4096 bytes")
    login.stdin.write(f"{answer.ljust(4 * KIB, 'x')}\n".encode())
    login.wait()


@on_sqlite
def test_size_of_a_delta_commit(sfmirror, target, tmp_path):
    sfmirror.settings["lake"] = str(tmp_path / "lake")
    sfmirror.run("apply", "-", stdin=event())
    sfmirror.run("publish")
    path, = (tmp_path / "lake" / "account").glob("_delta_log/*0.json")
    path.write_bytes(path.read_bytes().rstrip().ljust(64 * MIB + 1))
    assert "larger than" in sfmirror.run("publish", expect=5).stderr
    os.truncate(path, 64 * MIB)
    sfmirror.run("publish")


@on_sqlite
def test_size_of_the_pointer_to_a_delta_checkpoint(sfmirror, target, tmp_path):
    sfmirror.settings["lake"] = str(tmp_path / "lake")
    sfmirror.run("apply", "-", stdin=event())
    sfmirror.run("publish")
    path = tmp_path / "lake" / "account" / "_delta_log" / "_last_checkpoint"
    path.write_text("{}".ljust(MIB + 1))
    assert "larger than" in sfmirror.run("publish", expect=5).stderr
    os.truncate(path, MIB)
    sfmirror.run("publish")


@on_sqlite
def test_size_of_a_web_request(sfmirror, org, target):
    sfmirror.run("backfill", "Account")
    with Ui(sfmirror) as ui:
        assert ui.request("POST", "/api/verify", headers={"Content-Length": str(MIB + 1)}).status == 413
        assert ui.request("POST", "/api/verify", b"{}".ljust(MIB)).status == 200


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("cmake"), reason="needs CMake")
def test_cmake_says_which_inih_it_needs(tmp_path):
    (tmp_path / "ini.h").write_text("int ini_parse_string(const char *text, void *handler, void *user);\n")
    (tmp_path / "inih.pc").write_text(f"Name: inih\nDescription: upstream\nVersion: 58\nCflags: -I{tmp_path}\n")
    run = subprocess.run(["cmake", "-S", REPOSITORY, "-B", tmp_path / "build"], capture_output=True, text=True,
                         env={**os.environ, "PKG_CONFIG_PATH": str(tmp_path)})
    assert run.returncode != 0 and "libinih-dev" in run.stderr
