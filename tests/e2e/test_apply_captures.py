"""`apply` on events and describes that were captured from real orgs."""

import base64
import csv
import json
import shutil

import pytest

from harness.recorded import assert_stored, contents, payload
from org.ids import make_id

on_sqlite = pytest.mark.parametrize("target", ["sqlite"], indirect=True)

# By file: the table, the record, the replay id, and some of the values.
JSON_CAPTURES = {
    "bare-iso-contact-update-lastname": ("contact", "003ak00000IiFInAAN", None, {
        "lastname": "Youngest", "lastmodifieddate": "2025-04-24T13:18:26.000Z"}),
    "bayeux-account-update": ("account", "0011X00000mzMB4QAM", "2633138", {"description": "This is a test account."}),
    "eventbridge-appflow-account-update": ("account", "0016g00000MLhLeAAL", None, {"region__c": "America"}),
    "inner-account-update-extra-key": ("account", "0011i00000U359dAAB", "3217203", {"name": "Test for stream11"}),
    "inner-case-1-update": ("case", "500f4000005LDfSAAW", "116021", {"origin": "Web"}),
    "inner-case-2-create": ("case", "500f400000Fqi52AAB", "116022", {"origin": "Phone"}),
    "kafka-connect-confluent-contact-create": ("contact", "0032X00002QU10JQAT", "1305887", {
        "firstname": "John_1241", "name": "John_1241 Doe_19419", "createddate": "2020-07-30T13:33:45.000Z"}),
    "kinesis-lambda-account-create": ("account", "0012w000005FSzVAAW", "381", {"name": "AccTest1"}),
    "mock-event-relay-envelope": ("account", "0015f00002J9YYFAA3", None, {
        "name": "Acme", "createddate": "2024-04-09T20:19:25.000Z"}),
    "pubsub-bare-dotnet-custom-update": ("vendor_profile__c", "a0BDT000005WtoT2AS", None, {"dot_number__c": "443223"}),
    "pubsub-bare-java-account-street": ("account", "0014H00002LbR7QQAV", None, {"billingstreet": "12 Main Street"}),
    "pubsub-bare-java-task-create": ("task", "00TKO0000035adM2AQ", None, {
        "whatcount": 1, "isclosed": False, "ips_travel_time__c": 0, "tag_service__c": "Redusere sykefravær"}),
    "pubsub-node-account-address": ("account", "0014H00002LbR7QQAV", "18098167", {
        "billingcity": "San Francisco", "billingstate": "CA"}),
    "pubsub-node-wrapped-bitmap-account-update": ("account", "0017Q000005yIARQA2", "193945", {
        "rating": "Hot", "lastmodifieddate": "2022-01-10T13:01:28.000Z"}),
    "pubsub-node-wrapped-names-account-address": ("account", "0017Q00000EiRcfQAF", "3228574", {
        "rating": "Hot", "billingpostalcode": "94105"}),
    "pubsub-node-wrapped-names-account-update": ("account", "0017Q00000EiRcfQAF", "3223481", {"rating": "Hot"})}

# By file: the last replay id, the number of transactions, and some values of each Account.
RESPONSES = {
    "address-then-geocode": ("00000000001790510000", 2, {"001Dp00000JJkkHIAT": {
        "shippingstreet": "101 Imaginary Way", "shippinglatitude": 37.793113, "shippinglongitude": -122.398524,
        "lastmodifieddate": "2026-02-17T04:03:15.000Z", "_commit_user": "005Dp00000340bFIAQ"}}),
    "currency-update": ("00000000001790290000", 1, {"001Dp00000JJkkHIAT": {"amount_owed__c": 3233}}),
    "txn-split-update": ("0000000000a748270000", 1, {
        "001Dp00000JIhN5IAL": {"some_email__c": "a@example.com", "some_check_box__c": False,
                               "lastmodifieddate": "2023-07-29T20:13:41.000Z"},
        "001Dp00000JIiHWIA1": {"some_email__c": "user5@example.com", "some_check_box__c": None,
                               "lastmodifieddate": "2023-07-29T20:13:41.000Z"}}),
    "txn-three-creates": ("0000000000a7483b0000", 1, {
        "001Dp00000JJkjiIAD": {"name": "Bulk Acc1", "billingcountrycode": "US", "phone": "9285550101"},
        "001Dp00000JJkjjIAD": {"name": "Bulk Acc2", "active__c": "No", "billingcity": None},
        "001Dp00000JJkjkIAD": {"name": "Bulk Acc3", "some_check_box__c": True}}),
    "name-update-byte-arrays": ("000000000056197f0000", 1, {
        "001Dp00000H8YVWIA3": {"name": "Burlington Textiles Corp of AmeAa"}})}


def apply_response(sfmirror, captures, name, **options):
    return sfmirror.run("apply", "--schemas", captures / "avro/schemas", captures / "avro/fetch-responses" / name,
                        **options)


