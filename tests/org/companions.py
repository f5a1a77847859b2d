"""The objects that Salesforce makes beside another: its sharing rows, its feed and its field history."""

from .model import Field, SObject

READ_ONLY = {"createable": False, "updateable": False}


def companion_name(parent, kind):
    if (parent.name, kind) == ("Opportunity", "History"):
        return "OpportunityFieldHistory"
    return (parent.name[:-1] if parent.name.endswith("__c") else parent.name) + kind


def parent_key(parent):
    return "ParentId" if parent.name.endswith("__c") else parent.name + "Id"


def _companion(parent, kind, prefix, key, fields, without=(), **flags):
    """All companions of a kind share the first characters of their ids, and list no keyPrefix."""
    link = Field(key, "reference", reference_to=(parent.name,), read_only=True, nillable=False)
    return SObject(companion_name(parent, kind), [link, fields], prefix, cdc=False, without=without,
                   seen_whole_with="view_all_data", flags={
                       "associateEntityType": kind, "associateParentEntity": parent.name, "keyPrefix": None,
                       "layoutable": False, "searchable": False, "triggerable": False, **flags})


def share(parent):
    return _companion(parent, "Share", "02c", parent_key(parent), [
        Field("UserOrGroupId", "reference", reference_to=("Group", "User")), Field("AccessLevel", "picklist"),
        Field("RowCause", "picklist")], without=["CreatedDate", "CreatedById", "SystemModstamp"])


def feed(parent):
    return _companion(parent, "Feed", "0D5", "ParentId", [
        Field("Type", "picklist", read_only=True), Field("Body", "textarea", length=10000, read_only=True)],
        without=["LastModifiedById"], **READ_ONLY)


def history(parent):
    return _companion(parent, "History", "017", parent_key(parent), [
        Field(name, field_type, read_only=True) for name, field_type in (
            ("Field", "picklist"), ("DataType", "picklist"), ("OldValue", "anyType"), ("NewValue", "anyType"))],
        without=["SystemModstamp", "LastModifiedDate", "LastModifiedById"], deletable=False, **READ_ONLY)
