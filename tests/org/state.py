"""What an org holds, and what its users and admins can do to it. No network."""

import dataclasses
import itertools
import threading
import time
from datetime import datetime, timezone

from . import catalog, companions
from .bus import Bus
from .cascades import CascadingTransaction
from .describe import describe
from .event_schema import CHANGE_TYPES, EventSchema
from .ids import BASE62, OVERFLOW_ID, make_id, scattered_id
from .model import COMPOUND_TYPES, flatten
from .past import Past
from .values import coerce


@dataclasses.dataclass
class Permissions:
    """Those of the integration user."""
    api_enabled: bool = True
    view_all_data: bool = True
    view_all_users: bool = True
    query_all_files: bool = True
    view_setup: bool = True
    customize_application: bool = True
    manage_encryption_keys: bool = True
    view_all_records: set = dataclasses.field(default_factory=set)


class OrgState:
    def __init__(self, objects=None):
        self.lock = threading.RLock()
        self.id = make_id("00D", 1_000_001)
        self.user_id = make_id("005", 1_000_001, series="u")
        self.username = "mirror@simulated.example"
        self.is_sandbox = False
        self.instance_name = "SIM1"
        self.clock_offset = 0
        self.time_zone = timezone.utc
        self.permissions = Permissions()
        self.tenant_secrets = None
        self.gnu_diff_numbering = True
        self.cascades = False
        self.taken_along = {}  # by deleted id: (child, the field cleared or None if deleted), for an undelete
        self.data_version = 0
        self.objects = {}
        self.schemas = {}
        self.bus = Bus(self)
        self.record_states = Past(self)
        self._numbers = itertools.count(1)
        self._object_numbers = itertools.count()
        self._commit_number = 0
        self._stale_describes = {}
        for sobject in catalog.standard_objects() if objects is None else objects:
            self.add_object(sobject)

    def time(self):
        return time.time() + self.clock_offset

    def now(self):
        return datetime.fromtimestamp(int(self.time()), timezone.utc)

    def advance_clock(self, seconds):
        self.clock_offset += seconds

    def next_commit_number(self):
        self._commit_number = max(self._commit_number + 1, int(self.time() * 1e9))
        return self._commit_number

    def may_view_all(self, object_name):
        if object_name == "User":
            return self.permissions.view_all_users
        sobject = self.objects[object_name]
        is_granted = sobject.seen_whole_with == "view_all_records" and object_name in self.permissions.view_all_records
        return self.may_read(sobject) and (self.permissions.view_all_data or is_granted)

    def may_read(self, sobject):
        return sobject.readable and (self.permissions.view_setup or not sobject.needs_view_setup)

    def unseen_ids(self, sobject):
        """The rows that the user's queries leave out."""
        if not sobject.private:
            return sobject.unshared
        sees_all = self.may_view_all(sobject.name) and (
            self.permissions.query_all_files or sobject.seen_whole_with != "query_all_files")
        return sobject.unshared if sees_all else sobject.unshared | sobject.private

    # Rows

    def transaction(self, **options):
        return CascadingTransaction(self, **options)

    def create(self, object_name, /, **values):
        with self.transaction() as transaction:
            return transaction.create(object_name, **values)

    def update(self, ids, /, **values):
        with self.transaction() as transaction:
            transaction.update(ids, **values)

    def drift(self, ids, /, **values):
        """Changes values as the passing of time or an edit to another record does: no event, and no new stamp."""
        with self.transaction(silent=True, stamp=False) as transaction:
            transaction.update(ids, **values)

    def delete(self, ids, purge=False):
        with self.transaction() as transaction:
            transaction.delete(ids, purge)

    def undelete(self, ids):
        with self.transaction() as transaction:
            transaction.undelete(ids)

    def merge(self, winner, losers, announce_children=True, **values):
        with self.transaction() as transaction:
            transaction.merge(winner, losers, announce_children, **values)

    def archive(self, ids):
        with self.transaction() as transaction:
            transaction.archive(ids)

    def empty_recycle_bin(self):
        with self.transaction(silent=True):
            for sobject in self.objects.values():
                sobject.rows = {key: row for key, row in sobject.rows.items() if not row.get("IsDeleted")}

    def fill(self, object_name, count, values=None, at=None):
        """Adds rows quickly, with no events, stamped `at` (a day ago). `values(n)` gives the nth row's values."""
        with self.transaction(silent=True):
            sobject = self.objects[object_name]
            blank = self.blank_row(sobject, coerce("datetime", at or datetime.fromtimestamp(
                self.time() - 86400, timezone.utc)))
            types = {field.name: field.type for field in sobject.fields}
            values = values or _default_values(sobject)
            ids = [make_id(sobject.prefix, next(self._numbers), series="f") for _ in range(count)]
            for n, record_id in enumerate(ids):
                row = {name: coerce(types[name], value) for name, value in values(n).items()}
                if row.get("LastName"):
                    row["Name"] = " ".join(filter(None, (row.get("FirstName"), row["LastName"])))
                sobject.rows[record_id] = {**blank, "Id": record_id, **row}
            return ids

    def new_id(self, sobject):
        return scattered_id(sobject.prefix, next(self._numbers))

    def blank_row(self, sobject, at):
        audit = {"CreatedDate": at, "LastModifiedDate": at, "SystemModstamp": at, "CreatedById": self.user_id,
                 "LastModifiedById": self.user_id, "OwnerId": self.user_id, "LoginTime": at, "EventDate": at}
        return {**{field.name: False for field in sobject.fields if field.type == "boolean"},
                **({} if sobject.has_ids else {"ShownId": OVERFLOW_ID}),
                **{name: value for name, value in audit.items() if sobject.has(name)}}

    def object_of(self, record_id):
        """Companions, such as field histories, share a prefix."""
        candidates = [sobject for sobject in list(self.objects.values()) if sobject.prefix == record_id[:3]]
        if not candidates:
            raise KeyError(record_id[:3])
        return next((sobject for sobject in candidates if record_id in sobject.rows), candidates[-1])

    def value(self, field, row):
        if field.type == "id":
            return row.get("ShownId") or row["Id"]
        if field.formula:
            return coerce(field.type, field.formula(self, row))
        return row.get(field.name, False if field.type == "boolean" else None)

    def get(self, record_id):
        """Every flat field of a row, which may be in the recycle bin."""
        with self.lock:
            sobject = self.object_of(record_id)
            row = sobject.rows[record_id]
            return {field.name: self.value(field, row) for field in sobject.fields if field.type not in COMPOUND_TYPES}

    def ids(self, object_name):
        """The ids of the rows that are not deleted."""
        with self.lock:
            return [key for key, row in self.objects[object_name].rows.items() if not row.get("IsDeleted")]

    def past(self, record_id):
        """Every state that a record has had, oldest first, even after it is purged."""
        with self.lock:
            return self.record_states.states(record_id)

    # Schema

    def track_history(self, object_name, *field_names):
        """Turns field history on for these fields. Returns the history object, which is added if it is missing."""
        with self.lock:
            sobject = self.objects[object_name]
            sobject.tracked |= {sobject.field(name).name for name in field_names}
            history = companions.history(sobject)
            return self.objects.get(history.name) or self.add_object(history)

    def add_object(self, sobject, select=True):
        with self.lock:
            high, low = divmod(next(self._object_numbers), len(BASE62))
            sobject.prefix = sobject.prefix or "a" + BASE62[1 + high] + BASE62[low]
            self.objects[sobject.name] = sobject
            if sobject.cdc and select:
                self.bus.select(sobject.name)
            return sobject

    def remove_object(self, name):
        with self.lock:
            for channel in list(self.bus.channels):
                self.bus.deselect(name, channel=channel)
            del self.objects[name]

    def find_object(self, name):
        """The object as the API user finds it: by any case of its name, and only if readable."""
        return next((sobject for sobject in self.objects.values()
                     if sobject.name.lower() == name.lower() and self.may_read(sobject)), None)

    def event_schema(self, object_name, change_type="UPDATE"):
        """The object's present schema; for a change type that nobody knows, a variant that has its symbol."""
        with self.lock:
            sobject = self.objects[object_name]
            if change_type in CHANGE_TYPES:
                schema = sobject.event_schema = sobject.event_schema or EventSchema(sobject)
            else:
                schema = EventSchema(sobject, CHANGE_TYPES + (change_type,))
            self.schemas[schema.id] = schema
            return schema

    def add_field(self, object_name, field, values=None):
        """Inserts a field or a compound in the middle. `values` maps ids to values that no event announces."""
        with self.transaction(silent=True):
            sobject = self.objects[object_name]
            fields = flatten([field])
            self._insert_fields(sobject, fields)
            for added in fields:
                self._rewrite(sobject, added, lambda row: (values or {}).get(row["Id"]))

    def retype_field(self, object_name, name, new_type, convert=None):
        """Keeps `convert(value)` silently or, without it, wipes the field and sends a wildcard event."""
        with self.transaction(silent=convert is not None) as transaction:
            sobject = self.objects[object_name]
            old = sobject.field(name)
            new = dataclasses.replace(old, type=new_type, length=None, extra=None)
            sobject.set_fields([new if field is old else field for field in sobject.fields])
            self._rewrite(sobject, new, lambda row: (
                convert(row[new.name]) if convert and row.get(new.name) is not None else None))
            transaction.wildcard(object_name)

    def alter_field(self, object_name, name, /, **traits):
        """Changes what describe says of a field, such as filterable=False, and keeps its values."""
        with self.transaction(silent=True):
            sobject = self.objects[object_name]
            old = sobject.field(name)
            sobject.set_fields([dataclasses.replace(old, **traits) if field is old else field
                                for field in sobject.fields])

    def remake_field(self, object_name, name, values=None):
        """Deletes a field and makes another like it, empty but for `values` by id. No event announces it."""
        with self.transaction(silent=True):
            sobject = self.objects[object_name]
            for field in sobject.with_parts(name):
                self._rewrite(sobject, field, lambda row: (values or {}).get(row["Id"]))
            self.alter_field(object_name, name, generation=sobject.field(name).generation + 1)

    def remove_field(self, object_name, name):
        with self.transaction(silent=True):
            sobject = self.objects[object_name]
            removed = sobject.removed[name] = sobject.with_parts(name)
            sobject.set_fields([field for field in sobject.fields if field not in removed])

    def hide_field(self, object_name, name):
        """Field-level security: the field leaves describes, queries and events, but stays in the event schema."""
        with self.transaction(silent=True):
            sobject = self.objects[object_name]
            sobject.hidden |= {field.name for field in sobject.with_parts(name)}

    def restore_field(self, object_name, name):
        """Brings back a removed or hidden field, with its values."""
        with self.transaction(silent=True):
            sobject = self.objects[object_name]
            self._insert_fields(sobject, sobject.removed.pop(name, []))
            sobject.hidden -= {field.name for field in sobject.with_parts(name)}

    def lag_describe(self, object_name, times=1):
        """Serves the object's present describe `times` more times, whatever changes meanwhile."""
        with self.lock:
            self._stale_describes[object_name] = [describe(self.objects[object_name])] * times

    def describe(self, object_name):
        with self.lock:
            stale = self._stale_describes.get(object_name)
            return stale.pop() if stale else describe(self.objects[object_name])

    def _insert_fields(self, sobject, fields):
        middle = len(sobject.fields) // 2
        sobject.set_fields([*sobject.fields[:middle], *fields, *sobject.fields[middle:]])

    def _rewrite(self, sobject, field, value_of):
        for record_id, row in sobject.rows.items():
            sobject.rows[record_id] = {**row, field.name: coerce(field.type, value_of(row))}


def _default_values(sobject):
    name = next((name for name in ("Name", "Subject", "MasterLabel") if sobject.has(name)), None)
    if name == "Name" and sobject.field(name).extra == "personname":
        name = "LastName"
    return lambda n: {name: f"{sobject.name} {n}"} if name else {}
