"""Many events in one commit are applied in the order of the key, with the outcome of their own order."""

import random

import pytest

from harness.following import of_object, on_sqlite, tombstones
from harness.recorded import FIRST, json_lines, payload
from org.ids import make_id

PREFIXES = {"Account": "001", "Lead": "00Q"}


class Story:
    """Valid events on scattered rows of two objects, a third of them on one row, and the rows that they leave."""

    def __init__(self, seed, count):
        self.random = random.Random(seed)
        self.rows = {name: {} for name in PREFIXES}
        self.deleted = set()
        self.events = []
        self.add("Account", "CREATE", [FIRST])
        while len(self.events) < count:
            self.add(*self.choose())

    def choose(self):
        if self.random.random() < 1 / 3:
            return "Account", "UPDATE", [FIRST]
        name = self.random.choice(list(PREFIXES))
        first, *others = (make_id(PREFIXES[name], number) for number in self.random.sample(range(2, 3000), 4))
        if first not in self.rows[name]:
            return name, "UNDELETE" if first in self.deleted else "CREATE", [first]
        merged = [first, *(other for other in others if other in self.rows[name])]
        return name, "DELETE" if self.random.random() < 0.1 else "UPDATE", merged

    def add(self, name, kind, ids):
        number = len(self.events) + 1
        fields = {} if kind == "DELETE" else {self.random.choice(["Phone", "Fax"]): f"n{number}"}
        self.events.append(payload(number, kind, ids, fields, entityName=name))
        for record_id in ids:
            row = self.rows[name].pop(record_id, {"Phone": None, "Fax": None})
            self.deleted.discard(record_id)
            if kind == "DELETE":
                self.deleted.add(record_id)
            else:
                self.rows[name][record_id] = {**row, **fields, "key": f"key-{number}"}


@pytest.mark.parametrize("is_one_transaction", [False, True])
def test_a_large_commit_ends_as_its_events_would_one_by_one(sfmirror, target, tmp_path, is_one_transaction):
    story = Story(seed=1, count=15_000)
    for number, event in enumerate(story.events if is_one_transaction else []):
        event["ChangeEventHeader"].update(transactionKey="key-0", sequenceNumber=number)
        event["Description"] = "x" * 600  # so that it spills, and takes several chunks
    (tmp_path / "events.jsonl").write_text(json_lines(story.events))
    sfmirror.run("apply", "events.jsonl")

    for name, rows in story.rows.items():
        assert set(target.query(f'SELECT id, phone, fax, _transaction_key FROM "{name.lower()}"')) == {
            (record_id, row["Phone"], row["Fax"], "key-0" if is_one_transaction else row["key"])
            for record_id, row in rows.items()}
        assert of_object(target, name, "row_count") == len(rows)
    assert tombstones(target) == story.deleted
    assert target.count("_sfmirror_repair") == 0
    checkpoint = target.checkpoint(file=True)
    assert (checkpoint["events"], checkpoint["transactions"]) == (15_000, 1 if is_one_transaction else 15_000)


@pytest.mark.parametrize("odd_one, repair, events", [
    (None, None, 0), ("missing", "missing_row", 1), ("deleted", "after_delete", 1), ("late", "out_of_order", 0),
    ("repeated", None, 0), ("misfit", "value_does_not_fit", 1)])
def test_one_odd_update_among_thousands_of_plain_ones_is_judged_alone(sfmirror, target, tmp_path, odd_one, repair,
                                                                      events):
    """PostgreSQL gets plain updates without their rows being looked up."""
    *plain, odd = (make_id("001", number) for number in range(1, 4001))
    stored = [payload(1, "CREATE", plain, {"Phone": "old", "NumberOfEmployees": 1})]
    if odd_one != "missing":
        stored.append(payload(9, "CREATE", odd, {"Phone": "old"}))
    if odd_one == "deleted":
        stored.append(payload(10, "DELETE", odd))
    updates = [payload(20 + number, "UPDATE", record_id, {"Phone": "new"}) for number, record_id in enumerate(plain)]
    if odd_one:
        fields = {"NumberOfEmployees": "many"} if odd_one == "misfit" else {"Phone": "odd"}
        updates.append(payload({"late": 8, "repeated": 9}.get(odd_one, 9000), "UPDATE", odd, fields))
    for batch in (stored, updates):
        (tmp_path / "events.jsonl").write_text(json_lines(batch))
        sfmirror.run("apply", "events.jsonl")

    assert target.value("SELECT count(*) FROM account WHERE phone = 'new'") == len(plain)
    expected = {"missing": [("odd",)], "deleted": []}.get(odd_one, [("old",)])
    assert target.query(f"SELECT phone FROM account WHERE id = '{odd}'") == expected
    assert target.query("SELECT id, reason FROM _sfmirror_repair") == ([(odd, repair)] if repair else [])
    assert target.checkpoint(file=True)["events"] == len(stored) + len(plain) + events


@on_sqlite
def test_thousands_of_unique_values_move_to_earlier_rows_in_one_backlog(sfmirror, target, tmp_path):
    """In the order of the key, each value is taken long before it is given up."""
    count = 15_000
    takers, givers = ([make_id("001", first + number) for number in range(count)] for first in (1, count + 1))
    stored = [payload(1, "CREATE", takers, {f"Field{number}__c": "x" for number in range(35)})]
    moves = []
    for number, (taker, giver) in enumerate(zip(takers, givers)):
        stored.append(payload(2, "CREATE", giver, {"Phone": f"p{number}"}, sequenceNumber=number))
        moves += [payload(10 + number, "UPDATE", giver, {"Phone": None}),
                  payload(10 + number, "UPDATE", taker, {"Phone": f"p{number}"}, sequenceNumber=2)]
    for batch in (stored, moves):
        (tmp_path / "events.jsonl").write_text(json_lines(batch))
        sfmirror.run("apply", "events.jsonl")
        target.execute("CREATE UNIQUE INDEX IF NOT EXISTS mine ON account (phone)")

    assert target.count("_sfmirror_rejected") == 0
    assert target.query("SELECT count(*), max(id) FROM account WHERE phone IS NOT NULL") == [(count, takers[-1])]
