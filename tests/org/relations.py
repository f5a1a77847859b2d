"""Which records a change to another one reaches: its children, and a person account's contact."""

from .model import COMPOUND_TYPES

NAME_FIELDS = ("Salutation", "FirstName", "LastName")


def lookups_to(org, parent):
    """Yields (object, field) for each field that can point at a row of `parent`."""
    for sobject in org.objects.values():
        for field in sobject.fields:
            if parent.name in field.reference_to and not field.read_only and field.in_events:
                yield sobject, field


def children(sobject, field, parent_ids):
    parent_ids = set(parent_ids)
    return [key for key, row in sobject.rows.items() if row.get(field.name) in parent_ids and not row.get("IsDeleted")]


def is_contact_side(name):
    return name.endswith("__pc") or (name.startswith("Person") and name != "PersonContactId")


def keeps_person_contacts(org, sobject):
    return sobject.has("PersonContactId") and "Contact" in org.objects and org.objects["Contact"].has("IsPersonAccount")


def contact_values(org, account_values):
    """Those of a person account's values that its contact holds, by the contact's names."""
    contact = org.objects["Contact"]
    renamed = {name[:-4] + "__c" if name.endswith("__pc") else name.removeprefix("Person"): value
               for name, value in account_values.items() if is_contact_side(name) or name in NAME_FIELDS}
    return {name: value for name, value in renamed.items()
            if contact.has(name) and contact.field(name).type not in COMPOUND_TYPES}
