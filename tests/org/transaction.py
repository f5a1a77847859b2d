"""A transaction: changes rows at once, and publishes their events when it ends."""

import uuid

from .event import Event, text_diff
from .ids import OVERFLOW_ID
from .model import AUDIT_FIELDS, COMPOUND_TYPES
from .past import Commit, write_field_history
from .values import coerce, epoch_ms


def as_list(ids):
    return [ids] if isinstance(ids, str) else list(ids)


def _coerce_all(sobject, values):
    fields = {sobject.field(name): value for name, value in values.items()}
    for field in fields:
        if field.formula or field.type in COMPOUND_TYPES:
            raise ValueError(f"{sobject.name}.{field.name} cannot be written")
    return {field.name: coerce(field.type, value) for field, value in fields.items()}


def _has_joined_name(sobject, row):
    if not sobject.has("Name") or not sobject.field("Name").is_person_name:
        return False
    return sobject.field("Name").extra == "personname" or bool(row.get("LastName"))


class Transaction:
    """Holds the org's lock while it is open, so no request sees a part of it. README.md lists the options."""

    def __init__(self, org, silent=False, stamp=True, at=None, gap=False, overflow_after=None, corrupt=False,
                 fold=True, commit_number=None, user=None):
        self._org = org
        self._user = user or org.user_id
        self._silent = silent
        self._stamp = stamp
        self._gap = gap
        self._overflow_after = overflow_after
        self._corrupt = corrupt
        self._fold = fold
        self._commit_number = commit_number
        self._at = coerce("datetime", at)
        self._sequence_number = 0
        self._touched = {}  # by id: the object, the row before this transaction, and the row now
        self._pending = []
        self._foldable = {}
        self.key = str(uuid.uuid4())
        self.events = []

    def __enter__(self):
        self._org.lock.acquire()
        self._at = self._at or self._org.now()
        return self

    def __exit__(self, *exception):
        try:
            self._org.data_version += 1
            committed_at = self._org.now()
            if not self._silent:
                self._publish(committed_at)
            self._record_states(committed_at)
        finally:
            self._org.lock.release()

    def create(self, object_name, /, **values):
        sobject = self._org.objects[object_name]
        record_id = self._org.new_id(sobject)
        self._store(sobject, {**self._org.blank_row(sobject, self._at), "Id": record_id,
                              **self._signed(sobject, "CreatedById", "LastModifiedById"),
                              **_coerce_all(sobject, values)})
        self._foldable[record_id] = self._add_whole(sobject, "CREATE", record_id)
        return record_id

    def update(self, ids, /, **values):
        """Several ids give one merged event."""
        ids = as_list(ids)
        sobject = self._org.object_of(ids[0])
        signed = self._signed(sobject, "LastModifiedById") if self._stamp else {}
        values = {**signed, **_coerce_all(sobject, values)}
        old_rows = [self._row(sobject, record_id, deleted=False) for record_id in ids]
        changed = {name for name, value in values.items() if any(row.get(name) != value for row in old_rows)}
        stamps = self._stamps(sobject, "LastModifiedDate", "SystemModstamp")
        for row in old_rows:
            self._store(sobject, {**row, **stamps, **values})
        self._add_update(sobject, ids, changed | set(stamps), old_rows[0])

    def delete(self, ids, purge=False):
        """Moves rows to the recycle bin; past it with `purge`, or if the object has no IsDeleted."""
        ids = as_list(ids)
        sobject = self._org.object_of(ids[0])
        for record_id in ids:
            row = self._row(sobject, record_id, deleted=False)
            self._store(sobject, {**row, **self._stamps(sobject, "SystemModstamp"), "IsDeleted": True})
            self._foldable.pop(record_id, None)
            if purge or not sobject.has("IsDeleted"):
                del sobject.rows[record_id]
        self._add(sobject, "DELETE", ids)

    def undelete(self, ids):
        for record_id in as_list(ids):
            sobject = self._org.object_of(record_id)
            row = self._row(sobject, record_id, deleted=True)
            self._store(sobject, {**row, **self._stamps(sobject, "SystemModstamp"), "IsDeleted": False})
            self._foldable[record_id] = self._add_whole(sobject, "UNDELETE", record_id)

    def announce(self, object_name, change_type, ids):
        """Adds an event of any type with no values, and changes no row."""
        return self._add(self._org.objects[object_name], change_type, as_list(ids))

    def wildcard(self, object_name):
        return self.announce(object_name, "UPDATE", self._org.objects[object_name].prefix + "*")

    def skip_sequence(self, count=1):
        self._sequence_number += count

    def _row(self, sobject, record_id, deleted):
        row = sobject.rows[record_id]
        if bool(row.get("IsDeleted")) != deleted:
            raise ValueError(f"{record_id} is {'not ' if deleted else ''}in the recycle bin")
        return row

    def _stamps(self, sobject, *names):
        return {name: self._at for name in names if self._stamp and sobject.has(name)}

    def _signed(self, sobject, *names):
        return {name: self._user for name in names if sobject.has(name)}

    def _store(self, sobject, row):
        if _has_joined_name(sobject, row):
            row["Name"] = " ".join(filter(None, (row.get("FirstName"), row.get("LastName")))) or None
        if sobject.name == "Account" and sobject.has("IsPersonAccount"):
            row["IsPersonAccount"] = _has_joined_name(sobject, row)
        _, before, _ = self._touched.get(row["Id"], (sobject, sobject.rows.get(row["Id"]), None))
        self._touched[row["Id"]] = sobject, before, row
        sobject.rows[row["Id"]] = row

    def _record_states(self, committed_at):
        announced_ids = frozenset(record_id for event in self.events for record_id in event.record_ids)
        commit = Commit(self.key, committed_at, self._user, announced_ids)
        for sobject, before, after in self._touched.values():
            self._org.record_states.record(before, after, commit)
            if sobject.tracked and self._stamp:
                write_field_history(self._org, sobject, before, after, self._at, self._user)

    def _sendable(self, sobject, record_id):
        """Every value of a row that an event may carry. A joined name is never among them."""
        row = sobject.rows[record_id]
        values = {field.name: self._org.value(field, row) for field in sobject.visible_fields
                  if field.is_sent_in_events and field.type not in COMPOUND_TYPES}
        if _has_joined_name(sobject, row):
            values.pop("Name", None)
        return values

    def _add(self, sobject, change_type, ids, **body):
        self._sequence_number += 1
        event = Event(sobject.name, change_type, ids, self._org.event_schema(sobject.name, change_type),
                      sequence_number=self._sequence_number, **body)
        self._pending.append(event)
        return event

    def _filled(self, sobject, record_id, change_type):
        left_out = AUDIT_FIELDS if (sobject.name, change_type) == ("PricebookEntry", "CREATE") else ()
        return {name: value for name, value in self._sendable(sobject, record_id).items()
                if value is not None and name not in left_out}

    def _add_whole(self, sobject, change_type, record_id):
        return self._add(sobject, change_type, [record_id], values=self._filled(sobject, record_id, change_type))

    def _add_update(self, sobject, ids, changed, old_row):
        sendable = self._sendable(sobject, ids[0])
        earlier = self._foldable.get(ids[0]) if self._fold and len(ids) == 1 else None
        if earlier and earlier.change_type != "UPDATE":
            earlier.schema = self._org.event_schema(sobject.name)
            earlier.values = self._filled(sobject, ids[0], earlier.change_type)
            return
        changed = frozenset(changed.union(earlier.changed if earlier else ()) & sendable.keys())
        values = {name: sendable[name] for name in changed | self._geolocation_siblings(sobject, changed, ids)
                  if name in sendable}
        if earlier:
            earlier.schema = self._org.event_schema(sobject.name)
            earlier.values, earlier.changed, earlier.diffs = values, changed, {}
            return
        event = self._add(sobject, "UPDATE", ids, values=values, changed=changed)
        if len(ids) == 1:
            event.diffs = self._diffs(sobject, old_row, values)
            self._foldable[ids[0]] = event
        else:
            for record_id in ids:
                self._foldable.pop(record_id, None)

    def _geolocation_siblings(self, sobject, changed, ids):
        """A geolocation on a custom object sends all its parts, changed or not."""
        if len(ids) > 1 or not sobject.name.endswith("__c"):
            return set()
        parents = {sobject.field(name).compound for name in changed} - {None}
        return {part.name for parent in parents if sobject.field(parent).type == "location"
                for part in sobject.parts(parent)}

    def _diffs(self, sobject, old_row, values):
        diffs = {name: text_diff(old_row.get(name), value, self._org.gnu_diff_numbering)
                 for name, value in values.items() if sobject.field(name).is_long_text}
        return {name: diff for name, diff in diffs.items() if diff}

    def _publish(self, committed_at):
        if self._overflow_after is not None:
            overflowed = dict.fromkeys(event.entity for event in self._pending[self._overflow_after:])
            del self._pending[self._overflow_after:]
            for object_name in overflowed:
                self.announce(object_name, "GAP_OVERFLOW", OVERFLOW_ID)
        commit_number = self._commit_number or self._org.next_commit_number()
        commit_timestamp = epoch_ms(committed_at)
        for event in self._pending:
            if self._gap and event.change_type in ("CREATE", "UPDATE", "DELETE", "UNDELETE"):
                event.change_type = "GAP_" + event.change_type
                event.values, event.changed, event.diffs = {}, frozenset(), {}
            event.transaction_key = self.key
            event.commit_timestamp = commit_timestamp
            event.commit_number = commit_number
            event.commit_user = self._user
            event.corrupt = event.corrupt or self._corrupt
            if self._org.bus.publish(event):
                self.events.append(event)
