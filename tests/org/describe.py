"""The JSON of the object list and of an object's describe."""

from .model import COMPOUND_TYPES
from .values import INTEGER_TYPES, NUMBER_TYPES

SOAP_TYPES = {
    "id": "tns:ID", "reference": "tns:ID", "boolean": "xsd:boolean", "int": "xsd:int", "long": "xsd:long",
    "double": "xsd:double", "currency": "xsd:double", "percent": "xsd:double", "date": "xsd:date",
    "datetime": "xsd:dateTime", "time": "xsd:time", "address": "urn:address", "location": "urn:location",
    "base64": "xsd:base64Binary", "anyType": "xsd:anyType", "json": "tns:json", "complexvalue": "urn:ComplexValue"}


def _label(name):
    return name.removesuffix("__c").removesuffix("__s").replace("__", " ").replace("_", " ")


def _length(field):
    if field.type in ("id", "reference"):
        return 18
    if field.type in SOAP_TYPES:
        return 0
    return field.length or (32000 if field.is_long_text else 1300 if field.formula else 255)


def _is_comparable(field):
    return not (field.is_long_text or field.encrypted or field.type in ("base64", "address", "location", "anyType"))


def is_filterable(field):
    return field.filterable and _is_comparable(field)


def is_sortable(field):
    return field.sortable and _is_comparable(field)


def _is_writable(field):
    is_joined = field.type in COMPOUND_TYPES or (field.is_person_name and field.extra == "personname")
    return field.in_events and not (field.formula or field.read_only or is_joined)


def _picklist_entry(entry):
    value, label, *active = (entry, entry) if isinstance(entry, str) else entry
    return {"active": all(active), "defaultValue": False, "label": label, "validFor": None, "value": value}


def _describe_field(field):
    is_fraction = field.type in NUMBER_TYPES - INTEGER_TYPES
    is_writable = _is_writable(field)
    return {
        "autoNumber": False, "byteLength": _length(field) * (1 if field.type in SOAP_TYPES else 3),
        "calculated": bool(field.formula), "calculatedFormula": field.formula_text if field.formula else None,
        "cascadeDelete": field.on_delete == "master_detail",
        "caseSensitive": False, "compoundFieldName": field.compound, "createable": is_writable,
        "custom": field.name.endswith(("__c", "__s", "__pc")), "defaultValue": None, "deprecatedAndHidden": False,
        "digits": 8 if field.type in INTEGER_TYPES else 0, "encrypted": field.encrypted, "externalId": False,
        "extraTypeInfo": field.extra or ("plaintextarea" if field.type == "textarea" else None),
        "filterable": is_filterable(field), "htmlFormatted": field.extra == "richtextarea",
        "idLookup": field.type == "id", "inlineHelpText": field.help, "label": field.label or _label(field.name),
        "length": _length(field), "name": field.name, "nameField": field.name == "Name",
        "nillable": field.nillable and field.type not in ("id", "boolean"),
        "picklistValues": [_picklist_entry(entry) for entry in field.picklist],
        "polymorphicForeignKey": len(field.reference_to) > 1, "precision": field.precision if is_fraction else 0,
        "referenceTo": list(field.reference_to), "relationshipName": field.relationship_name,
        "scale": field.scale if is_fraction else 0,
        "soapType": SOAP_TYPES.get(field.type, "xsd:string"), "sortable": is_sortable(field), "type": field.type,
        "unique": False, "updateable": is_writable}


def summary(sobject):
    label = sobject.label or _label(sobject.name)
    is_writable = any(map(_is_writable, sobject.fields))
    return {
        "activateable": False, "associateEntityType": None, "associateParentEntity": None, "createable": is_writable,
        "custom": sobject.name.endswith(("__c", "__e", "__x", "__b", "__mdt")), "customSetting": False,
        "deepCloneable": False, "deletable": True, "deprecatedAndHidden": False, "feedEnabled": False,
        "hasSubtypes": False, "isInterface": False, "isSubtype": False, "keyPrefix": sobject.prefix, "label": label,
        "labelPlural": label + "s", "layoutable": is_writable, "mergeable": sobject.has("MasterRecordId"),
        "mruEnabled": sobject.has("LastViewedDate"), "name": sobject.name, "queryable": True,
        "replicateable": sobject.has_ids and sobject.is_queryable,
        "retrieveable": sobject.has_ids and sobject.is_queryable, "searchable": is_writable,
        "triggerable": is_writable, "undeletable": sobject.has("IsDeleted"), "updateable": is_writable,
        **sobject.flags}


def event_summary(sobject):
    parent = summary(sobject)
    return {**{key: False if isinstance(value, bool) else value for key, value in parent.items()},
            "associateEntityType": "ChangeEvent", "associateParentEntity": sobject.name, "keyPrefix": None,
            **dict.fromkeys(("label", "labelPlural"), parent["label"] + " Change Event"), "name": sobject.event_name,
            "triggerable": True}


def describe(sobject):
    return {**summary(sobject), "childRelationships": [], "fields": list(map(_describe_field, sobject.visible_fields))}
