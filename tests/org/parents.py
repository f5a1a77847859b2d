"""A field of a parent record, as SOQL names it: Account.Owner.Name."""

import dataclasses

from .model import Field
from .web import ApiError

MAX_LEVELS = 5


def _not_understood(name):
    return ApiError(400, "INVALID_FIELD", (
        f"\nERROR at Row:1:Column:1\nDidn't understand relationship '{name}' in field path. If you are attempting to "
        "use a custom relationship, be sure to append the '__r' after the custom relationship name."))


def _in_parent(org, link, parent, rest):
    if rest.lower() == "type" and len(link.reference_to) > 1:
        return Field("Type", formula=lambda org, row: parent.name)
    return parent.visible_field(rest) or parent_field(org, parent, rest)


def parent_field(org, sobject, path):
    """A field that reads the parent's value from the child's row, or None. With no parent it is null, or false."""
    name, _, rest = path.partition(".")
    if not rest:
        return None
    link = next((field for field in sobject.visible_fields
                 if (field.relationship_name or "").lower() == name.lower()), None)
    parents = list(filter(None, map(org.find_object, link.reference_to))) if link else []
    if not parents or path.count(".") > MAX_LEVELS:
        raise _not_understood(name)
    found = [(parent, field) for parent in parents if (field := _in_parent(org, link, parent, rest))]
    if not found:
        return None

    def read(org, row):
        key = row.get(link.name)
        return next((org.value(field, parent.rows[key]) for parent, field in found if key in parent.rows), None)

    field = found[0][1]
    return dataclasses.replace(field, name=f"{link.relationship_name}.{field.name}", formula=read,
                               type="reference" if field.type == "id" else field.type)
