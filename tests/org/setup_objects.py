"""Queryable views of the org's own settings: its identity, the user's permissions and Shield's secrets."""

from .ids import make_id
from .model import AUDIT_FIELDS, Field, SObject

PERMISSION_SET_ID = make_id("0PS", 1)


def table(name, prefix, columns, rows):
    """`columns` maps names, which may cross a relationship as in Parent.Name, to types."""
    sobject = SObject(name, [Field(*column) for column in columns.items()], prefix, cdc=False, without=AUDIT_FIELDS)
    rows = [{"Id": make_id(prefix, number), **row} for number, row in enumerate(rows, start=1)]
    sobject.rows = {row["Id"]: row for row in rows}
    return sobject


def _one_row(name, prefix, row):
    def type_of(column, value):
        return "boolean" if isinstance(value, bool) else "reference" if column.endswith("Id") else "string"
    return table(name, prefix, {column: type_of(column, row[column]) for column in row if column != "Id"}, [row])


def _user_permissions(org, prefix=""):
    granted = org.permissions
    return {f"{prefix}Permissions{name}": value for name, value in {
        "ApiEnabled": granted.api_enabled, "ViewAllData": granted.view_all_data, "ModifyAllData": False,
        "ViewAllUsers": granted.view_all_users, "ViewSetup": granted.view_setup,
        "CustomizeApplication": granted.customize_application, "ViewEncryptedData": True,
        "QueryAllFiles": granted.query_all_files}.items()}


def _object_permissions(org):
    columns = {"ParentId": "reference", "SobjectType": "picklist", "PermissionsRead": "boolean",
               "PermissionsViewAllRecords": "boolean", "PermissionsModifyAllRecords": "boolean"}
    return table("ObjectPermissions", "110", columns, [
        {"ParentId": PERMISSION_SET_ID, "SobjectType": name, "PermissionsRead": True,
         "PermissionsViewAllRecords": org.may_view_all(name)}
        for name, sobject in org.objects.items()
        if org.may_read(sobject) and name != "User" and sobject.seen_whole_with == "view_all_records"])


def _tenant_secrets(org):
    if org.tenant_secrets is None or not org.permissions.manage_encryption_keys:
        return None
    return table("TenantSecret", "02G", {"Type": "picklist", "Status": "picklist", "Version": "int"},
                 [{"Type": kind, "Status": "Active", "Version": 1} for kind in org.tenant_secrets])


def find_setup_object(org, name):
    name = name.lower()
    if name == "organization":
        return _one_row("Organization", "00D", {
            "Id": org.id, "Name": "Simulated org", "IsSandbox": org.is_sandbox, "InstanceName": org.instance_name,
            "OrganizationType": "Enterprise Edition", "NamespacePrefix": None})
    if name == "userpermissionaccess":
        return _one_row("UserPermissionAccess", "0Up", _user_permissions(org))
    if not org.permissions.view_setup:
        return None
    if name == "permissionset":
        return _one_row("PermissionSet", "0PS", {"Name": "Mirror", **_user_permissions(org)})
    if name == "permissionsetassignment":
        return _one_row("PermissionSetAssignment", "0Pa", {
            "AssigneeId": org.user_id, "Assignee.Username": org.username, "PermissionSetId": PERMISSION_SET_ID,
            "PermissionSet.Name": "Mirror", **_user_permissions(org, "PermissionSet.")})
    if name == "objectpermissions":
        return _object_permissions(org)
    return _tenant_secrets(org) if name == "tenantsecret" else None
