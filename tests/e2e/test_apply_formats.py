"""`apply` tells each envelope by its content, and says what to do about those it cannot read."""

import base64
import json

import pytest

from harness import assert_mirror_equals_org
from harness.history import play_history
from harness.recorded import COMMIT_MS, COMMIT_TIME, FIRST, assert_stored, inner, json_lines, payload
from org import Field

on_sqlite = pytest.mark.parametrize("target", ["sqlite"], indirect=True)
BARE = payload(0, "UPDATE", FIRST, {"Rating": "Hot", "BillingAddress": {"City": "Oslo"},
                                    "LastModifiedDate": COMMIT_TIME})
INNER = inner(BARE, 7)
BAYEUX = {"data": INNER, "channel": "/data/Sales__chn"}
NAMES = ["Rating", "BillingAddress.City", "LastModifiedDate"]
BITMAPS = ["0x14", "3-0x02"]


def to_base64(data):
    return base64.b64encode(data.encode() if isinstance(data, str) else data).decode()


def record(changed, wrap=lambda kind, value: value):
    """As a Pub/Sub client prints it, with every field of the schema."""
    address = wrap("com.sforce.eventbus.Address", {"Street": None, "City": wrap("string", "Oslo")})
    return payload(0, "UPDATE", FIRST, {"Name": None, "Rating": wrap("string", "Hot"), "BillingAddress": address,
                                        "LastModifiedDate": wrap("long", COMMIT_MS)},
                   nulledFields=[], diffFields=[], changedFields=changed)


def in_union(kind, value):
    return {kind: value}


CONNECT = {"schema": {"type": "struct", "fields": []}, "payload": {
    "Id": FIRST, "ReplayId": "7", "ChangeEventHeader": {**BARE["ChangeEventHeader"], "changeType": "CREATE"},
    "Rating": "Hot", "BillingAddress": None, "BillingCity": "Oslo", "BillingLatitude": None,
    "LastModifiedDate": COMMIT_MS, "_ObjectType": "AccountChangeEvent", "_EventType": "schema-1"}}
ENVELOPES = {
    "a Bayeux message": (BAYEUX, "7"),
    "a Bayeux batch": ([{"channel": "/meta/subscribe", "successful": True}, BAYEUX,
                        {"channel": "/meta/connect", "successful": True, "advice": {"interval": 0}}], "7"),
    "the inner form, with a forwarder's keys": (
        {**INNER, "event": {"replayId": 7, "createdDate": "0001-01-01T00:00:00Z"}, "context": {"User": "x"}}, "7"),
    "EMP Connector's console": (
        f"Subscribed: Subscription [/data/ChangeEvents:-2]\nReceived:\n{json.dumps(INNER)}\n", "7"),
    "a bare payload, header last": (dict(reversed(BARE.items())), None),
    "EventBridge by AppFlow": ({"version": "0", "detail-type": "AccountChangeEvent", "detail": BARE}, None),
    "EventBridge by Event Relay": ({"detail-type": "AccountChangeEvent", "detail": {"payload": BARE}}, None),
    "Kinesis": ({"Records": [{"kinesis": {"data": to_base64(json.dumps(INNER))}}]}, "7"),
    "a Kafka console": ({"topic": "t", "value": json.dumps(INNER), "partition": 0, "offset": 3}, "7"),
    "Kafka Connect": (CONNECT, "7"),
    "a bare Pub/Sub record": (record(BITMAPS), None),
    "the Node client": ({"id": "x", "schemaId": "schema-1", "replayId": 7, "payload": record(NAMES)}, "7"),
    "the early Node client, with bitmaps": ({"replayId": "7", "payload": record(BITMAPS, in_union)}, "7"),
    "the early Node client, with names": ({"replayId": "7", "payload": record(NAMES, in_union)}, "7")}


def as_text(content):
    return content if isinstance(content, str) else json.dumps(content)


@on_sqlite
@pytest.mark.parametrize("form", ENVELOPES)
def test_each_envelope_gives_the_same_row(sfmirror, target, form):
    content, replay_id = ENVELOPES[form]
    sfmirror.run("apply", "-", stdin=as_text(content))
    assert_stored(target, "account", FIRST, rating="Hot", billingcity="Oslo", lastmodifieddate=COMMIT_TIME)
    assert not {"replayid", "billingaddress", "context", "_objecttype"} & target.columns("account").keys()
    assert target.checkpoint(file=True)["replay_id"] == replay_id


