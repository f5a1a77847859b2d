"""What each record has really been, and the rows that Salesforce writes of it in a field-history object."""

import dataclasses
from datetime import datetime
from typing import Optional

from . import companions

DATA_TYPES = {"string": "Text", "textarea": "Text", "picklist": "DynamicEnum", "reference": "EntityId",
              "date": "DateOnly", "datetime": "DateTime", "int": "Integer"}


@dataclasses.dataclass(frozen=True)
class State:
    """A record as one transaction left it."""
    change: str                 # "create", "update", "delete" or "undelete"; "fill" for one that org.fill made
    values: dict                # every stored field, so no formula
    changed: frozenset          # the fields that differ from the state before, stamps included
    transaction_key: Optional[str]
    at: Optional[datetime]      # the commit time; after a fill, the row's stamp
    user: str
    is_announced: bool          # whether the bus got an event of that transaction for the record, if only a gap


@dataclasses.dataclass(frozen=True)
class Commit:
    key: Optional[str]
    at: Optional[datetime]
    user: str
    announced_ids: frozenset = frozenset()


def _change(before, after):
    if after.get("IsDeleted"):
        return "delete"
    if before is None:
        return "create"
    return "undelete" if before.get("IsDeleted") else "update"


def _differing(before, after):
    return frozenset(name for name in {*before, *after} if before.get(name) != after.get(name))


class Past:
    def __init__(self, org):
        self._org = org
        self._rows = {}  # by id: (change, row, commit). Rows are never changed, so keeping them costs little

    def record(self, before, after, commit):
        entries = self._rows.setdefault(after["Id"], [])
        if before and not entries:
            entries.append(self._filled(before))
        entries.append((_change(before, after), after, commit))

    def states(self, record_id):
        sobject = self._org.object_of(record_id)
        states = []
        for change, row, commit in self._rows.get(record_id) or [self._filled(sobject.rows[record_id])]:
            values = {field.name: self._org.value(field, row) for field in sobject.stored_fields}
            states.append(State(change, values, _differing(states[-1].values, values) if states else frozenset(),
                                commit.key, commit.at, commit.user, record_id in commit.announced_ids))
        return states

    def _filled(self, row):
        return "fill", row, Commit(None, row.get("SystemModstamp") or row.get("CreatedDate"), self._org.user_id)


def _name_of(org, record_id):
    owners = (sobject for sobject in org.objects.values() if record_id in sobject.rows)
    return next((sobject.rows[record_id].get("Name") for sobject in owners), None)


def _field_entries(org, field, old, new):
    """A long text's values are not kept. A lookup gives two entries: one of ids, and one of names."""
    entry = {"Field": field.relationship_name if field.name.endswith("Id") and field.reference_to else field.name,
             "DataType": DATA_TYPES.get(field.type, field.type.capitalize())}
    if field.is_long_text or field.type == "multipicklist":
        return [entry]
    entries = [{**entry, "OldValue": old, "NewValue": new}]
    if field.type == "reference":
        entries.append({**entry, "DataType": "Text", "OldValue": _name_of(org, old), "NewValue": _name_of(org, new)})
    return entries


def write_field_history(org, sobject, before, after, at, user):
    history, key = org.objects[companions.companion_name(sobject, "History")], companions.parent_key(sobject)
    entries = [{"Field": "created", "DataType": "Text"}] if before is None else [
        entry for field in sobject.stored_fields if field.name in sobject.tracked & _differing(before, after)
        for entry in _field_entries(org, field, before.get(field.name), after.get(field.name))]
    for entry in entries:
        row = {**org.blank_row(history, at), "Id": org.new_id(history), key: after["Id"], "CreatedById": user, **entry}
        history.rows[row["Id"]] = row
    if _change(before, after) in ("delete", "undelete"):
        for row in [row for row in history.rows.values() if row.get(key) == after["Id"]]:
            history.rows[row["Id"]] = {**row, "IsDeleted": after["IsDeleted"]}
            if after["Id"] not in sobject.rows:
                del history.rows[row["Id"]]
