"""A change event, and its two wire forms."""

import dataclasses
import difflib
import functools
import hashlib
import re
import uuid

from .event_schema import RECORD_PARTS, EventSchema
from .values import Raw, as_avro, as_event_json, dumps

CHANGE_ORIGIN = "com/salesforce/api/rest/66.0"


def text_diff(old, new, gnu_numbering=True):
    """The diff that Salesforce sends in place of a long text, or None where it sends the whole value.

    GNU diff numbers an empty range by the line before it, and java-diff-utils by the line after.
    """
    if not old or not new or len(new) < 1000 or abs(len(new) - len(old)) > len(old) / 2:
        return None
    old_lines, new_lines = (re.split(r"\r\n|\r|\n", text) for text in (old, new))

    def line_range(start, end):
        return f"{start if start == end and gnu_numbering else start + 1},{end - start}"

    lines = ["--- ", "+++ " + hashlib.sha256(new.encode()).hexdigest()]
    changed = 0
    for tag, i1, i2, j1, j2 in difflib.SequenceMatcher(None, old_lines, new_lines, autojunk=False).get_opcodes():
        if tag != "equal":
            lines.append(f"@@ -{line_range(i1, i2)} +{line_range(j1, j2)} @@")
            lines += ["-" + line for line in old_lines[i1:i2]] + ["+" + line for line in new_lines[j1:j2]]
            changed += i2 - i1 + j2 - j1
    diff = "\n".join(lines)
    return diff if 0 < changed <= (len(old_lines) + len(new_lines)) / 4 and len(diff) <= len(new) else None


@dataclasses.dataclass
class Event:
    entity: str
    change_type: str
    record_ids: list
    schema: EventSchema
    values: dict = dataclasses.field(default_factory=dict)  # by flat name; None is a cleared field
    changed: frozenset = frozenset()
    diffs: dict = dataclasses.field(default_factory=dict)
    sequence_number: int = 0
    transaction_key: str = ""
    commit_timestamp: int = 0
    commit_number: int = 0
    commit_user: str = ""
    corrupt: bool = False
    position: int = 0
    share: float = 1  # of a merged event that was split: how much of it has gone out with this piece
    channels: frozenset = frozenset()
    uuid: str = dataclasses.field(default_factory=lambda: str(uuid.uuid4()))

    @property
    def progress(self):
        """Where an open subscription stands after this event: short of `position` while more pieces follow."""
        return self.position if self.share == 1 else self.position - 1 + self.share

    def _header(self):
        return {
            "entityName": self.entity, "recordIds": self.record_ids, "changeType": self.change_type,
            "changeOrigin": CHANGE_ORIGIN, "transactionKey": self.transaction_key,
            "sequenceNumber": self.sequence_number, "commitTimestamp": self.commit_timestamp,
            "commitNumber": self.commit_number, "commitUser": self.commit_user}

    @functools.cached_property
    def avro_payload(self):
        datum = dict.fromkeys(slot.field.name for slot in self.schema.slots)
        for _, slot, part in self.schema.locate(self.values):
            field = slot.parts[part] if part else slot.field
            value = self.diffs.get(field.name) or as_avro(field.type, self.values[field.name])
            if part:
                record = datum[slot.field.name] = datum[slot.field.name] or dict.fromkeys(RECORD_PARTS[slot.record])
                record[part] = value
            else:
                datum[field.name] = value
        datum["ChangeEventHeader"] = {
            **self._header(), "changedFields": self.schema.bitmaps(self.changed),
            "nulledFields": self.schema.bitmaps({name for name in self.changed if self.values[name] is None}),
            "diffFields": self.schema.bitmaps(self.diffs)}
        payload = self.schema.encode(datum)
        return payload[:len(self.entity) + 8] if self.corrupt else payload

    @functools.cached_property
    def json_data(self):
        """The `data` of a Bayeux message."""
        payload = {}
        for _, slot, part in self.schema.locate(self.values):
            field = slot.parts[part] if part else slot.field
            diff = self.diffs.get(field.name)
            value = {"diff": diff} if diff else as_event_json(field.type, self.values[field.name])
            if part:
                payload.setdefault(slot.field.name, {})[part] = value
            else:
                payload[field.name] = value
        header = {**self._header(), "changedFields": self.schema.paths(self.changed)}
        payload["ChangeEventHeader"] = "unreadable" if self.corrupt else header
        return Raw(dumps({"schema": self.schema.id, "payload": payload, "event": {"replayId": self.position}}))

    def bayeux(self, channel="/data/ChangeEvents"):
        return Raw(dumps({"data": self.json_data, "channel": channel}))
