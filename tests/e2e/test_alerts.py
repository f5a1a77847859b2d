"""What `status` finds, as metrics and as posts to alert_url."""

import http.server
import json
import re
import threading

import pytest

from harness.following import following, following_again, on_postgres, on_sqlite
from harness.mishaps import refusing_accounts_named, unreachable
from harness.watching import Monitor
from org.ports import free_port

SECRET_PATH = "/hooks/S3CR3T"


class Receiver(http.server.ThreadingHTTPServer):
    """A webhook, which answers with `status` while `answering` is set."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            status = self.server.status if self.path == SECRET_PATH else 404
            (self.server.accepted if status == 200 else self.server.refused).append(body)
            self.server.answering.wait()
            self.send_response(status)
            self.end_headers()

        def log_message(self, *_):
            pass

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.url = f"http://127.0.0.1:{self.server_port}{SECRET_PATH}"
        self.status, self.accepted, self.refused, self.answering = 200, [], [], threading.Event()
        self.answering.set()

    @property
    def story(self):
        return [(alert["state"], alert["code"], alert["object"]) for alert in self.accepted]


@pytest.fixture
def receiver(sfmirror, cleanup):
    receiver = cleanup.enter_context(Receiver())
    threading.Thread(target=receiver.serve_forever, args=(0.05,)).start()
    cleanup.callback(receiver.shutdown)
    cleanup.callback(receiver.answering.set)
    (sfmirror.directory / "hook").write_text(receiver.url + "\n")
    sfmirror.settings.update(alert_url_file="hook", alert_after="300ms")
    return receiver


def in_metrics(monitor, kind):
    return sorted(re.findall(rf'^sfmirror_{kind}{{code="(.*?)",object="(.*)"}} 1$', monitor.get("/metrics")[1], re.M))


def in_status(sfmirror, kind):
    found = sfmirror.run("status", "--json", expect=None).json()[kind]
    return sorted({(each["code"], each["object"] or "") for each in found})


def test_a_problem_is_posted_at_its_start_and_end_without_the_record(sfmirror, org, target, receiver):
    with following(sfmirror, org, target) as follow:
        with refusing_accounts_named(target, "Private"):
            org.create("Account", Name="Private")
            follow.wait_until(lambda: receiver.accepted)
        sfmirror.run("backfill", "--full", "Account")
        follow.wait_until(lambda: len(receiver.accepted) == 2)
        assert SECRET_PATH not in follow.process.stderr
    assert receiver.story == [("firing", "rejected", "Account"), ("resolved", "rejected", "Account")]
    firing = receiver.accepted[0]
    assert (sorted(firing), firing["org_id"]) == (["code", "object", "org_id", "state", "text"], org.id)
    assert "backfill --full Account" in firing["text"] and "Private" not in json.dumps(receiver.accepted)


@on_sqlite
def test_a_failing_or_silent_receiver_holds_nothing_up(sfmirror, org, target, receiver):
    receiver.status = 503
    with following(sfmirror, org, target) as follow, refusing_accounts_named(target, "Refused"):
        org.create("Account", Name="Refused")
        follow.process.wait_for_log("alert rejected was not delivered.*503")
        receiver.answering.clear()
        receiver.status = 200
        follow.wait_until(lambda: receiver.accepted)
        account = org.create("Account", Name="Goes on")
        follow.wait_until(lambda: target.row("account", account))
        assert SECRET_PATH not in follow.process.stderr
    assert receiver.story[0] == ("firing", "rejected", "Account")


@on_postgres
def test_an_outage_of_the_target_is_posted_and_ends_no_other_problem(sfmirror, org, target, make_relay, receiver):
    relay = make_relay(target.cluster.port)
    sfmirror.settings["target"] = target.url_at(relay.port)
    with following(sfmirror, org, target) as follow, refusing_accounts_named(target, "Refused"):
        org.create("Account", Name="Refused")
        follow.wait_until(lambda: receiver.accepted)
        with unreachable(relay):
            follow.wait_until(lambda: len(receiver.accepted) == 2)
        follow.wait_until(lambda: len(receiver.accepted) == 3)
    assert receiver.story == [("firing", "rejected", "Account"), ("firing", "target_down", None),
                              ("resolved", "target_down", None)]


@on_sqlite
def test_a_run_that_fails_at_every_restart_is_posted_once_and_resolved_by_a_later_one(sfmirror, org, target, receiver):
    sfmirror.settings["objects"] = "Account"
    sfmirror.run("backfill")
    for _ in range(2):
        sfmirror.run("follow", expect=4, client_secret="wrong")
        assert receiver.story == [("firing", "failed", None)]
    with following_again(sfmirror, org, target) as follow:
        follow.wait_until(lambda: len(receiver.accepted) == 2)
    assert receiver.story == [("firing", "failed", None), ("resolved", "failed", None)]


def test_the_metrics_are_the_findings_of_status_even_while_the_writer_is_blocked(sfmirror, org, target, receiver):
    monitor = Monitor()
    with following(sfmirror, org, target, metrics=monitor.port) as follow, refusing_accounts_named(target, "Refused"):
        org.create("Account", Name="Refused")
        follow.wait_until(lambda: in_metrics(monitor, "problems") == [("rejected", "Account")])
        with target.locked():
            org.create("Account", Name="Waits")
            follow.wait_until(lambda: ("writer_blocked", "") in in_metrics(monitor, "warnings"))
            for kind in ("problems", "warnings"):
                follow.wait_until(lambda: in_metrics(monitor, kind) == in_status(sfmirror, kind))
            assert (monitor.get("/livez")[0], monitor.get("/readyz")[0]) == (200, 200)


@on_sqlite
def test_check_sends_a_test_only_when_asked(sfmirror, org, target, receiver):
    def outcome(*arguments, **settings):
        run = sfmirror.run("check", "--json", *arguments, expect=None, objects="Account", **settings)
        assert SECRET_PATH not in run.stdout + run.stderr
        return run.returncode

    assert (outcome(), receiver.accepted) == (0, [])
    assert (outcome("--send-alert"), receiver.story) == (0, [("firing", "test", None)])
    no_login = {"url": None, "alert_url_file": None}
    for url in (None, f"http://127.0.0.1:{free_port()}{SECRET_PATH}", receiver.url + "/revoked"):
        results = sfmirror.run("check", "--json", "--send-alert", expect=1, alert_url=url, **no_login).json()["checks"]
        assert [each["result"] for each in results if each["check"] == "alert"] == ["failed"]
        assert SECRET_PATH not in json.dumps(results)


@pytest.mark.parametrize("start", ["http://hooks.invalid", "ftp://127.0.0.1", "127.0.0.1", "https://me:pw@127.0.0.1"])
def test_a_url_that_would_expose_the_secret_is_refused_without_showing_it(sfmirror, start):
    message = sfmirror.run("status", expect=2, alert_url=start + SECRET_PATH).stderr
    assert "ALERT_URL" in message and SECRET_PATH not in message
