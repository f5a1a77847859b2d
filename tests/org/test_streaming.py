"""The org's events and both of its transports are as awkward as Salesforce's."""

import hashlib
import json

import grpc
import pytest

from . import Field, Org, catalog
from . import pubsub_messages as messages
from .pubsub import ERROR_PREFIX


def error_code(stream):
    with pytest.raises(grpc.RpcError) as raised:
        list(stream)
    return dict(raised.value.trailing_metadata()).get("error-code", "").removeprefix(ERROR_PREFIX)


def decoded(event):
    return event.schema.decode(event.avro_payload)


def payload(event):
    return json.loads(event.json_data)["payload"]


def bayeux(web, meta, **message):
    return web.call("/cometd/66.0", [{"channel": f"/meta/{meta}", **message}])


def handshake(web):
    reply, = bayeux(web, "handshake", version="1.0", supportedConnectionTypes=["long-polling"], ext={"replay": True})
    return reply["clientId"], "; ".join(line.split(";")[0] for line in web.response.headers.get_all("Set-Cookie"))


def test_bitmaps_tell_cleared_from_unchanged(org):
    account = org.create("Account", Name="A", Type="Customer")
    with org.transaction(stamp=False) as transaction:
        transaction.update(account, Type=None, BillingCity="Oslo")
    event, = transaction.events
    header = decoded(event)["ChangeEventHeader"]
    assert (header["changedFields"], header["nulledFields"]) == (["0x04", "4-0x02"], ["0x04"])
    assert header["commitNumber"] > 2 ** 53
    assert payload(event)["ChangeEventHeader"]["changedFields"] == ["Type", "BillingAddress.City"]
    assert payload(event)["Type"] is None and "Name" not in payload(event)


def test_every_type_is_encoded(org):
    org.create("Employee__c", Hired__c="1969-12-31", Shift__c="00:00:01.5", Salary__c=1e30, Desk__Latitude__s=1.5,
               Home__StateCode__s="CA", Reviewed__c="1970-01-01T00:00:02Z")
    body = decoded(org.bus.events[0])
    assert [body[name] for name in ("Hired__c", "Shift__c", "Reviewed__c")] == [-86_400_000, 1500, 2000]
    assert body["Desk__c"] == {"Latitude": 1.5, "Longitude": None} and body["Home__c"]["StateCode"] == "CA"
    assert '"Salary__c":1.0E30' in org.bus.events[0].json_data


def test_an_accounts_name_is_text_or_parts():
    with Org([catalog.account(person_accounts=True)]) as org:
        org.create("Account", Name="Shop")
        person = org.create("Account", FirstName="First", LastName="Last")
        assert [decoded(event)["Name"] for event in org.bus.events] == [
            "Shop", {"Salutation": None, "FirstName": "First", "LastName": "Last"}]
        assert org.get(person)["Name"] == "First Last"


def test_a_long_text_travels_as_a_diff(org):
    old = "\r\n".join(f"line {n} of the text" for n in range(100))
    new = old.replace("line 1 ", "LINE 1 ")
    org.update(org.create("Case", Description=old), Description=new)
    assert payload(org.bus.events[1])["Description"] == {"diff": (
        f"--- \n+++ {hashlib.sha256(new.encode()).hexdigest()}\n"
        "@@ -2,1 +2,1 @@\n-line 1 of the text\n+LINE 1 of the text")}


def test_transactions_fold_merge_and_overflow(org):
    ids = org.fill("Case", 3)
    with org.transaction(overflow_after=3) as transaction:
        transaction.update(transaction.create("Account", Name="A"), Name="B")
        transaction.update(ids, Status="Closed")
        transaction.announce("Case", "MERGE", ids[0])
        transaction.delete(ids[0])
    headers = [decoded(event)["ChangeEventHeader"] for event in transaction.events]
    assert [header["changeType"] for header in headers] == ["CREATE", "UPDATE", "MERGE", "GAP_OVERFLOW"]
    assert headers[1]["recordIds"] == ids and payload(transaction.events[0])["Name"] == "B"


