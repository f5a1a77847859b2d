"""Input past a stated limit, or with a name that cannot be a table's or a column's, is refused quickly and by name."""

import base64
import gzip
import json

import pytest

from harness import wait_for_mirror
from harness.following import on_sqlite
from harness.recorded import FIRST, SECOND, assert_stored, json_lines, payload
from harness.streaming import start_streaming
from harness.watching import is_sanitized
from org import Field, SObject

MIB = 1 << 20


def event(fields=None, **header):
    return json_lines([payload(1, "CREATE", FIRST, fields, **header)])


def within_a_gibibyte():
    """A sanitizer reserves far more address space than that."""
    return [] if is_sanitized() else ["prlimit", f"--as={1024 * MIB}"]


def mirrored_tables(target):
    return [table for table in target.tables() if not table.startswith("_sfmirror_")]


PAST_A_LIMIT = {
    "a million brackets": (lambda: "[" * 1_000_000, "limit of 64 levels"),
    "objects in objects": (lambda: '{"a":' * 100_000, "limit of 64 levels"),
    "a string of 200 MB": (lambda: event({"Name": "?"}).encode().replace(b"?", b"x" * 200 * MIB), "limit of 16 MiB"),
    "many small values": (lambda: '{"a":[' + "0," * 3_000_000 + "0]}", "limit of 2000000 JSON values"),
    "many fields": (lambda: event({f"F{n}__c": n for n in range(10_001)}), "limit of 10000 fields"),
    "a long key": (lambda: event(transactionKey="k" * 256), "limit of 255 bytes")}


@on_sqlite
@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_input_past_a_limit_exits_3_and_names_it(sfmirror, target, tmp_path, name):
    make_input, limit = PAST_A_LIMIT[name]
    run = sfmirror.run("apply", "-", stdin=make_input(), wrapper=within_a_gibibyte(), expect=3)
    next(tmp_path.rglob("*.in")).unlink()
    assert limit in run.stderr and len(run.stderr) < 2000
    assert not mirrored_tables(target)


def test_the_largest_record_that_salesforce_can_hold_is_within_the_limits(sfmirror, target):
    texts = {f"Long{n}__c": "語" * 131_072 for n in range(13)}
    sfmirror.run("apply", "-", stdin=event({**texts, **{f"F{n}__c": n for n in range(887)}}))
    assert_stored(target, "account", FIRST, long12__c="語" * 131_072, f886__c=886)


HUGE_LONG = b"\xfe" + b"\xff" * 7 + b"\x7f"


@on_sqlite
@pytest.mark.parametrize("avro", [HUGE_LONG + b"Account", b"\x01Account", b"\x0eAccount" + HUGE_LONG, b"\xff" * 40],
                         ids=["a huge length", "a negative length", "a huge count", "an endless number"])
def test_avro_lengths_and_counts_are_not_believed(sfmirror, org, target, tmp_path, avro):
    schema = org.event_schema("Account")
    (tmp_path / "account.avsc").write_text(schema.json)
    response = {"events": [{"event": {"schema_id": schema.id, "payload": base64.b64encode(avro).decode()},
                            "replay_id": "AAAAAAAAAAE="}]}
    run = sfmirror.run("apply", "--schemas", ".", "-", stdin=json.dumps(response), wrapper=within_a_gibibyte(),
                       expect=3)
    assert "Avro" in run.stderr


@on_sqlite
def test_a_csv_field_past_the_limit_fails_its_object(sfmirror, org, target):
    org.add_object(SObject("Item__c", [Field("Name")]))
    org.fill("Item__c", 10_000)
    org.objects["Item__c"].rows[org.ids("Item__c")[-1]]["Name"] = "x" * 17 * MIB
    assert "limit of 16 M" in sfmirror.run("backfill", "Item__c", expect=4).stderr
    assert target.object_state("Item__c") == "failed"


@on_sqlite
def test_a_grpc_message_past_the_limit_is_named(sfmirror, org, target):
    with start_streaming(sfmirror, org, target, objects="Account") as follow:
        org.create("Account", Name="x" * 17 * MIB)
        follow.wait_for_log("limit of 16 M")


@on_sqlite
def test_a_reply_that_inflates_past_the_limit_is_named_and_tried_again(sfmirror, org, target):
    org.fill("Account", 1)
    org.faults.reply("Account/describe", 200, gzip.compress(b" " * MIB * 257, 1), {"Content-Encoding": "gzip"})
    with sfmirror.start("follow", objects="Account") as follow:
        follow.wait_for_log("limit of 256 M")
        wait_for_mirror(target, org, process=follow)


BAD_OBJECTS = ["_sfmirror_checkpoint", "sqlite_master", "pg_class", "Two Words", "other.Account", "Konto_ä", "",
               "9Lives", "A" * 256]
BAD_FIELDS = ["_synced_at", "_Transaction_Key", "xmin", "Name__old1", 'Name" text); --', "Größe", "", "a\0b"]


@on_sqlite
def test_names_that_are_no_api_names_or_are_taken_exit_3(sfmirror, target):
    for text in [event(entityName=name) for name in BAD_OBJECTS] + [event({name: "x"}) for name in BAD_FIELDS]:
        assert "name" in sfmirror.run("apply", "-", stdin=text, expect=3).stderr.lower(), text
        assert not mirrored_tables(target), text


def test_a_field_named_id_cannot_move_a_row(sfmirror, target):
    sfmirror.run("apply", "-", stdin=event({"Name": "Mine", "Id": SECOND}), expect=None)
    assert "account" not in target.tables() or set(target.rows("account")) <= {FIRST}
