"""A channel member's filter and enriched fields, which shape each event as it is delivered."""

import dataclasses
import re

from . import soql
from .model import COMPOUND_TYPES, Field, SObject

MAX_ENRICHED = 10
HEADER_FIELDS = {"ChangeEventHeader.entityName": "entity", "ChangeEventHeader.changeType": "change_type",
                 "ChangeEventHeader.commitUser": "commit_user", "ChangeEventHeader.transactionKey": "transaction_key"}


def _path(field):
    return f"{field.compound}.{field.part}" if field.part else field.name


class Member:
    """Raises ValueError for a field that cannot be enriched, and ApiError for a filter that does not parse."""

    def __init__(self, org, sobject, expression=None, enriched=()):
        self._org = org
        self._sobject = sobject
        self.expression = expression
        self.enriched = [sobject.field(name) for name in enriched]
        if len(self.enriched) > MAX_ENRICHED or any(
                field.formula or field.is_long_text or not field.in_events for field in self.enriched):
            raise ValueError(f"A member takes up to {MAX_ENRICHED} enriched fields, and no formula or long text")
        words = re.findall(r"[\w.]+", re.sub(r"'(?:[^'\\]|\\.)*'", "", expression or "").lower())
        self._filtered = [field for field in sobject.fields
                          if field.is_sent_in_events and _path(field).lower() in words]
        self._added = {part.name for field in self.enriched + self._filtered for part in sobject.with_parts(field.name)
                       if part.type not in COMPOUND_TYPES}
        self._condition = expression and soql.parse_condition(org, SObject(sobject.event_name, [
            *(Field(_path(field), field.type) for field in self._filtered), *map(Field, HEADER_FIELDS)],
            without=[field.name for field in sobject.fields]), expression)

    def shape(self, event):
        """What a subscriber gets of an event: nothing, itself, or one event for each record, under one replay id."""
        if event.change_type.startswith("GAP_") or event.record_ids[0].endswith("*"):
            return [event]
        if not self._added:
            return [event] if self._passes(event, {}) else []
        pieces = []
        for number, record_id in enumerate(event.record_ids, start=1):
            values = self._values(event, record_id)
            if self._passes(event, values):
                pieces.append(dataclasses.replace(
                    event, record_ids=[record_id], share=number / len(event.record_ids), values={
                        **{name: value for name, value in values.items()
                           if value is not None and name not in self._sobject.hidden}, **event.values}))
        if pieces:
            pieces[-1].share = 1
        return pieces

    def _values(self, event, record_id):
        """Unchanged fields are read now, so a replayed event shows today's values, and a purged row's shows none."""
        if event.change_type in ("CREATE", "UNDELETE"):
            return event.values
        row = self._sobject.rows.get(record_id, {})
        added = self._added - {"Name"} if row.get("LastName") else self._added
        return {**{name: row.get(name) for name in added}, **event.values}

    def _passes(self, event, values):
        return not self._condition or self._condition({
            **{_path(field): values.get(field.name) for field in self._filtered},
            **{path: getattr(event, attribute) for path, attribute in HEADER_FIELDS.items()}})
