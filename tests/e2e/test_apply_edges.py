"""`apply` at its edges: input that comes again, values and tables that do not fit, and dates of no known type."""

import json
import subprocess

import pytest

from harness.following import on_postgres, on_sqlite
from harness.recorded import FIRST, SECOND, THIRD, assert_stored, inner, json_lines, payload

CREATED = payload(1, "CREATE", FIRST, {"Name": "Acme"})


def update(number, **fields):
    return payload(number, "UPDATE", FIRST, fields or {"Name": f"Name {number}"})


@pytest.fixture
def files(tmp_path):
    def write(**contents):
        for name, events in contents.items():
            (tmp_path / name).write_text(json_lines(events))
    return write


def repairs(target):
    return target.query("SELECT id, reason FROM _sfmirror_repair")


def test_a_file_of_several_commits_queues_nothing_when_it_comes_again(sfmirror, target, files):
    files(day=[CREATED, *(update(number) for number in range(2, 20_100))])
    sfmirror.run("apply", "day")
    before = target.rows("account")
    assert "queued" not in sfmirror.run("apply", "day").stdout
    assert repairs(target) == [] and target.rows("account") == before


def test_an_earlier_file_queues_nothing_when_it_comes_again(sfmirror, target, files):
    files(monday=[CREATED, update(2)], tuesday=[update(3)], wednesday=[payload(4, "CREATE", SECOND)])
    sfmirror.run("apply", "monday", "tuesday")
    piped = sfmirror.start("apply", "-", stdin=subprocess.PIPE)
    piped.stdin.write(json_lines([CREATED, update(2)]).encode())
    piped.stdin.close()
    piped.wait()
    sfmirror.run("apply", "monday", "wednesday")
    assert repairs(target) == []
    assert_stored(target, "account", FIRST, name="Name 3")


def test_a_gap_is_queued_once_and_stays_until_it_is_read(sfmirror, target, files):
    files(day=[CREATED, payload(2, "GAP_UPDATE", FIRST)])
    for _ in range(2):
        sfmirror.run("apply", "day")
        assert repairs(target) == [(FIRST, "gap")]
    target.execute("DELETE FROM _sfmirror_repair")
    sfmirror.run("apply", "day")
    assert repairs(target) == []


def test_a_file_that_comes_too_late_still_queues_its_rows(sfmirror, target, files):
    files(monday=[CREATED], tuesday=[update(2, Phone="1")], wednesday=[update(3)])
    sfmirror.run("apply", "monday", "wednesday")
    sfmirror.run("apply", "monday", "tuesday", "wednesday")
    assert repairs(target) == [(FIRST, "out_of_order")]


def with_number(number):
    return json.dumps(CREATED)[:-1] + f', "Big__c": {number}}}'


@pytest.mark.parametrize("target, number", [
    ("sqlite", "1e400"), ("sqlite", "-1.8e308"), ("sqlite", "9" * 309), ("sqlite", "1e401"), ("postgres", "1e401"),
    ("postgres", "9" * 131_073), ("postgres", "0." + "1" * 16_384)], indirect=["target"], ids=lambda text: text[:8])
def test_a_number_that_does_not_fit_keeps_the_rest_of_its_row(sfmirror, target, number):
    run = sfmirror.run("apply", "-", stdin=with_number(number))
    assert_stored(target, "account", FIRST, name="Acme", big__c=None)
    assert repairs(target) == [(FIRST, "value_does_not_fit")] and "Big__c" in run.stderr


@pytest.mark.parametrize("target, number", [
    ("sqlite", "1.7e308"), ("postgres", "1e400"), ("postgres", "1e-400"), ("postgres", "9" * 131_072),
    ("postgres", "0." + "1" * 16_383)], indirect=["target"], ids=lambda text: text[:8])
def test_the_largest_numbers_are_stored(sfmirror, target, number):
    sfmirror.run("apply", "-", stdin=with_number(number))
    assert target.value("SELECT count(*) FROM account WHERE big__c > 0") == 1 and repairs(target) == []


@on_sqlite
def test_a_number_that_is_read_and_does_not_fit_keeps_the_rest_of_its_row(sfmirror, org, target):
    account = org.create("Account", Name="Acme", NumberOfEmployees=10 ** 400)
    sfmirror.run("backfill", "Account", expect=None)
    assert_stored(target, "account", account, name="Acme", numberofemployees=None)
    assert "NumberOfEmployees" in target.value("SELECT reason FROM _sfmirror_rejected")


def test_the_summary_counts_rows_that_the_target_refuses(sfmirror, target):
    sfmirror.run("apply", "-", stdin=json_lines([CREATED]))
    target.execute("CREATE UNIQUE INDEX one_name ON account (name)")
    text = json_lines([payload(2, "CREATE", [SECOND, THIRD], {"Name": "Acme"})]) + "{broken\n"
    summary = sfmirror.run("apply", "--skip-bad", "-", stdin=text).stdout
    assert "2 rows rejected" in summary and "1 event rejected" in summary


@pytest.mark.parametrize("refused", [
    payload(3, "CREATE", THIRD, {f"F{n}__c": n for n in range(2000)}),
    payload(3, "CREATE", THIRD, {"Name": "Theirs"}, entityName="Taken")], ids=["too many columns", "a taken name"])
def test_transactions_before_a_table_that_cannot_be_made_are_committed(sfmirror, target, refused):
    target.prepare()
    target.execute("CREATE TABLE taken (note text)")
    unfinished = payload(3, "UPDATE", FIRST, {"Name": "Half done"}, sequenceNumber=0)
    events = [CREATED, payload(2, "CREATE", SECOND, {"Name": "Second"}), unfinished, refused]
    run = sfmirror.run("apply", "-", stdin=json_lines(events), expect=5)
    assert {key: row["name"] for key, row in target.rows("account").items()} == {FIRST: "Acme", SECOND: "Second"}
    assert "2 transactions" in run.stdout and target.checkpoint(file=True)["state"] == "failed"


def from_pubsub(number, record_id, fields):
    return inner(payload(number, "CREATE", record_id, fields, nulledFields=[], diffFields=[], changedFields=[]), number)


def test_milliseconds_of_no_known_type_get_one_warning_a_field(sfmirror, target):
    times = {"Renewal__c": 1_798_156_800_000, "Born__c": -86_400_000 * 900, "Seen__c": 1_700_000_123_456,
             "Start_Time__c": 29_700_000}
    others = {"CreatedDate": 1_700_000_000_000, "AnnualRevenue": 12_500_000, "Lead_Time__c": 14, "Zero__c": 0}
    events = [from_pubsub(1, FIRST, times | others), from_pubsub(2, SECOND, times | others)]
    log = sfmirror.run("apply", "-", stdin=json_lines(events)).stderr
    warnings = [line for line in log.splitlines() if "--schemas" in line]
    assert [line.split()[2] for line in warnings] == [f"Account.{name}" for name in times]


@on_postgres
def test_milliseconds_that_a_describe_explains_get_no_warning(sfmirror, org, target, tmp_path):
    (tmp_path / "account.json").write_text(json.dumps(org.describe("Account")))
    event = from_pubsub(1, FIRST, {"LastActivityDate": 1_798_156_800_000, "AnnualRevenue": 500_000_000_000})
    assert "--schemas" not in sfmirror.run("apply", "--schemas", ".", "-", stdin=json_lines([event])).stderr
    assert_stored(target, "account", FIRST, lastactivitydate="2026-12-25")
