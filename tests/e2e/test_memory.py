"""Memory does not grow with a transaction, a load or a backlog. Under a sanitizer only the results are checked."""

import stat
import subprocess

import pytest

from harness import wait_for_mirror
from harness.following import on_sqlite
from harness.recorded import FIRST, json_lines, payload
from harness.streaming import start_streaming, wait_for_events
from harness.watching import assert_peak_memory, is_sanitized, spools_of
from org import Field, SObject

PATIENCE = 600
BATCH = 1000


def send_one_transaction(process, count):
    """Events of 2 KB, each creating a row. The transaction is left open."""
    line = json_lines([payload(1, "CREATE", "001%012d", {"Description": "x" * 1750}, sequenceNumber="%d")])
    line = line.replace('"%d"', "%d").encode()
    for start in range(1, count + 1, BATCH):
        process.stdin.write(b"".join(line % (number, number) for number in range(start, start + BATCH)))


def start_applying(sfmirror, target):
    return sfmirror.start("apply", "-", stdin=subprocess.PIPE, settle="1h", target=target.url)


def peak_of_one_transaction(sfmirror, target, count):
    apply = start_applying(sfmirror, target)
    send_one_transaction(apply, count)
    apply.stdin.write(json_lines([payload(2, "CREATE", FIRST, entityName="Lead")]).encode())
    in_first_commit = apply.wait_until(lambda: target.checkpoint(file=True)["events"], PATIENCE)
    assert in_first_commit == count
    peak = apply.peak_memory_mb
    apply.stdin.close()
    apply.wait(timeout=PATIENCE)
    assert target.query("SELECT count(*), count(DISTINCT _synced_at) FROM account") == [(count, 1)]
    if target.kind == "sqlite":
        target.path.unlink()
    return 0 if is_sanitized() else peak


def test_a_transaction_of_100_000_events_is_one_commit_within_100_mb(sfmirror, target):
    assert peak_of_one_transaction(sfmirror, target, 100_000) <= 100


@pytest.mark.slow
def test_ten_times_the_events_take_at_most_twice_the_memory(sfmirror, target, make_target):
    smaller = peak_of_one_transaction(sfmirror, target, 100_000)
    assert peak_of_one_transaction(sfmirror, make_target(target.kind), 1_000_000) <= 2 * smaller


@on_sqlite
def test_a_spilled_transaction_is_private_and_dies_with_its_process(sfmirror, target, tmp_path):
    apply = start_applying(sfmirror, target)
    send_one_transaction(apply, 10_000)
    spools = spools_of(apply, tmp_path)
    assert spools and all(stat.S_IMODE(spool.stat().st_mode) == 0o600 for spool in spools)
    apply.kill()
    assert [path.name for path in tmp_path.iterdir()] == [".output"]
    assert "account" not in target.tables() or not target.count("account")


@on_sqlite
def test_no_room_to_spill_exits_5_with_nothing_applied(sfmirror, target):
    events = json_lines(payload(1, "UPDATE", FIRST, {"Description": "x" * 100_000}, sequenceNumber=number)
                        for number in range(1, 100))
    assert "TMPDIR" in sfmirror.run("apply", "-", stdin=events, env={"TMPDIR": "absent"}, expect=5).stderr
    assert "account" not in target.tables() or not target.count("account")


def test_a_load_of_200_000_rows_stays_within_64_mb(sfmirror, org, target):
    org.add_object(SObject("Item__c", [Field("Notes__c", "textarea")],
                           without=["CreatedById", "LastModifiedById", "CreatedDate", "LastModifiedDate"]))
    values = {"Notes__c": "x" * 400}
    org.fill("Item__c", 200_000, lambda n: values)
    org.bulk.gzip = False
    org.bulk.page_size = 200_000
    with sfmirror.start("follow", objects="Item__c") as follow:
        follow.wait_until(lambda: target.value("SELECT loaded_at FROM _sfmirror_object"), PATIENCE)
        assert_peak_memory(follow, 64)
    assert target.query("SELECT count(*), min(length(notes__c)) FROM item__c") == [(200_000, 400)]


def delivered_when_it_stops(org, process):
    """A slow machine may seem to stop early, which only makes the figure smaller."""
    counts = []
    process.wait_until(lambda: counts.append(org.bus.delivered) or counts[-12:] == [counts[-1]] * 12, PATIENCE)
    return counts[-1]


@pytest.mark.threaded
@pytest.mark.parametrize("target, transport", [("sqlite", "cometd"), ("postgres", "pubsub")], indirect=["target"])
def test_a_backlog_behind_a_stalled_target_waits_in_salesforce(sfmirror, org, target, transport):
    org.cometd.reply_size = 20
    employee, = org.fill("Employee__c", 1)
    with start_streaming(sfmirror, org, target, objects="Account,Employee__c") as follow:
        with target.locked():
            for number in range(1000):
                org.update(employee, Code__c=str(number), Summary__c=f"{number:04}" * 25_000)
            follow.wait_until(lambda: org.bus.delivered > 40)
            assert delivered_when_it_stops(org, follow) < 500
        wait_for_events(target, 1001, follow, PATIENCE)
        wait_for_mirror(target, org, process=follow)
        assert_peak_memory(follow, 64)
