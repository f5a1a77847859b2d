"""Versions from recorded events, their expiry, and the example queries."""

import random
from datetime import datetime, timezone

import pytest

from harness.following import on_postgres, on_sqlite
from harness.recorded import COMMIT_MS, FIRST, SECOND, USER, inner, json_lines, payload, plain
from harness.runner import REPOSITORY
from harness.versions import assert_joined, versions, versions_by_record
from org.ids import make_id

DAY = 86_400


def apply(sfmirror, *payloads, **settings):
    lines = json_lines(inner(body, number) for number, body in enumerate(payloads, 1))
    return sfmirror.run("apply", "-", stdin=lines, **{"history": "*", **settings})


def test_every_applied_event_gives_its_version_even_after_a_gap_and_only_once(sfmirror, target):
    events = [payload(1, "CREATE", FIRST, {"Name": "One", "Phone": "1"}), payload(2, "GAP_UPDATE", FIRST),
              payload(3, "UPDATE", [FIRST, SECOND], {"Name": "Two"}), payload(4, "DELETE", FIRST)]
    for _ in range(2):
        apply(sfmirror, *events)
        assert versions(target, FIRST, "_change", "_changed", "name", "phone", "isdeleted") == [
            ("create", None, "One", "1", False), ("update", "Name", "Two", "1", False),
            ("delete", None, "Two", "1", True)]
        assert versions(target, SECOND, "_change") == ["update"]


def test_the_late_rest_of_a_transaction_completes_its_version(sfmirror, target):
    apply(sfmirror, payload(1, "CREATE", FIRST, {"Name": "One", "Phone": "1"}),
          payload(2, "UPDATE", FIRST, {"Phone": "2"}))
    apply(sfmirror, payload(2, "UPDATE", FIRST, {"Name": "Two"}, sequenceNumber=2))
    assert versions(target, FIRST, "_changed", "name", "phone") == [(None, "One", "1"), ("Name,Phone", "Two", "2")]
    assert_joined(versions_by_record(target, "Account")[FIRST])


@on_sqlite
def test_a_transaction_that_spills_across_chunks_gives_one_version(sfmirror, target):
    parts = [payload(2, "UPDATE", FIRST, {"Name": f"{number} " * 25_000}, sequenceNumber=number)
             for number in range(1, 300)]
    apply(sfmirror, payload(1, "CREATE", FIRST, {"Name": "One"}), *parts)
    assert versions(target, FIRST, "_change", "substr(name, 1, 3)") == [("create", "One"), ("update", "299")]


@pytest.mark.parametrize("odd_one", [None, "unchanged", "continued", "own index"])
def test_scattered_updates_each_give_the_next_version(sfmirror, target, odd_one):
    """PostgreSQL derives these itself, unless one of them is odd. Some sets of fields are common, and others rare."""
    choices = {"Phone": ["1", "it's \\ 2", None], "Fax": ["ü", None], "AnnualRevenue": [1, 2.5, None],
               "Active__c": [True, False], "Seen__c": ["2024-01-01T00:00:00.000Z", "2024-01-01T00:00:00.001Z"]}
    chance = random.Random(1)
    ids = [make_id("001", number) for number in range(1, 301)]
    start = {"Name": "0", **{field: values[0] for field, values in choices.items()}}
    expected = {record_id: [("create", None, "key-1", start)] for record_id in ids}
    apply(sfmirror, payload(1, "CREATE", ids, start))
    if odd_one == "own index":
        target.execute("CREATE UNIQUE INDEX mine ON account__versions (id, _transaction_key)")

    for number in (2, 3):
        events = []
        for record_id in ids:
            named = chance.choice([["Phone"], ["AnnualRevenue", "Fax"], chance.sample(list(choices), 3)])
            fields = {"Name": str(number), **{field: chance.choice(choices[field]) for field in named}}
            before = expected[record_id][-1][-1]
            if record_id == FIRST and number == 3 and odd_one == "unchanged":
                events.append(payload(number, "UPDATE", FIRST, {"Name": before["Name"]}))
                continue
            event, after = payload(number, "UPDATE", record_id, fields), {**before, **fields}
            if record_id == FIRST and number == 3 and odd_one == "continued":
                event = payload(2, "UPDATE", FIRST, fields, sequenceNumber=2)
                expected[FIRST].pop()
                before = start
            changed = ",".join(sorted(field for field in after if after[field] != before[field]))
            expected[record_id].append(("update", changed, event["ChangeEventHeader"]["transactionKey"], after))
            events.append(event)
        apply(sfmirror, *events)

    for record_id, chain in versions_by_record(target, "Account").items():
        assert_joined(chain)
        assert [(version["_change"], version["_changed"], version["_transaction_key"],
                 {field: plain(version[field.lower()]) for field in start})
                for version in chain] == expected.pop(record_id)
        assert {version["_commit_user"] for version in chain} == {USER}
    assert not expected


