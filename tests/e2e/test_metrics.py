"""/metrics and /healthz of a running `follow`."""

import shutil
import subprocess

import pytest

from harness.following import on_postgres, on_sqlite
from harness.mishaps import unreachable
from harness.streaming import start_streaming, wait_for_events
from harness.watching import Monitor
from org import Field


@pytest.fixture
def monitor(sfmirror):
    monitor = Monitor()
    sfmirror.settings.update(metrics=monitor.port, objects="Account")
    return monitor


@on_sqlite
def test_metrics_count_what_happened(sfmirror, org, target, monitor):
    first, second = org.fill("Account", 2)
    with start_streaming(sfmirror, org, target) as follow:
        org.delete(first)
        with org.transaction(gap=True) as transaction:
            transaction.update(second, Name="To be read")
        org.add_field("Account", Field("Code__c"))
        org.update(second, Code__c="New")
        wait_for_events(target, 4, follow)
        with org.transaction(corrupt=True) as transaction:
            transaction.update(second, Name="Unreadable")
        wanted = {'state{state="streaming"}': 1, 'object_state{object="Account",state="live"}': 1, "healthy": 1,
                  'object_events_total{object="Account",type="DELETE"}': 1, "schema_changes_total": 1,
                  'object_events_total{object="Account",type="GAP_UPDATE"}': 1, "rejections_total": 1,
                  "split_transactions_total": 0, 'allowance_max{allowance="api"}': org.rest.allowance}
        for series, value in wanted.items():
            follow.wait_until(lambda: monitor[series] == value)
        follow.wait_until(lambda: monitor["repairs_total"] >= 1 and monitor["lag_seconds"] < 30)
        assert monitor["events_total"] >= 4
        assert (monitor.health, monitor.get("/other")[0]) == (200, 404)


@on_sqlite
@pytest.mark.skipif(not shutil.which("promtool"), reason="promtool is not installed")
def test_promtool_accepts_them(sfmirror, org, target, monitor):
    with start_streaming(sfmirror, org, target) as follow:
        follow.wait_until(lambda: monitor["events_total"] == 1)
        subprocess.run(["promtool", "check", "metrics"], input=monitor.get("/metrics")[1], text=True, check=True)


@on_sqlite
def test_health_fails_while_the_stream_is_stalled_and_recovers(sfmirror, org, target, transport, monitor):
    with start_streaming(sfmirror, org, target, stall_after="3s") as follow:
        follow.wait_until(lambda: monitor.health == 200)
        org.pubsub.relay.freeze(new_connections=True)
        silence = org.faults.hang("/cometd", times=None)
        follow.wait_until(lambda: monitor.health == 503 and monitor["stalled"] == 1)
        org.pubsub.relay.thaw()
        silence.release()
        follow.wait_until(lambda: monitor.health == 200 and monitor["reconnects_total"] >= 1)


@on_postgres
def test_health_fails_while_the_target_is_down_and_recovers(sfmirror, org, target, make_relay, monitor):
    relay = make_relay(target.cluster.port)
    sfmirror.settings["target"] = target.url_at(relay.port)
    with start_streaming(sfmirror, org, target) as follow:
        with unreachable(relay):
            follow.wait_until(lambda: monitor.health == 503 and monitor["target_down"] == 1)
        follow.wait_until(lambda: monitor.health == 200)


@on_sqlite
def test_a_standby_is_healthy_on_an_address_of_its_own(sfmirror, org, target, monitor):
    other = Monitor()
    with start_streaming(sfmirror, org, target):
        assert str(monitor.port) in sfmirror.run("follow", "--standby", expect=2).stderr
        with sfmirror.start("follow", "--standby", metrics=other.port) as standby:
            standby.wait_until(lambda: other.health == 200 and other["standby"] == 1)
