"""Polls share calls, come round at each object's own interval, and slow down when the allowance would not last."""

import re
from collections import Counter

import pytest
from harness import wait_for_mirror
from harness.following import findings, of_object, on_sqlite
from org import catalog, whole_org

POLL = r"queryAll\?q=SELECT .* FROM (\w+) WHERE SystemModstamp >="


def add_polled(sfmirror, org, count, *others):
    sobjects = [*(whole_org.custom_object(number) for number in range(count)), *others]
    for sobject in sobjects:
        org.add_object(sobject, select=False)
        org.fill(sobject.name, 2)
    names = [sobject.name for sobject in sobjects]
    org.rest.allowance = 1_000_000_000
    sfmirror.settings.update(objects=",".join(names), poll=",".join(names), poll_every="300ms")
    return names


def polls(org, name=None):
    return org.requests(POLL.replace(r"(\w+)", name) if name else POLL)


def wait_for_polls(follow, org, name, count):
    enough = len(polls(org, name)) + count
    follow.wait_until(lambda: len(polls(org, name)) >= enough)


def test_polls_go_five_to_a_call_and_bring_every_page(sfmirror, org, target):
    names = add_polled(sfmirror, org, 10)
    org.rest.page_size = 3
    with sfmirror.start("follow") as follow:
        wait_for_mirror(target, org, names, process=follow)
        wait_for_polls(follow, org, names[0], 4)
        settled = len(polls(org))
        wait_for_polls(follow, org, names[0], 4)
        later = polls(org)[settled:]
        assert len(later) / len({id(poll.outer or poll) for poll in later}) > 3.5

        with org.transaction() as transaction:
            for number in range(8):
                transaction.create(names[3], Name=f"New {number}")
        org.update(org.ids(names[4])[0], Name="Changed")
        org.delete(org.ids(names[5])[0])
        wait_for_mirror(target, org, names, process=follow)


@on_sqlite
def test_a_poll_that_fails_takes_no_other_with_it(sfmirror, org, target):
    refused, *others = add_polled(sfmirror, org, 5)
    with sfmirror.start("follow") as follow:
        wait_for_mirror(target, org, [refused, *others], process=follow)
        org.faults.error(f"FROM {refused} WHERE", 400, "INSUFFICIENT_ACCESS", "no access", times=None)
        follow.wait_until(lambda: target.object_state(refused) == "failed")
        assert "INSUFFICIENT_ACCESS" in of_object(target, refused, "last_error")
        for name in others:
            org.create(name, Name="Meanwhile")
        wait_for_mirror(target, org, others, process=follow)
        assert [of_object(target, name, "last_error") for name in others] == [None] * 4

        org.create(refused, Name="Missed")
        org.faults.clear()
        wait_for_mirror(target, org, [refused], process=follow)


@on_sqlite
@pytest.mark.parametrize("fault", ["refused", "cut", "nonsense"])
def test_polls_go_on_where_shared_calls_do_not_work(sfmirror, org, target, fault):
    names = add_polled(sfmirror, org, 4)
    call = r"^POST \S+/composite( |$)"
    with sfmirror.start("follow") as follow:
        wait_for_mirror(target, org, names, process=follow)
        rule = {"refused": lambda: org.faults.error(call, 403, "API_DISABLED_FOR_ORG", "no", times=None),
                "cut": lambda: org.faults.cut(call, 0.5, times=None),
                "nonsense": lambda: org.faults.reply(call, 200, {"compositeResponse": [7, {}]}, times=None)}[fault]()
        rule.wait()
        for name in names:
            org.create(name, Name="Later")
        wait_for_mirror(target, org, names, process=follow)
        assert not findings(sfmirror, "problems")


@on_sqlite
def test_wide_and_heavy_objects_are_polled_beside_the_others(sfmirror, org, target):
    names = add_polled(sfmirror, org, 3, catalog.wide(name="Wide__c"))
    with sfmirror.start("follow") as follow:
        wait_for_mirror(target, org, names, process=follow)
        org.refusals.large_queries(names[0], above=4)
        with org.transaction() as transaction:
            for name in [*[names[0]] * 6, *names[1:]]:
                transaction.create(name)
        wait_for_mirror(target, org, names, process=follow)


@on_sqlite
def test_each_object_is_polled_at_its_own_interval(sfmirror, org, target):
    often, seldom, usual = add_polled(sfmirror, org, 3)
    with sfmirror.start("follow", poll_every=f"{often.lower()}=100ms, 2h, Booking*=1h, *Check*=1d") as follow:
        wait_for_polls(follow, org, often, 8)
        assert set(Counter(re.search(POLL, poll.text)[1] for poll in polls(org))) == {often}
        intervals = [of_object(target, name, "poll_every_ms") for name in (often, seldom, usual)]
        assert intervals == [100, 3_600_000, 7_200_000]


@on_sqlite
def test_intervals_stretch_while_the_allowance_would_not_last(sfmirror, org, target):
    names = add_polled(sfmirror, org, 6)
    org.rest.allowance = 1500
    with sfmirror.start("follow", poll_every="100ms") as follow:
        follow.wait_for_log("are stretched")
        follow.wait_until(lambda: "polls_stretched" in findings(sfmirror, "warnings"))
        calls = org.rest.calls
        # Lag allows only the interval that was asked for.
        follow.wait_until(lambda: sfmirror.run("status", "--max-lag", "2s", expect=None).returncode == 1)
        assert org.rest.calls - calls <= 2
        assert of_object(target, names[0], "poll_every_ms") == 100

    org.rest.allowance = 1_000_000_000
    with sfmirror.start("follow") as follow:
        follow.wait_until(lambda: "polls_stretched" not in findings(sfmirror, "warnings"))


@on_sqlite
def test_check_projects_the_day_and_names_the_costliest(sfmirror, org, target):
    names = add_polled(sfmirror, org, 10)

    def check(poll_every):
        document = sfmirror.run("check", "--json", poll_every=poll_every).json()
        return document["calls_per_day"], next(result for result in document["checks"] if result["check"] == "cost")

    org.rest.allowance = 1000
    calls, result = check("5m")
    assert (calls, result["result"]) == (2 * 288 + 10 * 5, "ok")
    calls, result = check(f"5m, {names[7]}=1m")
    assert (calls, result["result"]) == (1440 + 288 + 10 * 5, "warning")
    assert f"costliest: {names[7]} (" in result["message"] and "poll_every" in result["fix"]
    assert "Tsak in `poll_every` matches no" in sfmirror.run("check", poll_every="Tsak=1m").stdout
