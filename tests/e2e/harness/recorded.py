"""Writes recorded events for `apply`, and reads a mirror in a form that is the same for both databases."""

import json
from datetime import date, datetime, time, timezone
from decimal import Decimal

from org.ids import make_id

COMMIT_MS = 1_700_000_000_000
COMMIT_TIME = "2023-11-14T22:13:20.000Z"
USER = make_id("005", 1)
FIRST, SECOND, THIRD = (make_id("001", number) for number in (1, 2, 3))


def payload(number, change_type, ids, fields=None, **header):
    """An Account event of the transaction `number`, which commits that many seconds after COMMIT_TIME."""
    return {"ChangeEventHeader": {
        "entityName": "Account", "recordIds": [ids] if isinstance(ids, str) else ids, "changeType": change_type,
        "changeOrigin": "", "transactionKey": f"key-{number}", "sequenceNumber": 1,
        "commitTimestamp": COMMIT_MS + 1000 * number, "commitNumber": number, "commitUser": USER, **header},
        **(fields or {})}


def inner(body, replay_id, schema="schema-1"):
    return {"schema": schema, "payload": body, "event": {"replayId": replay_id}}


def json_lines(values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


def plain(value):
    """A stored value as SQLite would give it."""
    if isinstance(value, datetime):
        return value.astimezone(timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    if isinstance(value, time):
        return value.isoformat("milliseconds")
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Decimal):
        return int(value) if value == int(value) else float(value)
    return value


def stored(target, table, record_id, *columns):
    """The named columns of one row."""
    row = target.row(table, record_id)
    assert row, f"{table} has no row {record_id}"
    return {column: plain(row[column]) for column in columns}


def assert_stored(target, table, record_id, /, **expected):
    __tracebackhide__ = True
    assert stored(target, table, record_id, *expected) == expected


def contents(target, table, ignore=()):
    """Every value that is not NULL, by id and column, less the columns that tell of the mirror and not of the org."""
    public = ("_transaction_key", "_commit_at", "_commit_user")
    return {record_id: {column: plain(value) for column, value in row.items()
                        if value is not None and column not in ignore and (column[0] != "_" or column in public)}
            for record_id, row in target.rows(table).items()}