def read_table(path):
    with path.open() as lines:
        return list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))


@on_sqlite
@pytest.mark.parametrize("name", JSON_CAPTURES)
def test_each_json_capture(sfmirror, target, captures, name):
    table, record_id, replay_id, values = JSON_CAPTURES[name]
    sfmirror.run("apply", captures / "json" / f"{name}.json")
    assert_stored(target, table, record_id, **values)
    assert target.checkpoint(file=True)["replay_id"] == replay_id


def test_every_json_capture_applies_to_one_mirror(sfmirror, target, captures):
    files = sorted((captures / "json").iterdir())
    sfmirror.run("apply", *files)
    assert {path.stem for path in files} == JSON_CAPTURES.keys()
    assert all(target.row(table, record_id) for table, record_id, _, _ in JSON_CAPTURES.values())
    assert target.count("_sfmirror_rejected") == 0


def test_the_two_case_events(sfmirror, target, captures):
    sfmirror.run("apply", *sorted(captures.glob("json/inner-case-*.json")))
    assert_stored(target, "case", "500f4000005LDfSAAW", origin="Web", subject=None,
                  lastmodifieddate="2019-03-20T23:55:00.000Z")
    assert_stored(target, "case", "500f400000Fqi52AAB", casenumber="00001026", isclosed=False, product__c="GC1040",
                  accountid="001f400000MnROdAAN", createddate="2019-03-20T23:57:20.000Z")
    checkpoint = target.checkpoint(file=True)
    assert (checkpoint["replay_id"], checkpoint["events"], checkpoint["transactions"]) == ("116022", 2, 2)


@pytest.mark.parametrize("name", RESPONSES)
def test_each_pubsub_response(sfmirror, target, captures, name):
    replay_id, transactions, accounts = RESPONSES[name]
    apply_response(sfmirror, captures, f"{name}.json")
    assert target.rows("account").keys() == accounts.keys()
    for record_id, values in accounts.items():
        assert_stored(target, "account", record_id, **values)
    checkpoint = target.checkpoint(file=True)
    assert (checkpoint["replay_id"], checkpoint["transactions"]) == (replay_id, transactions)


@on_sqlite
@pytest.mark.parametrize("name, said", [("txn-merged-20-ids.json", "Tl-STDt93vcHjOTskW4oKw"),
                                        ("java-street-update.textproto", "protobuf text")])
def test_responses_that_cannot_be_read_exit_3(sfmirror, target, captures, name, said):
    run = apply_response(sfmirror, captures, name, expect=3)
    assert name in run.stderr and said in run.stderr
    assert "account" not in target.tables()


def as_response(captures, path, schemas):
    """Wraps a binary payload. Its schema is filed under a made-up id, as not every fingerprint is known."""
    schema = next(row["schema"] for row in read_table(captures / "avro/PAYLOADS.tsv") if row["payload"] == path.name)
    shutil.copy(captures / "avro/schemas" / schema, schemas / f"{'A' * 22}.avsc")
    return json.dumps({"event": {"schemaId": "A" * 22, "payload": base64.b64encode(path.read_bytes()).decode()}})


def test_each_published_bitmap_names_its_fields(sfmirror, make_target, captures, tmp_path):
    rows = read_table(captures / "avro/BITMAPS.tsv")
    assert rows
    for row in rows:
        path, target = captures / row["event"], make_target("sqlite")
        recording = as_response(captures, path, tmp_path) if path.suffix == ".bin" else path.read_bytes()
        sfmirror.run("apply", "--schemas", tmp_path, "-", stdin=recording, target=target.url)
        table = target.value("SELECT table_name FROM _sfmirror_object")
        filled = {column for values in contents(target, table).values() for column in values if column[0] != "_"}
        assert filled - {"id", "isdeleted"} == set(row["fields"].replace("Address.", "").lower().split(",")), row


def test_each_describe_gives_a_table(sfmirror, target, captures, make_target, tmp_path):
    paths = sorted(captures.glob("rest/describe_*.json"))
    assert paths
    for path in paths:
        describe = json.loads(path.read_text())
        describe = describe["compositeResponse"][0]["body"] if "compositeResponse" in describe else describe
        folder, mirror = tmp_path / path.stem, make_target(target.kind)
        folder.mkdir()
        shutil.copy(path, folder)
        event = payload(0, "CREATE", make_id(describe["keyPrefix"], 1), entityName=describe["name"])

        sfmirror.run("apply", "--schemas", folder, "-", stdin=json.dumps(event), target=mirror.url)

        expected = {field["name"].lower() for field in describe["fields"]
                    if field["type"] not in ("address", "location", "base64")}
        columns = {column for column in mirror.columns(describe["name"].lower()) if column[0] != "_"}
        assert columns == expected - {"lastvieweddate", "lastreferenceddate"} | {"isdeleted"}, path.name
