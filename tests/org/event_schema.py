"""One version of an object's Avro schema, and where each flat field lies in it."""

import base64
import functools
import hashlib
import io
import json
import zlib
from typing import NamedTuple, Optional

import avro.io
import avro.schema

from .model import Field

NAMESPACE = "com.sforce.eventbus"
CHANGE_TYPES = ("CREATE", "UPDATE", "DELETE", "UNDELETE", "GAP_CREATE", "GAP_UPDATE", "GAP_DELETE", "GAP_UNDELETE",
                "GAP_OVERFLOW", "SNAPSHOT")
NAME_PARTS = ("Salutation", "FirstName", "LastName")
RECORD_PARTS = {
    "Address": ("Street", "City", "State", "PostalCode", "Country", "StateCode", "CountryCode", "Latitude",
                "Longitude", "GeocodeAccuracy"),
    "Location": ("Latitude", "Longitude"), "PersonName": NAME_PARTS, "Switchable_PersonName": NAME_PARTS}
RECORD_NAMES = {"address": "Address", "location": "Location", "personname": "PersonName",
                "switchablepersonname": "Switchable_PersonName"}
AVRO_AND_DOC_TYPES = {
    "boolean": ("boolean", "Boolean"), "int": ("int", "Integer"), "long": ("long", "Long"),
    "double": ("double", "Double"), "currency": ("double", "Currency"), "percent": ("double", "Percent"),
    "date": ("long", "DateOnly"), "datetime": ("long", "DateTime"), "time": ("long", "TimeOnly"),
    "picklist": ("string", "DynamicEnum"), "multipicklist": ("string", "MultiEnum"),
    "reference": ("string", "EntityId"), "email": ("string", "Email"), "phone": ("string", "Phone"),
    "url": ("string", "Url"), "encryptedstring": ("string", "EncryptedText")}
PRIMITIVES = {"null", "boolean", "int", "long", "double", "string"}


class Slot(NamedTuple):
    """A top-level field of the schema. A compound has a record name and, by part name, the fields that exist."""
    field: Field
    record: Optional[str]
    parts: dict


def _header(change_types):
    strings = {"type": "array", "items": "string"}
    types = {
        "entityName": "string", "recordIds": strings,
        "changeType": {"type": "enum", "name": "ChangeType", "symbols": list(change_types)},
        "changeOrigin": "string", "transactionKey": "string", "sequenceNumber": "int", "commitTimestamp": "long",
        "commitNumber": "long", "commitUser": "string", "nulledFields": strings, "diffFields": strings,
        "changedFields": strings}
    fields = [{"name": name, "type": avro_type} for name, avro_type in types.items()]
    return {"name": "ChangeEventHeader", "type": {"type": "record", "name": "ChangeEventHeader", "fields": fields},
            "doc": "Data:ComplexValueType"}


def _record(name):
    return {"type": "record", "name": name, "fields": [
        {"name": part, "type": ["null", "double" if part in RECORD_PARTS["Location"] else "string"], "default": None}
        for part in RECORD_PARTS[name]]}


def custom_field_id(field):
    return f"00NAb{zlib.crc32(field.name.encode(), field.generation):010}"


def _doc(field, doc_type):
    if field.is_long_text:
        doc_type = "HtmlStringPlusClob" if field.extra == "richtextarea" else "StringPlusClob"
    role = ("Formula" if field.formula else "ForeignKey" if field.type == "reference"
            else "CreatedDate" if field.name == "CreatedDate" else "Data")
    field_id = ":" + custom_field_id(field) if field.name.endswith("__c") else ""
    return f"{role}:{doc_type}{field_id}"


def _schema_field(slot, defined_records):
    if slot.record:
        branches = ["string"] if slot.record == "Switchable_PersonName" else []
        branches.append(slot.record if slot.record in defined_records else _record(slot.record))
        defined_records.add(slot.record)
        doc_type = slot.record
    else:
        avro_type, doc_type = AVRO_AND_DOC_TYPES.get(slot.field.type, ("string", "Text"))
        branches = [avro_type]
    return {"name": slot.field.name, "type": ["null"] + branches, "doc": _doc(slot.field, doc_type), "default": None}


def _canonical(node):
    if isinstance(node, str):
        return node if node in PRIMITIVES else f"{NAMESPACE}.{node}"
    if isinstance(node, list):
        return [_canonical(branch) for branch in node]
    if node["type"] == "array":
        return {"type": "array", "items": _canonical(node["items"])}
    named = {"name": _canonical(node["name"]), "type": node["type"]}
    if node["type"] == "enum":
        return {**named, "symbols": node["symbols"]}
    return {**named, "fields": [{"name": field["name"], "type": _canonical(field["type"])} for field in node["fields"]]}


def fingerprint(definition):
    """The schema id: the MD5 of the Parsing Canonical Form, in URL-safe base64 without padding."""
    canonical_form = json.dumps(_canonical(definition), separators=(",", ":"))
    return base64.urlsafe_b64encode(hashlib.md5(canonical_form.encode()).digest()).decode().rstrip("=")


class EventSchema:
    def __init__(self, sobject, change_types=CHANGE_TYPES):
        self.slots = [
            Slot(field, RECORD_NAMES.get(field.extra if field.is_person_name else field.type),
                 {part.part: part for part in sobject.parts(field.name)})
            for field in sobject.fields if field.is_sent_in_events and not field.part]
        defined_records = set()
        self.definition = {
            "type": "record", "name": sobject.event_name, "namespace": NAMESPACE,
            "fields": [_header(change_types)] + [_schema_field(slot, defined_records) for slot in self.slots]}
        self.json = json.dumps(self.definition)
        self.id = fingerprint(self.definition)

    @functools.cached_property
    def parsed(self):
        return avro.schema.parse(self.json)

    def encode(self, datum):
        payload = io.BytesIO()
        avro.io.DatumWriter(self.parsed).write(datum, avro.io.BinaryEncoder(payload))
        return payload.getvalue()

    def decode(self, payload):
        return avro.io.DatumReader(self.parsed).read(avro.io.BinaryDecoder(io.BytesIO(payload)))

    def locate(self, names):
        """Yields (index, slot, part) for each flat field in `names`. The part is None for a top-level field."""
        for index, slot in enumerate(self.slots, start=1):
            if slot.field.name in names:
                yield index, slot, None
            for part, field in slot.parts.items():
                if field.name in names:
                    yield index, slot, part

    def paths(self, names):
        return [f"{slot.field.name}.{part}" if part else slot.field.name for _, slot, part in self.locate(names)]

    def bitmaps(self, names):
        bits = {"": 0}
        for index, slot, part in self.locate(names):
            prefix, bit = (f"{index}-", RECORD_PARTS[slot.record].index(part)) if part else ("", index)
            bits[prefix] = bits.get(prefix, 0) | 1 << bit
        return [f"{prefix}0x{value:0{(value.bit_length() + 7) // 8 * 2}X}" for prefix, value in bits.items() if value]