@on_sqlite
@pytest.mark.parametrize("content, looks_like, advice", [
    ("payload={data={schema=abc, payload={Rating=Hot, ChangeEventHeader={changeOrigin=}}}}\n", "Mule", "JSON"),
    ('events {\n  event {\n    schema_id: "abc"\n    payload: "\\016Account"\n  }\n}\n', "protobuf text", "JSON"),
    (repr(INNER), "Python", "json.dumps"),
    (inner({"Rating": "Hot"}, 7), "ChangeEventHeader", "sfmirror tail"),
    ({"schema": {"type": "bytes"}, "payload": to_base64('{"Rating": "Hot"}')}, "ChangeEventHeader", "Camel")],
    ids=["Mule's log", "protobuf text", "a Python dict", "no header", "Camel's source"])
def test_what_cannot_be_applied_is_named(sfmirror, target, content, looks_like, advice):
    run = sfmirror.run("apply", "-", stdin=as_text(content), expect=3)
    assert "stdin:1" in run.stderr and looks_like in run.stderr and advice in run.stderr
    assert "account" not in target.tables()


def as_protobuf_json(org, events):
    return {"events": [{"event": {"id": event.uuid, "schemaId": event.schema.id,
                                  "payload": to_base64(event.avro_payload)},
                        "replayId": to_base64(org.bus.replay_id(event.position))} for event in events]}


def write_schemas(org, folder, describes):
    """The files' names say nothing of their ids."""
    folder.mkdir()
    for number, schema in enumerate(org.schemas.values()):
        (folder / f"{number}.avsc").write_text(schema.json)
    for name in org.objects if describes else ():
        (folder / f"{name}.json").write_text(json.dumps(org.describe(name)))
    return folder


@pytest.mark.parametrize("form", ["bayeux", "avro"])
def test_a_recorded_history_gives_the_org(sfmirror, org, target, tmp_path, form):
    play_history(org)
    events = org.bus.events
    recording = ("\n".join(event.bayeux() for event in events) if form == "bayeux" else
                 json_lines(as_protobuf_json(org, events[start:start + 4]) for start in range(0, len(events), 4)))
    sfmirror.run("apply", "--schemas", write_schemas(org, tmp_path / "schemas", describes=True), "-", stdin=recording)
    assert_mirror_equals_org(target, org)
    assert not org.requests()


@on_sqlite
def test_each_avro_event_is_read_with_its_own_schema(sfmirror, org, target, tmp_path):
    org.bus.replay_id_length = 8
    employee = org.create("Employee__c", Name="Before", Hired__c="1969-07-20", Shift__c="08:15:30", Code__c="kept")
    org.add_field("Employee__c", Field("Inserted__c"))
    org.update(employee, Inserted__c="new", Reviewed__c="2024-02-29T12:00:00Z", Name=None)

    sfmirror.run("apply", "--schemas", write_schemas(org, tmp_path / "schemas", describes=False), "-",
                 stdin=json.dumps(as_protobuf_json(org, org.bus.events)["events"]))

    assert_stored(target, "employee__c", employee, name=None, code__c="kept", inserted__c="new", hired__c="1969-07-20",
                  shift__c="08:15:30.000", reviewed__c="2024-02-29T12:00:00.000Z")
    assert target.checkpoint(file=True)["replay_id"] == org.bus.replay_id(org.bus.head).hex()


@on_sqlite
def test_a_value_that_does_not_fit_is_named_and_the_rest_is_kept(sfmirror, org, target, tmp_path):
    employee = org.create("Employee__c", Name="Kept", Hired__c="2024-02-01")
    run = sfmirror.run("apply", "--schemas", write_schemas(org, tmp_path / "schemas", describes=True), "-",
                       stdin=org.bus.events[0].bayeux().replace("2024-02-01", "01/02/2024"))
    assert_stored(target, "employee__c", employee, name="Kept", hired__c=None)
    assert target.query("SELECT id FROM _sfmirror_repair") == [(employee,)]
    assert "Hired__c" in run.stderr


@on_sqlite
def test_schema_files_as_people_save_them(sfmirror, org, target, tmp_path):
    org.create("Account", Name="Acme")
    recording = json.dumps(as_protobuf_json(org, org.bus.events))
    describe = json.dumps(org.describe("Account"), indent=2)
    (tmp_path / "ACCOUNT.AVSC").write_text(org.bus.events[0].schema.json, encoding="utf-16")
    (tmp_path / "ACCOUNT.JSON").write_text(describe, encoding="utf-8-sig")
    (tmp_path / "events.json").write_text(f"{recording}\n{recording}\n")

    sfmirror.run("apply", "--schemas", ".", "events.json")
    assert_mirror_equals_org(target, org)
    assert "lastactivitydate" in target.columns("account"), "only the describe has it"

    (tmp_path / "pasted.json").write_text(f"```json\n{describe}\n```\n")
    assert "pasted.json" in sfmirror.run("apply", "--schemas", ".", "events.json", expect=3).stderr
