"""Compares a mirror with the simulated org: every row, every field, and the form in which each value is stored."""

import json
from datetime import date, time
from decimal import Decimal

from org.model import COMPOUND_TYPES, PER_USER_FIELDS
from org.values import NUMBER_TYPES, as_text

from .waiting import TIMEOUT, wait_until

MAX_NAME_BYTES = 63
MAX_DIFFERENCES_SHOWN = 15
COLUMN_TYPES = {
    "postgres": {"boolean": "boolean", "date": "date", "time": "time without time zone",
                 "datetime": "timestamp with time zone", **dict.fromkeys(NUMBER_TYPES, "numeric")},
    "sqlite": {"boolean": "integer", **dict.fromkeys(NUMBER_TYPES, "numeric")}}


def _is_mirrored(field):
    return field.type not in COMPOUND_TYPES | {"base64"} and field.name not in PER_USER_FIELDS


def _is_kept_current(field):
    return field.name in ("Id", "IsDeleted") or (field.in_events and not field.formula)


def table_name(target, object_name):
    if len(object_name) <= MAX_NAME_BYTES:
        return object_name.lower()
    return target.value("SELECT table_name FROM _sfmirror_object WHERE object = ?", object_name)


def column_name(target, object_name, field_name):
    if len(field_name) <= MAX_NAME_BYTES:
        return field_name.lower()
    return target.value("SELECT column_name FROM _sfmirror_column WHERE object = ? AND field = ? AND state = 'live'",
                        object_name, field_name)


def _is_same_number(kind, value, stored):
    """Events carry doubles, and SQLite keeps a fraction as one, so either may have rounded the org's digits."""
    if not isinstance(stored, (int, float, Decimal)):
        return False
    if kind == "sqlite":
        return stored in (value, float(value), Decimal(repr(float(value))))
    spelled = format(Decimal(stored), "f") if isinstance(stored, int) else format(stored, "f")
    has_trailing_zero = "." in spelled and spelled.endswith("0")
    return stored in (value, Decimal(repr(float(value)))) and not has_trailing_zero


def _spells(value, text):
    """Whether the text is some spelling of a number, date or time."""
    try:
        if isinstance(value, Decimal):
            return Decimal(text) == value
        return type(value).fromisoformat(text.removesuffix("Z") if isinstance(value, time) else text) == value
    except (ArithmeticError, ValueError):
        return False


def is_stored_as(kind, field_type, value, stored):
    """Whether `stored`, read from a database of this kind, is the right form of the org's `value`."""
    if isinstance(value, str):
        return stored == (value.replace("\0", "") or None)
    if value is None or stored is None:
        return value is stored
    if field_type == "anyType" and isinstance(value, (Decimal, date, time)):
        return _spells(value, stored)
    if field_type in NUMBER_TYPES:
        return _is_same_number(kind, value, stored)
    if field_type == "boolean" or (kind == "postgres" and isinstance(value, (date, time))):
        return stored == value
    if isinstance(value, (date, time)):
        return stored == (value.isoformat("milliseconds") if isinstance(value, time) else as_text(field_type, value))
    return json.loads(stored) == value


def _snapshot(org, object_name, all_fields, ignore):
    """The fields to compare, and the values of the rows that the user can see, by id."""
    with org.lock:
        sobject = org.objects[object_name]
        fields = [field for field in sobject.visible_fields
                  if _is_mirrored(field) and (all_fields or _is_kept_current(field))
                  and not {field.name, field.compound, f"{object_name}.{field.name}"} & set(ignore)]
        return fields, {record_id: [org.value(field, sobject.rows[record_id]) for field in fields]
                        for record_id in org.ids(object_name) if record_id not in sobject.unshared}


def differences(target, org, object_name, all_fields=False, ignore=(), soft_deletes=False):
    """Yields a line for each way in which the object's table differs from the org."""
    fields, expected = _snapshot(org, object_name, all_fields, ignore)
    table = table_name(target, object_name)
    declared = target.columns(table) if table else {}
    if not declared:
        yield f"{object_name}: no table"
        return
    columns = [column_name(target, object_name, field.name) for field in fields]
    for field, column in zip(fields, columns):
        wanted = COLUMN_TYPES[target.kind].get(field.type, "text")
        if declared.get(column, "").lower() != wanted:
            yield f"{table}.{column or field.name}: the column is {declared.get(column, 'missing')}, not {wanted}"
            return
    stored = {key: row for key, row in target.rows(table).items() if not (soft_deletes and row["isdeleted"])}
    for record_id in sorted(stored.keys() - expected.keys()):
        yield f"{table} {record_id}: not in the org"
    for record_id, values in expected.items():
        row = stored.get(record_id)
        if row is None:
            yield f"{table} {record_id}: not in the mirror"
            continue
        for field, column, value in zip(fields, columns, values):
            if not is_stored_as(target.kind, field.type, value, row[column]):
                yield f"{table} {record_id} {column}: the org has {value!r:.200}, the mirror {row[column]!r:.200}"


def assert_mirror_equals_org(target, org, objects=None, **options):
    """`objects` is a list or a comma-separated text. By default: those on the standard channel that have rows or a
    table. The options are those of differences()."""
    __tracebackhide__ = True
    if objects is None:
        tables = target.tables()
        objects = [name for name in org.bus.channels["/data/ChangeEvents"] if org.ids(name) or name.lower() in tables]
    elif isinstance(objects, str):
        objects = objects.split(",")
    found = [line for name in objects for line in differences(target, org, name, **options)]
    assert not found, f"{len(found)} differences:\n" + "\n".join(found[:MAX_DIFFERENCES_SHOWN])


def wait_for_mirror(target, org, objects=None, process=None, timeout=TIMEOUT, **options):
    """Waits until assert_mirror_equals_org passes."""
    __tracebackhide__ = True

    def mirror_equals_org():
        assert_mirror_equals_org(target, org, objects, **options)
        return True
    wait_until(mirror_equals_org, timeout, process)