@on_postgres
def test_a_column_that_the_user_gave_another_type_still_gets_its_versions(sfmirror, target):
    apply(sfmirror, payload(1, "CREATE", FIRST, {"AnnualRevenue": 1}))
    target.execute("ALTER TABLE account__versions ALTER annualrevenue TYPE text")
    apply(sfmirror, payload(2, "UPDATE", FIRST, {"AnnualRevenue": 2}))
    assert versions(target, FIRST, "_changed", "annualrevenue") == [(None, "1"), ("AnnualRevenue", "2")]


def test_turning_history_on_starts_from_the_last_event(sfmirror, target):
    apply(sfmirror, payload(0, "CREATE", FIRST, {"Name": "One"}), history=None)
    apply(sfmirror, payload(1, "UPDATE", FIRST, {"Name": "Two"}))
    assert versions(target, FIRST, "_change", "_valid_from") == [
        ("load", "2023-11-14T22:13:20.000Z"), ("update", "2023-11-14T22:13:21.000Z")]


def test_versions_that_ended_long_ago_expire(sfmirror, target):
    now = int(datetime.now(timezone.utc).timestamp()) - COMMIT_MS // 1000
    apply(sfmirror, payload(1, "CREATE", [FIRST, SECOND], {"Name": "One"}),
          payload(now - 20 * DAY, "UPDATE", FIRST, {"Name": "Two"}),
          payload(now - DAY, "UPDATE", FIRST, {"Name": "Three"}), history_keep="10d")
    assert versions(target, FIRST, "_version", "name") == [(2, "Two"), (3, "Three")]
    assert versions(target, SECOND, "_version") == [1]


def test_the_example_queries(sfmirror, target):
    def example(name):
        return target.query((REPOSITORY / "examples" / name).read_text())

    def change(day, kind, record_id, fields=None):
        first_of_december = int(datetime(2026, 12, 1, tzinfo=timezone.utc).timestamp()) - COMMIT_MS // 1000
        return payload(first_of_december + day * DAY, kind, record_id, fields, entityName="Opportunity")

    won, dropped = make_id("006", 1), make_id("006", 2)
    apply(sfmirror, change(-9, "CREATE", [won, dropped], {"Name": "Deal", "StageName": "New", "Amount": 10}),
          change(-6, "UPDATE", won, {"StageName": "Offer"}), change(-4, "DELETE", dropped),
          change(-2, "UPDATE", won, {"Amount": 20}), change(1, "UPDATE", won, {"StageName": "Won"}))
    assert example("as_of.sql") == [(won, "Deal", "Offer", 20)]
    assert [(row[0], *row[2:]) for row in example("who_changed.sql")] == [(won, USER, 10, 20)]
    assert {(record_id, stage): float(days) for record_id, stage, days in example(f"time_in_stage.{target.kind}.sql")
            if stage != "Won"} == pytest.approx({(won, "New"): 3, (won, "Offer"): 7, (dropped, "New"): 5})
