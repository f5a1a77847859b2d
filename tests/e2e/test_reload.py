"""SIGHUP has a `follow` read its settings again, losing nothing, and keeping the old ones if the new will not do."""

import os
import signal
import socket
import threading
import urllib.request

import pytest
from harness import assert_mirror_equals_org, wait_for_mirror
from harness.streaming import start_streaming, wait_for_events
from harness.watching import logs
from org.ports import free_port

sqlite_only = pytest.mark.parametrize("target", ["sqlite"], indirect=True)
RELOADED, REFUSED = "reloaded the settings", "was refused, and the old settings go on"


def write_settings(sfmirror, text):
    (sfmirror.directory / "sfmirror.ini").write_text(text + "\n")


def reload(sfmirror, follow, text, expect=RELOADED):
    write_settings(sfmirror, text)
    with logs(follow, expect):
        os.kill(follow.pid, signal.SIGHUP)


def refusals(sfmirror):
    warnings = sfmirror.run("status", "--json", "--config", os.devnull).json()["warnings"]
    return [f"{each['message']} {each['hint']}" for each in warnings if each["code"] == "reload_refused"]


def test_a_reload_that_adds_an_object_loses_and_repeats_no_event(sfmirror, org, target, transport):
    org.bus.deselect("Case")
    org.fill("Case", 20)
    write_settings(sfmirror, "objects = Account")
    done, created = threading.Event(), []

    def keep_creating():
        while not done.wait(0.01):
            with org.transaction() as transaction:
                created.extend(transaction.create("Account", Name=f"Number {len(created)}") for _ in range(2))

    with start_streaming(sfmirror, org, target, audit_every="1d") as follow:
        writer = threading.Thread(target=keep_creating)
        writer.start()
        try:
            reload(sfmirror, follow, "objects = Account, Case")
            reload(sfmirror, follow, "objects = Account, Ca*")
        finally:
            done.set()
            writer.join()
        wait_for_events(target, 1 + len(created), follow)
        wait_for_mirror(target, org, ["Account", "Case"], process=follow)
        assert target.checkpoint()["transactions"] == 1 + len(created) // 2
        assert target.value("SELECT count(*) FROM account WHERE _transaction_key IS NULL") == 0


def test_bad_settings_are_refused_and_the_stream_never_notices(sfmirror, org, target):
    write_settings(sfmirror, "objects = Account")
    with start_streaming(sfmirror, org, target) as follow, socket.create_server(("127.0.0.1", 0)) as taken:
        for text, complaint in [("objets = Case", "objets"),
                                ("objects = Acount", "Acount"), ("objects = Acount", "Acount"),
                                ("objects = Account\nexclude = Account.Name", "--clear-excluded"),
                                ("objects = Account\ndb_schema = elsewhere", "needs a restart"),
                                (f"objects = Case\nmetrics = {taken.getsockname()[1]}", "listen")]:
            reload(sfmirror, follow, text, expect=REFUSED)
            follow.wait_until(lambda: any(complaint in message for message in refusals(sfmirror)))
        (sfmirror.directory / "sfmirror.ini").unlink()
        with logs(follow, "cannot be read again"):
            os.kill(follow.pid, signal.SIGHUP)

        org.create("Account", Name="Still streamed")
        wait_for_events(target, 2, follow)
        assert_mirror_equals_org(target, org, ["Account"])
        assert len(org.pubsub.subscriptions) == 1 and "case" not in target.tables()

        reload(sfmirror, follow, "objects = Account")
        follow.wait_until(lambda: not refusals(sfmirror))


@sqlite_only
def test_a_reload_reaches_the_log_the_metrics_and_the_object_list(sfmirror, org, target):
    write_settings(sfmirror, "objects = Acc*, Con*")
    port = free_port()
    with start_streaming(sfmirror, org, target) as follow:
        listed = len(org.requests("GET .*/sobjects$"))
        reload(sfmirror, follow, f"objects = Acc*\nlog_format = json\nmetrics = {port}")

        assert f'"message":"{RELOADED}"' in follow.stderr
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics") as reply:
            assert b"sfmirror_" in reply.read()
        assert [request.status for request in org.requests("GET .*/sobjects$")[listed:]] == [304]
        assert target.value("SELECT state FROM _sfmirror_object WHERE object = 'Contact'") == "retired"


def test_history_and_intervals_take_effect_and_hashing_stored_values_is_refused(sfmirror, org, target):
    write_settings(sfmirror, "objects = Account, Case\npoll = Case")
    with start_streaming(sfmirror, org, target) as follow:
        kept = "objects = Account, Case\npoll = Case\nhistory = Account\npoll_every = 1h, Case=200ms"
        reload(sfmirror, follow, kept)
        org.create("Case", Subject="Polled soon")
        account = org.create("Account", Name="First")
        org.update(account, Name="Second")
        wait_for_mirror(target, org, ["Account", "Case"], process=follow)
        assert target.value("SELECT count(*) FROM account__versions WHERE id = ?", account) == 2

        reload(sfmirror, follow, f"{kept}\nhash = Account.Name\nhash_key = {'k3y' * 16}", expect=REFUSED)
        follow.wait_until(lambda: refusals(sfmirror))
        assert "k3y" not in follow.stderr + refusals(sfmirror)[0]
        assert_mirror_equals_org(target, org, ["Account"])


@sqlite_only
def test_a_reload_waits_out_an_org_that_is_down(sfmirror, org, target):
    org.fill("Case", 2)
    write_settings(sfmirror, "objects = Account")
    with start_streaming(sfmirror, org, target) as follow:
        outage = org.faults.error("Case/describe", 503, times=None)
        reload(sfmirror, follow, "objects = Account, Case", expect="so it is tried again")
        outage.remove()
        wait_for_mirror(target, org, ["Case"], process=follow)


@pytest.mark.parametrize("target", ["postgres"], indirect=True)
def test_a_start_that_fails_after_its_dry_run_goes_back(sfmirror, org, target):
    write_settings(sfmirror, "objects = Account")
    with start_streaming(sfmirror, org, target) as follow:
        target.as_superuser("CREATE FUNCTION public.forbid() RETURNS event_trigger LANGUAGE plpgsql AS"
                            " $$BEGIN RAISE insufficient_privilege; END$$")
        target.as_superuser("CREATE EVENT TRIGGER forbid ON ddl_command_start WHEN TAG IN ('CREATE TABLE')"
                            " EXECUTE FUNCTION public.forbid()")
        reload(sfmirror, follow, "objects = Account, Case", expect=REFUSED)
        org.create("Account", Name="Still streamed")
        wait_for_events(target, 2, follow)


def test_a_standby_reloads_and_never_gets_the_lock_from_a_reload(sfmirror, org, target):
    org.fill("Case", 2)
    write_settings(sfmirror, "objects = Account")
    with start_streaming(sfmirror, org, target) as follow, sfmirror.start("follow", "--standby") as standby:
        standby.wait_for_log("standing by")
        reload(sfmirror, follow, "objects = Account, Contact")
        reload(sfmirror, standby, "objects = Account, Case")
        reload(sfmirror, standby, "objects = Nothing__c", expect=REFUSED)
        assert "took over" not in standby.stderr and "case" not in target.tables()

        follow.stop()
        wait_for_mirror(target, org, ["Account", "Case"], process=standby)
        standby.wait_until(lambda: refusals(sfmirror))
