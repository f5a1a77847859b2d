"""Channels that refuse, stall, filter and enrich."""

import math
import socket
import ssl
from concurrent.futures import ThreadPoolExecutor, wait

import pytest

from . import ConnectProxy, Org
from . import pubsub_messages as messages
from .test_streaming import bayeux, error_code, handshake

CUSTOM = "/data/Some__chn"


def subscribe_by_cometd(web, channel):
    """Returns the reply, and a function that polls for payloads."""
    client, web.headers["Cookie"] = handshake(web)

    def poll():
        replies = bayeux(web, "connect", clientId=client, connectionType="long-polling")
        return [reply["data"]["payload"] for reply in replies if "data" in reply]
    return bayeux(web, "subscribe", clientId=client, subscription=channel, ext={"replay": {channel: -2}})[0], poll


def after_a_stall(service, setting, call):
    setattr(service, setting, math.inf)
    with ThreadPoolExecutor() as pool:
        result = pool.submit(call)
        is_early = wait([result], timeout=0.15).done
        setattr(service, setting, 0)
        assert not is_early
        return result.result()


def test_a_refusal_can_be_slow(org, pubsub):
    org.oauth.revoke()
    assert after_a_stall(org.pubsub, "refusal_delay", lambda: error_code(pubsub.subscribe())) == "service.auth.error"


def test_a_first_reply_can_be_slow(org, pubsub, web):
    org.create("Case")
    assert after_a_stall(org.pubsub, "first_reply_delay", lambda: next(pubsub.subscribe()).events)
    assert after_a_stall(org.cometd, "first_reply_delay", subscribe_by_cometd(web, "/data/ChangeEvents")[1])


def test_a_bad_position_has_a_second_code(org, pubsub):
    org.pubsub.bad_replay_code = "subscription.fetch.replayid.validation.failed"
    assert error_code(pubsub.subscribe(replay_preset=messages.CUSTOM, replay_id=b"old")).endswith("validation.failed")


def test_an_unselected_object_has_no_channel(org, pubsub, web):
    org.bus.deselect("Case")
    assert error_code(pubsub.subscribe("/data/CaseChangeEvent")) == "topic.not.found"
    assert subscribe_by_cometd(web, "/data/CaseChangeEvent")[0]["error"] == "400::The channel specified is not valid"
    org.bus.select("Case", channel=CUSTOM)
    assert subscribe_by_cometd(web, "/data/CaseChangeEvent")[0]["successful"]


def test_a_filter_hides_the_update_that_takes_a_record_out(org, web):
    org.bus.select("Account", channel=CUSTOM,
                   where="BillingAddress.City = 'Oslo' AND ChangeEventHeader.changeType != 'CREATE'")
    stays, leaves = (org.create("Account", BillingCity="Oslo") for _ in range(2))
    org.update(leaves, BillingCity="Bergen")
    org.update(stays, Phone="555")
    delivered, = subscribe_by_cometd(web, CUSTOM)[1]()
    assert delivered["BillingAddress"] == {"City": "Oslo"} and delivered["ChangeEventHeader"]["recordIds"] == [stays]
    assert delivered["ChangeEventHeader"]["changedFields"] == ["Phone", "LastModifiedDate"]


def test_enrichment_splits_a_merged_event_under_one_replay_id(org, pubsub):
    org.bus.select("Case", channel=CUSTOM, enriched=["Subject"])
    cases = org.fill("Case", 3)
    org.update(cases, Status="Closed")
    org.drift(cases[2], Subject="Today's")
    org.pubsub.reply_size = 2
    stream = pubsub.subscribe(CUSTOM)
    pieces = [*next(stream).events, *next(stream).events]
    assert len({piece.replay_id for piece in pieces}) == 1
    assert [org.event_schema("Case").decode(piece.event.payload)["Subject"] for piece in pieces] == [
        "Case 0", "Case 1", "Today's"]
    assert len(next(pubsub.subscribe("/data/CaseChangeEvent")).events) == 1


def test_tooling_keeps_filters_and_enriched_fields(org, web):
    def select(**metadata):
        return web.call("tooling/sobjects/PlatformEventChannelMember", {
            "FullName": "Some_chn_CaseChangeEvent",
            "Metadata": {"eventChannel": "Some__chn", "selectedEntity": "CaseChangeEvent", **metadata}})
    org.bus.select(channel=CUSTOM)
    assert select(enrichedFields=[{"name": "Description"}])[0]["errorCode"] == "FIELD_INTEGRITY_EXCEPTION"
    member = select(filterExpression="Status = 'New'", enrichedFields=[{"name": "Subject"}])["id"]
    found, = web.call("tooling/query", q="SELECT Id, FilterExpression, Metadata FROM PlatformEventChannelMember "
                                         "WHERE FilterExpression != null")["records"]
    assert (found["Id"], found["Metadata"]["filterExpression"]) == (member, "Status = 'New'")
    enriched, = web.call("tooling/query", q="SELECT ChannelMemberId, Field FROM EnrichedField")["records"]
    assert (enriched["ChannelMemberId"], enriched["Field"]) == (member, "Subject")


def test_shield_stops_events_only_when_their_key_is_destroyed(org, pubsub):
    org.tenant_secrets = ["Data"]
    org.create("Case")
    assert next(pubsub.subscribe()).events
    org.bus.destroy_key()
    assert not next(pubsub.subscribe()).events


def test_an_https_proxy_is_signed_by_the_private_authority():
    def fetch_versions(context):
        with context.wrap_socket(socket.create_connection(("127.0.0.1", proxy.port), 10),
                                 server_hostname="127.0.0.1") as stream:
            stream.sendall(f"CONNECT 127.0.0.1:{org.web.port} HTTP/1.1\r\n\r\n"
                           "GET /services/data HTTP/1.1\r\nConnection: close\r\n\r\n".encode())
            return b"".join(iter(lambda: stream.recv(4096), b""))
    with Org(tls=None) as org, ConnectProxy(tls="trusted") as proxy:
        with pytest.raises(ssl.SSLCertVerificationError):
            fetch_versions(ssl.create_default_context())
        assert fetch_versions(ssl.create_default_context(cafile=org.ca_file)).endswith(b'"version":"66.0"}]')
        assert proxy.url.startswith("https://") and proxy.carried(org.web.port)
