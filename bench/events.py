"""Changes as Pub/Sub events. Apache's Avro library encodes one a millisecond, so the bytes are put together here."""

import struct
import uuid
from typing import Any

from org.event import CHANGE_ORIGIN  # type: ignore[import]
from org.event_schema import CHANGE_TYPES  # type: ignore[import]
from org.values import as_avro, coerce  # type: ignore[import]

from .changes import CHANGE_TIME, Edit, changes, edits
from .dataset import Dataset

EMPTY = b"\0"  # an array's end, or a union's null


def _varint(number: int) -> bytes:
    encoded = bytearray()
    while number > 0x7F:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes(encoded) + bytes([number])


def _long(number: int) -> bytes:
    return _varint(number << 1 ^ number >> 63)


def _string(text: str) -> bytes:
    return _long(len(text.encode())) + text.encode()


def _one_string_array(text: str) -> bytes:
    return _long(1) + _string(text) + EMPTY


def _union(kind: str, text: str | None) -> bytes:
    if text is None:
        return EMPTY
    value = as_avro(kind, coerce(kind, text == "true" if kind == "boolean" else text))
    if isinstance(value, bool):
        return _long(1) + bytes([value])
    if isinstance(value, float):
        return _long(1) + struct.pack("<d", value)
    return _long(1) + (_long(value) if isinstance(value, int) else _string(value))


def _tail(org: Any, schema: Any, edit: Edit) -> bytes:
    """From the header's commitUser on."""
    return (_string(org.user_id) + EMPTY + EMPTY + _one_string_array(schema.bitmaps(edit)[0])
            + b"".join(_union(slot.field.type, edit.get(slot.field.name)) for slot in schema.slots))


def _protobuf(field: int, content: bytes) -> bytes:
    return bytes([field << 3 | 2]) + _varint(len(content)) + content


def _uuid(number: int) -> str:
    return str(uuid.UUID(int=number * 0x9E3779B97F4A7C15F39CC0605CEDC835 % 2**128))


def encode(org: Any, dataset: Dataset, count: int, transaction_size: int) -> list[bytes]:
    """Gives one event more than `count`: the last again, in a transaction of its own, which ends the one before."""
    schema = org.event_schema(dataset.object)
    tails = [_tail(org, schema, edit) for edit in edits()]
    entity, schema_id = _string(dataset.object), _protobuf(2, schema.id.encode())
    kind = _long(CHANGE_TYPES.index("UPDATE")) + _string(CHANGE_ORIGIN)
    committed_at = int(CHANGE_TIME.timestamp() * 1000)
    all_changes = list(changes(dataset, count))
    events = []
    for n, (record_id, edit) in enumerate(all_changes + all_changes[-1:]):
        name = _uuid(n + 1)
        if n % transaction_size == 0 or n == count:
            first, key, commit = n, _string(name), _long(committed_at + n // 100) + _long(committed_at * 10**6 + n)
        payload = entity + _one_string_array(record_id) + kind + key + _long(n - first + 1) + commit + tails[edit]
        event = _protobuf(1, name.encode()) + schema_id + _protobuf(3, payload)
        events.append(_protobuf(1, _protobuf(1, event) + _protobuf(2, org.bus.replay_id(n + 1))))
    return events
