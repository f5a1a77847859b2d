"""`apply` reads files as people save them, and stops at bad input without losing what came before."""

import codecs
import json

import pytest

from harness.recorded import (COMMIT_TIME, FIRST, SECOND, THIRD, USER, assert_stored, contents, inner, json_lines,
                              payload)

on_sqlite = pytest.mark.parametrize("target", ["sqlite"], indirect=True)


def history(ids=(FIRST, SECOND), modified=COMMIT_TIME, header=lambda values: {}):
    events = [payload(0, "CREATE", ids[0], {"Name": "Zoë 🙂", "Notes": "a\r\nb", "LastModifiedDate": modified}),
              payload(1, "UPDATE", list(ids), {"Amount": 1.5})]
    for event in events:
        event["ChangeEventHeader"].update(header(event["ChangeEventHeader"]))
    return [inner(event, 7 + number) for number, event in enumerate(events)]


def numbers_in_quotes(header):
    return {name: str(value) for name, value in header.items() if isinstance(value, int)}


CLEAN = json_lines(history())
PRETTY = "\n".join(json.dumps(event, indent=2) for event in history())
SAVED = {
    "clean": CLEAN,
    "a byte-order mark": codecs.BOM_UTF8 + CLEAN.encode(),
    "two marked files joined": b"".join(codecs.BOM_UTF8 + line.encode() for line in CLEAN.splitlines(True)),
    "UTF-16 from PowerShell": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "big-endian UTF-16": codecs.BOM_UTF16_BE + CLEAN.encode("utf-16-be"),
    "CRLF": PRETTY.replace("\n", "\r\n"),
    "blank lines": "\n \n" + CLEAN.replace("\n", "\n\n\t\n"),
    "no final newline": CLEAN.rstrip(),
    "pretty-printed": PRETTY,
    "concatenated": CLEAN.replace("\n", ""),
    "an array": json.dumps(history(), indent=4),
    "header numbers in quotes": json_lines(history(header=numbers_in_quotes)),
    "recordIds as one string": json_lines(history(header=lambda values: {"recordIds": ",".join(values["recordIds"])})),
    "changeType retyped by hand": json_lines(history(header=lambda values: {
        "changeType": values["changeType"].title() + " "})),
    "15-character ids": json_lines(history(ids=(FIRST[:15], SECOND[:15]), header=lambda _: {"commitUser": USER[:15]})),
    **{f"the time {spelling}": json_lines(history(modified=spelling)) for spelling in (
        "2023-11-14T22:13:20Z", "2023-11-14T22:13:20.000+0000", "2023-11-14T23:43:20+01:30", "2023-11-14 17:13:20-05",
        "20231114T221320Z", "2023-11-14T22:13:20,0000000Z")}}


def write(path, content):
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path.name


@on_sqlite
@pytest.mark.parametrize("form", SAVED)
def test_however_it_was_saved_the_result_is_the_same(sfmirror, target, tmp_path, form):
    sfmirror.run("apply", write(tmp_path / "events.json", SAVED[form]))
    common = {"isdeleted": False, "amount": 1.5, "_transaction_key": "key-1", "_commit_user": USER,
              "_commit_at": "2023-11-14T22:13:21.000Z"}
    assert contents(target, "account") == {
        FIRST: {"id": FIRST, "name": "Zoë 🙂", "notes": "a\r\nb", "lastmodifieddate": COMMIT_TIME, **common},
        SECOND: {"id": SECOND, **common}}
    assert target.checkpoint(file=True)["replay_id"] == "8"


@on_sqlite
def test_a_transaction_may_span_files(sfmirror, target, tmp_path):
    halves = [payload(0, "CREATE", record_id, {"Name": "Half"}, sequenceNumber=number)
              for number, record_id in enumerate((FIRST, SECOND), start=1)]
    sfmirror.run("apply", write(tmp_path / "a", json.dumps(halves[0])), write(tmp_path / "empty", ""), "-",
                 stdin=json.dumps(halves[1]))
    assert (target.count("account"), target.checkpoint(file=True)["transactions"]) == (2, 1)


def test_a_file_cut_off_in_mid_event_keeps_the_finished_transactions(sfmirror, target, tmp_path):
    whole = json_lines([inner(payload(0, "CREATE", FIRST, {"Name": "Finished"}), 1),
                        inner(payload(1, "CREATE", SECOND, {"Name": "First half"}), 2),
                        inner(payload(1, "CREATE", THIRD, {"Name": "Second half"}, sequenceNumber=2), 3)])
    run = sfmirror.run("apply", write(tmp_path / "cut.jsonl", whole[:-60]), expect=3)
    assert "cut.jsonl:3" in run.stderr
    assert (list(target.rows("account")), target.checkpoint(file=True)["replay_id"]) == ([FIRST], "1")

    sfmirror.run("apply", write(tmp_path / "whole.jsonl", whole))
    assert (target.count("account"), target.checkpoint(file=True)["events"]) == (3, 3)


def broken(**header):
    return json.dumps(payload(2, "CREATE", THIRD, {"Name": "Confidential"}, **header)).encode()


BAD_LINES = {
    "JSON": broken().replace(b'"Name":', b'"Name"'),
    "UTF-8": broken().replace(b"Confidential", b"Confidential \xe9"),
    "recordIds": broken(recordIds=["not an id"]),
    "entityName": broken(entityName='Account"; --'),
    "transactionKey": broken(transactionKey=None),
    "seconds": broken(commitTimestamp=1_700_000_000),
    "sequenceNumber": broken(sequenceNumber="first"),
    "twice": broken().replace(b'"Name":', b'"name": "x", "Name":')}


@on_sqlite
@pytest.mark.parametrize("cause", BAD_LINES)
def test_a_bad_event_exits_3_with_its_place_and_cause(sfmirror, target, tmp_path, cause):
    run = sfmirror.run("apply", write(tmp_path / "bad.jsonl", CLEAN.encode() + b"\n" + BAD_LINES[cause]), expect=3)
    assert "bad.jsonl:4" in run.stderr and cause in run.stderr
    assert "Confidential" not in run.stderr
    assert_stored(target, "account", FIRST, name="Zoë 🙂")
    assert target.row("account", THIRD) is None


def test_skip_bad_sets_bad_events_aside_and_goes_on(sfmirror, target, tmp_path):
    first, second = CLEAN.encode().splitlines()
    lines = [first, *BAD_LINES.values(), first[:50], second]

    run = sfmirror.run("apply", "--skip-bad", write(tmp_path / "mixed.jsonl", b"\n".join(lines)))

    assert_stored(target, "account", FIRST, name="Zoë 🙂", amount=1.5)
    rejected = target.dicts("SELECT * FROM _sfmirror_rejected")
    assert len(rejected) == len(BAD_LINES) + 1
    assert f"{len(rejected)} events rejected" in run.stdout
    assert all("mixed.jsonl:" in row["reason"] and row["payload"] for row in rejected)
    sfmirror.run("status", expect=1)


@on_sqlite
def test_a_rejected_event_does_not_keep_an_excluded_field(sfmirror, target):
    sfmirror.run("apply", "--skip-bad", "-", stdin=BAD_LINES["seconds"], exclude="Account.Name")
    row, = target.dicts("SELECT * FROM _sfmirror_rejected")
    assert "Confidential" not in repr(row)


@on_sqlite
@pytest.mark.parametrize("name", ["absent.jsonl", "folder"])
def test_a_file_that_cannot_be_read_is_named(sfmirror, target, tmp_path, name):
    (tmp_path / "folder").mkdir()
    assert name in sfmirror.run("apply", "--skip-bad", name, expect=3).stderr
