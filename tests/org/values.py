"""Field values: the form the org holds (str, bool, Decimal, date, time, datetime), and each API's spelling."""

import json
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal

EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
INTEGER_TYPES = {"int", "long"}
NUMBER_TYPES = INTEGER_TYPES | {"double", "currency", "percent"}
ANY_TYPES = {int: "double", float: "double", datetime: "datetime", time: "time"}


class Raw(str):
    """Text that is JSON already."""


def dumps(value):
    """Like json.dumps, but keeps Raw text, and with it the spelling of numbers."""
    if isinstance(value, Raw):
        return value
    if isinstance(value, dict):
        return "{" + ",".join(f'"{key}":{dumps(item)}' for key, item in value.items()) + "}"
    if isinstance(value, (list, tuple)):
        return "[" + ",".join(map(dumps, value)) + "]"
    return "null" if value is None else json.dumps(value, ensure_ascii=False)


def coerce(field_type, value):
    """What Salesforce stores when given `value`: text is trimmed, empty text is null, datetimes lose fractions."""
    if field_type == "boolean":
        return bool(value)
    if value is None:
        return None
    if field_type == "anyType":
        field_type = ANY_TYPES.get(type(value), field_type)
    if field_type in NUMBER_TYPES:
        return Decimal(str(value))
    if field_type == "datetime":
        moment = datetime.fromisoformat(value) if isinstance(value, str) else value
        return moment.replace(microsecond=0, tzinfo=moment.tzinfo or timezone.utc).astimezone(timezone.utc)
    if field_type == "date":
        return date.fromisoformat(value) if isinstance(value, str) else value
    if field_type == "time":
        clock_time = time.fromisoformat(value) if isinstance(value, str) else value
        return clock_time.replace(microsecond=clock_time.microsecond // 1000 * 1000, tzinfo=None)
    if isinstance(value, str):
        return value.strip(" \t\r\n") or None
    if field_type in ("anyType", "json", "complexvalue", "base64"):
        return value
    raise TypeError(f"a {field_type} field takes text, not {value!r}")


def epoch_ms(moment):
    return (moment - EPOCH) // timedelta(milliseconds=1)


def java_number(number):
    """Spells a number as Java prints a double: 3.0, and 1.25E7 from ten million up or below a thousandth."""
    if not number or -3 <= number.adjusted() < 7:
        whole, _, fraction = format(number, "f").partition(".")
        return f"{whole}.{fraction.rstrip('0') or '0'}"
    digits = "".join(map(str, number.as_tuple().digits)).rstrip("0")
    return f"{'-' if number < 0 else ''}{digits[0]}.{digits[1:] or '0'}E{number.adjusted()}"


def as_text(field_type, value, zone="Z"):
    """A value that is not null, as Bulk CSV spells it."""
    if isinstance(value, str):
        return value
    if isinstance(value, Decimal):
        is_integer = field_type in INTEGER_TYPES and value == int(value)
        return str(int(value)) if is_integer else java_number(value)
    if isinstance(value, datetime):
        return value.isoformat()[:19] + ".000" + zone
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, time):
        return value.isoformat("milliseconds") + "Z"
    return dumps(value)


def as_json(field_type, value, zone="+0000"):
    """A value for dumps(), as REST spells it."""
    if isinstance(value, Decimal):
        return Raw(as_text(field_type, value))
    if isinstance(value, (date, time)):
        return as_text(field_type, value, zone)
    return value


def as_event_json(field_type, value):
    """A value for dumps(), as CometD spells it. Its numbers have been through Avro."""
    if isinstance(value, Decimal):
        value = Decimal(repr(as_avro(field_type, value)))
    return as_json(field_type, value, zone="Z")


def as_avro(field_type, value):
    if value is None or field_type == "boolean":
        return value
    if field_type in NUMBER_TYPES:
        return int(value) if field_type in INTEGER_TYPES else float(value)
    if field_type == "datetime":
        return epoch_ms(value)
    if field_type == "date":
        return epoch_ms(datetime.combine(value, time(), timezone.utc))
    if field_type == "time":
        return epoch_ms(datetime.combine(EPOCH, value, timezone.utc))
    return as_text(field_type, value)
