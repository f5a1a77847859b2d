"""Pub/Sub and CometD: the same mirror by either, on every form of channel, and through a proxy."""

import pytest

from harness import assert_mirror_equals_org, wait_for_mirror
from harness.history import play_history
from harness.recorded import contents
from harness.streaming import start_streaming, wait_for_events
from org import Field, SObject

pytestmark = pytest.mark.parametrize("target", ["sqlite"], indirect=True)
over_cometd = pytest.mark.parametrize("transport", ["cometd"], indirect=True)
over_pubsub = pytest.mark.parametrize("transport", ["pubsub"], indirect=True)


def test_one_history_gives_equal_tables_by_either_transport(sfmirror, org, target, make_target):
    play_history(org)
    mirrors = {"pubsub": target, "cometd": make_target("postgres")}
    for transport, mirror in mirrors.items():
        with sfmirror.start("follow", "--no-backfill", "--from", "earliest", transport=transport,
                            target=mirror.url) as follow:
            wait_for_events(mirror, org.bus.published, follow)
            wait_for_mirror(mirror, org, process=follow)

    read_only = ("systemmodstamp", "annual_salary__c")
    for name in org.objects:
        by_pubsub, by_cometd = (contents(mirror, name.lower(), read_only) for mirror in mirrors.values())
        assert by_pubsub == by_cometd


def test_changing_transport_between_runs_loses_nothing(sfmirror, org, target, transport):
    other = "cometd" if transport == "pubsub" else "pubsub"
    updated, deleted = org.fill("Account", 2)
    start_streaming(sfmirror, org, target, objects="Account").stop()
    org.update(updated, Name="Between the runs")
    org.delete(deleted)

    with sfmirror.start("follow", objects="Account", transport=other) as follow:
        wait_for_mirror(target, org, process=follow)
        follow.wait_until(lambda: getattr(org, other).live)
        org.update(updated, Name="By the other transport")
        wait_for_mirror(target, org, process=follow)
    assert target.checkpoint()["transport"] == other
    assert not [error for error in getattr(org, other).errors if "replay" in error], "the old id was not offered"


@pytest.mark.parametrize("channel, carried", [
    ("/data/AccountChangeEvent", ["Account"]),
    ("/data/Employee__ChangeEvent", ["Employee__c"]),
    ("/data/acme__Part__ChangeEvent", ["acme__Part__c"]),
    ("/data/Service__chn", ["Case", "Employee__c"])])
def test_every_form_of_channel(sfmirror, org, target, transport, channel, carried):
    org.add_object(SObject("acme__Part__c", [Field("Name")]))
    org.bus.select("Case", "Employee__c", channel="/data/Service__chn")
    rows = {name: org.fill(name, 2) for name in org.objects}

    with sfmirror.start("follow", channel=channel) as follow:
        wait_for_mirror(target, org, carried, process=follow)
        follow.wait_until(lambda: org.live_subscriptions)
        for ids in rows.values():
            org.delete(ids[0])
        wait_for_events(target, len(carried), follow)

    assert_mirror_equals_org(target, org, carried)
    assert {name.lower() for name in org.objects} & set(target.tables()) == {name.lower() for name in carried}
    assert target.checkpoint()["channel"] == channel


def test_a_channel_that_does_not_exist_is_named(sfmirror, org, target, transport):
    run = sfmirror.run("follow", channel="/data/Missing__chn", objects="Account", expect=None)
    assert run.returncode in (2, 4)
    assert "/data/Missing__chn" in run.stderr


def assert_goes_on_after(interruption, sfmirror, org, target):
    with start_streaming(sfmirror, org, target, objects="Account") as follow:
        with org.lock:
            interruption()
            org.create("Account", Name="Made while it was away")
        wait_for_events(target, 2, follow)
        org.create("Account", Name="Made once it was back")
        wait_for_events(target, 3, follow)
    assert_mirror_equals_org(target, org)


@over_cometd
@pytest.mark.parametrize("interruption", ["forget_clients", "disconnect_clients"])
def test_cometd_shakes_hands_again_when_its_session_ends(sfmirror, org, target, transport, interruption):
    assert_goes_on_after(getattr(org.cometd, interruption), sfmirror, org, target)
    assert [replay for _, replay in org.cometd.subscriptions] == [-1, org.bus.events[0].position]
    assert "no_cookie" not in org.cometd.errors


@over_pubsub
@pytest.mark.parametrize("code", [None, "service.unavailable"])
def test_pubsub_subscribes_again_when_its_stream_ends(sfmirror, org, target, transport, code):
    assert_goes_on_after(lambda: org.pubsub.end_streams(code), sfmirror, org, target)
    assert [subscription.preset for subscription in org.pubsub.subscriptions] == ["LATEST", "CUSTOM"]


@over_pubsub
@pytest.mark.threaded
def test_pubsub_renews_its_credit_and_fetches_a_schema_once(sfmirror, org, target, transport):
    with start_streaming(sfmirror, org, target, objects="Account") as follow:
        for number in range(350):
            org.create("Account", Name=f"Account {number}")
        wait_for_events(target, 351, follow)
    assert not org.pubsub.errors
    assert (len(org.pubsub.subscriptions), len(org.requests("GRPC GetSchema"))) == (1, 1)


@over_pubsub
@pytest.mark.parametrize("length", [8, 29])
def test_a_keepalive_gives_a_position_whatever_its_length(sfmirror, org, target, transport, length):
    org.bus.replay_id_length = length
    with sfmirror.start("follow", objects="Account") as follow:
        replay_id = bytes.fromhex(follow.wait_until(lambda: target.checkpoint()["replay_id"]))
    assert org.bus.position_of(replay_id)

    org.create("Account", Name="After the keepalive")
    with sfmirror.start("follow", objects="Account") as follow:
        wait_for_events(target, 1, follow)


def test_a_proxy_carries_everything(sfmirror, org, target, transport, proxy):
    proxy.authorization = "Basic dXNlcjpwQHNz"
    through = {"https_proxy": proxy.url.replace("://", "://user:p%40ss@")}
    start_streaming(sfmirror, org, target, objects="Account", env=through).stop()
    assert_mirror_equals_org(target, org)
    assert proxy.carried(org.web.port) and proxy.carried(org.pubsub.port) == (transport == "pubsub")
    assert org.web.accepted + org.pubsub.relay.accepted <= len(proxy.tunnels), "no connection went around it"


def test_no_proxy_exempts_a_host(sfmirror, org, target, transport, proxy):
    around = {"https_proxy": proxy.url, "no_proxy": "example.invalid, 127.0.0.1"}
    start_streaming(sfmirror, org, target, objects="Account", env=around).stop()
    assert not proxy.tunnels


@pytest.mark.parametrize("server", ["tls", "pubsub_tls"])
@pytest.mark.parametrize("certificate", ["untrusted", "wrong_host"])
def test_a_bad_certificate_is_refused(sfmirror, make_org, target, server, certificate):
    org = make_org(**{server: certificate})
    run = sfmirror.run("follow", objects="Account", expect=4, **org.settings())
    assert "certificate" in run.stderr
    assert not org.requests("GRPC" if server == "pubsub_tls" else "")


def test_plain_http_works_on_loopback(sfmirror, make_org, target, transport):
    org = make_org(tls=None, pubsub_tls=None)
    start_streaming(sfmirror, org, target, objects="Account", **org.settings()).stop()
    assert_mirror_equals_org(target, org)