def test_the_schema_id_follows_the_fields(org, pubsub):
    before = org.event_schema("Case").id
    org.add_field("Case", Field("Tier__c"))
    org.hide_field("Case", "Tier__c")
    assert "Tier__c" in pubsub.schema(org.event_schema("Case").id).schema_json
    org.remove_field("Case", "Tier__c")
    assert org.event_schema("Case").id == before


def test_delivery_stops_at_the_credit(org, pubsub):
    org.pubsub.close_without_credit_after = 0.05
    org.pubsub.reply_size = 60
    with org.transaction() as transaction:
        for _ in range(101):
            transaction.create("Case")
    assert [len(reply.events) for reply in pubsub.subscribe(num_requested=500)] == [60, 40]


def test_too_much_credit_is_an_error(pubsub):
    stream = pubsub.subscribe()
    pubsub.request(num_requested=1)
    assert error_code(stream) == "subscription.fetch.overflow"


def test_a_keepalives_position_resumes_until_it_expires(org, pubsub):
    org.pubsub.keepalive_every = 0.01
    replay_id = next(pubsub.subscribe(replay_preset=messages.LATEST)).latest_replay_id
    org.create("Case")
    assert len(next(pubsub.subscribe(replay_preset=messages.CUSTOM, replay_id=replay_id)).events) == 1
    org.bus.expire()
    assert error_code(pubsub.subscribe(replay_preset=messages.CUSTOM, replay_id=replay_id)) == (
        "subscription.fetch.replayid.corrupted")


def test_no_keepalive_leads_past_events_that_expired_undelivered(org, pubsub):
    org.pubsub.keepalive_every = 0.01
    stream = pubsub.subscribe(replay_preset=messages.LATEST)
    next(stream)
    with org.lock:
        org.create("Case")
        org.bus.expire()
    assert error_code(stream) == "subscription.fetch.replayid.corrupted"


def test_subscriptions_are_checked(org, pubsub):
    assert error_code(pubsub.subscribe("/data/Nope__chn")) == "topic.not.found"
    org.faults.grpc_error("Subscribe")
    assert error_code(pubsub.subscribe()) == "service.unavailable"
    org.permissions.view_all_data = False
    org.create("Case")
    assert error_code(pubsub.subscribe("/data/CaseChangeEvent")) == "subscription.topic.cannot.subscribe"
    assert not next(pubsub.subscribe()).events
    del pubsub.metadata["tenantid"]
    assert error_code(pubsub.subscribe()) == "service.auth.headers.invalid"


@pytest.mark.parametrize("fault", [lambda org: org.pubsub.goaway(), Org.drop_connections], ids=["goaway", "drop"])
def test_a_held_stream_can_be_broken(org, pubsub, fault):
    org.bus.hold(after=1)
    org.create("Case")
    org.create("Case")
    stream = pubsub.subscribe()
    assert len(next(stream).events) == 1
    fault(org)
    assert error_code(stream) == ""


def test_cometd_needs_cookies_and_a_valid_replay_id(org, web):
    def subscribe(replay):
        return bayeux(web, "subscribe", clientId=client, subscription=channel, ext={"replay": {channel: replay}})[0]

    def connect():
        return bayeux(web, "connect", clientId=client, connectionType="long-polling")
    channel = "/data/Employee__ChangeEvent"
    org.create("Case")
    org.create("Employee__c", Name="A")
    client, cookies = handshake(web)
    assert "cookie" in subscribe(-2)["error"]
    web.headers["Cookie"] = cookies
    assert subscribe(7)["error"].startswith("400::The replayId {7}")
    assert subscribe(-2)["successful"]
    event, reply = connect()
    assert event["data"]["payload"]["Name"] == "A" and reply["advice"]["reconnect"] == "retry"
    org.faults.bayeux_error("connect", "busy")
    assert connect()[0]["ext"]["sfdc"]["failureReason"].startswith("503::")
    org.cometd.disconnect_clients()
    assert connect()[0]["channel"] == "/meta/disconnect"
    assert connect()[0]["error"] == "403::Unknown client"
