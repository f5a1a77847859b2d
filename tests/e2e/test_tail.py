"""`tail` prints events that people can read and that `apply` can apply."""

import json
import subprocess

import pytest

from harness import wait_for_mirror
from harness.history import EMPLOYEE, play_history
from harness.recorded import contents
from harness.streaming import replay_id_text, wait_for_events


def wait_for_lines(tail, count):
    tail.wait_until(lambda: tail.stdout.count("\n") >= count)
    return [json.loads(line) for line in tail.stdout.splitlines()]


def payload_of(line):
    return line.get("data", line)["payload"]


def test_lines_have_field_names_and_readable_dates(sfmirror, org, transport, tmp_path):
    with sfmirror.start("tail") as tail:
        tail.wait_until(lambda: org.live_subscriptions)
        employee = org.create("Employee__c", **EMPLOYEE)
        org.update(employee, Code__c=None, Tenure__c=4)
        created, updated = map(payload_of, wait_for_lines(tail, 2))

    assert [created[name] for name in ("Name", "Hired__c", "Reviewed__c")] == [
        EMPLOYEE["Name"], "1969-07-20", "2024-02-29T23:59:59.000Z"]
    assert created["Shift__c"].startswith("08:15:30.250")
    assert updated["ChangeEventHeader"]["recordIds"] == [employee]
    assert {"Code__c", "Tenure__c"} <= set(updated["ChangeEventHeader"]["changedFields"])
    assert (updated["Code__c"], updated["Tenure__c"]) == (None, 4)
    assert "Name" not in updated
    assert not (tmp_path / "mirror.db").exists()


def test_tail_into_apply_gives_what_follow_gives(sfmirror, org, target, transport, make_target):
    play_history(org)
    followed = make_target(target.kind)
    with sfmirror.start("follow", "--no-backfill", "--from", "earliest", target=followed.url) as follow:
        wait_for_events(followed, org.bus.published, follow)
        wait_for_mirror(followed, org, process=follow)
    with sfmirror.start("tail", "--from", "earliest") as tail:
        wait_for_lines(tail, org.bus.published)

    sfmirror.run("apply", "-", stdin=tail.stdout)

    read_only = ("systemmodstamp", "annual_salary__c")
    for name in org.objects:
        assert contents(target, name.lower(), read_only) == contents(followed, name.lower(), read_only)
    assert target.checkpoint(file=True)["events"] == org.bus.published
    assert target.count("_sfmirror_repair") == 0


@pytest.mark.threaded
@pytest.mark.parametrize("target", ["sqlite"], indirect=True)
def test_a_live_pipe_commits_without_waiting_for_its_end(sfmirror, org, target, transport):
    with sfmirror.start("apply", "-", stdin=subprocess.PIPE) as apply, sfmirror.start("tail") as tail:
        tail.wait_until(lambda: org.live_subscriptions)
        account = org.create("Account", Name="Through the pipe")
        wait_for_lines(tail, 1)
        apply.stdin.write(tail.stdout.encode())
        apply.wait_until(lambda: target.row("account", account))


def test_from_a_replay_id_until_idle(sfmirror, org, transport):
    for name in "abc":
        org.create("Account", Name=name)
    after_the_first = replay_id_text(org, transport, org.bus.events[0].position)
    tail = sfmirror.run("tail", "--from", after_the_first, "--until-idle", "3s")
    assert [payload_of(line)["Name"] for line in wait_for_lines(tail, 2)] == ["b", "c"]


@pytest.mark.threaded
def test_it_keeps_its_place_across_a_lost_connection(sfmirror, org, transport):
    org.create("Account", Name="a")
    with sfmirror.start("tail", "--from", "earliest") as tail:
        wait_for_lines(tail, 1)
        org.drop_connections()
        org.create("Account", Name="b")
        assert [payload_of(line)["Name"] for line in wait_for_lines(tail, 2)] == ["a", "b"]


def test_it_ends_quietly_when_its_reader_has_gone(sfmirror, org):
    org.create("Account", Name="a")
    run = sfmirror.run("tail", "--from", "earliest", wrapper=["bash", "-o", "pipefail", "-c", '"$0" "$@" | head -n 1'])
    assert payload_of(run.json())["Name"] == "a"


def test_objects_and_exclude_limit_what_is_printed(sfmirror, org, transport):
    org.create("Case", Subject="Another object")
    org.create("Account", Name="Shown", Phone="Hidden", BillingCity="Hidden")
    with sfmirror.start("tail", "--from", "earliest", objects="Account", exclude="*.phone,*.BillingAddress") as tail:
        line, = wait_for_lines(tail, 1)
    assert payload_of(line)["Name"] == "Shown"
    assert "Hidden" not in tail.stdout


def test_an_expired_replay_id_exits_4(sfmirror, org, transport):
    org.create("Account", Name="a")
    expired = replay_id_text(org, transport, org.bus.head)
    org.bus.expire()
    assert "--from earliest" in sfmirror.run("tail", "--from", expired, expect=4).stderr
