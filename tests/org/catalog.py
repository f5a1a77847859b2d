"""Ready-made objects. Each call gives a new, empty one."""

from .model import AUDIT_FIELDS, Field, SObject, address, geolocation, person_name


def lookup(name, *targets, on_delete=None):
    return Field(name, "reference", reference_to=targets, on_delete=on_delete)


def _master_record(object_name):
    return Field("MasterRecordId", "reference", reference_to=(object_name,), in_events=False)


def _derived(name, field_type="string"):
    """Drawn from another record, yet not described as a formula."""
    return Field(name, field_type, in_events=False)


def per_user_dates():
    return [Field(name, "datetime", in_events=False) for name in ("LastViewedDate", "LastReferencedDate")]


def _account_name(org, row):
    return org.get(row["AccountId"])["Name"] if row.get("AccountId") in org.objects["Account"].rows else None


def _annual_salary(org, row):
    return None if row.get("Salary__c") is None else row["Salary__c"] * 12


def account(person_accounts=False):
    person_fields = [
        Field("IsPersonAccount", "boolean", in_events=False), Field("PersonEmail", "email"),
        Field("PersonBirthdate", "date"), *address("PersonMailingAddress"), Field("Nickname__pc"),
        Field("PersonContactId", "reference", reference_to=("Contact",), read_only=True)]
    name = person_name(switchable=True)
    return SObject("Account", prefix="001", fields=[
        name if person_accounts else name[:1], Field("Type", "picklist"), _master_record("Account"),
        lookup("ParentId", "Account", on_delete="clear"), address("BillingAddress"), address("ShippingAddress"),
        Field("Phone", "phone"), Field("AccountNumber"),
        Field("Website", "url"), Field("Industry", "picklist"), Field("AnnualRevenue", "currency"),
        Field("NumberOfEmployees", "int"), Field("Description", "textarea"), lookup("OwnerId", "User"),
        Field("LastActivityDate", "date", in_events=False), per_user_dates(),
        person_fields if person_accounts else []])


def case():
    return SObject("Case", prefix="500", fields=[
        Field("CaseNumber", read_only=True), lookup("AccountId", "Account"), lookup("ContactId", "Contact"),
        Field("Subject"), Field("Status", "picklist"), Field("Priority", "picklist"), Field("Origin", "picklist"),
        Field("Description", "textarea"), Field("IsClosed", "boolean", read_only=True),
        Field("ClosedDate", "datetime", read_only=True),
        Field("IsEscalated", "boolean"), lookup("OwnerId", "Group", "User"), per_user_dates()])


def contact(person_accounts=False):
    person_fields = [Field("IsPersonAccount", "boolean", read_only=True), Field("Nickname__c")]
    return SObject("Contact", prefix="003", fields=[
        _master_record("Contact"), lookup("AccountId", "Account", on_delete="cascade"), person_name(),
        address("MailingAddress"), Field("Phone", "phone"),
        Field("Email", "email"), Field("Title"), Field("Birthdate", "date"), Field("DoNotCall", "boolean"),
        Field("Description", "textarea"), per_user_dates(),
        Field("Account_Name__c", formula=_account_name, formula_text="Account.Name"),
        person_fields if person_accounts else []])


def person_account_objects():
    return [account(person_accounts=True), contact(person_accounts=True)]


def employee():
    """A custom object with every type that an admin can choose."""
    return SObject("Employee__c", prefix="a00", fields=[
        Field("Name"), lookup("Account__c", "Account", on_delete="clear"), Field("Active__c", "boolean"),
        Field("Tenure__c", "double"), Field("Salary__c", "currency"), Field("Bonus__c", "percent"),
        Field("Hired__c", "date"),
        Field("Reviewed__c", "datetime"), Field("Shift__c", "time"), Field("Email__c", "email"),
        Field("Phone__c", "phone"), Field("Profile__c", "url"), Field("Level__c", "picklist"),
        Field("Skills__c", "multipicklist"), Field("Code__c"), Field("Summary__c", "textarea", length=255),
        Field("Notes__c", "textarea", length=131072), Field("Bio__c", "textarea", extra="richtextarea"),
        Field("Badge__c", "encryptedstring"), geolocation("Desk__c"), address("Home__c"),
        Field("Annual_Salary__c", "currency", formula=_annual_salary, formula_text="Salary__c * 12"),
        per_user_dates()])


def standard_objects():
    return [account(), case(), contact(), employee()]


def attachment():
    """No CDC, and a base64 field."""
    return SObject("Attachment", prefix="00P", cdc=False, fields=[
        Field("Name"), lookup("ParentId", "Account", "Case", on_delete="cascade"), Field("BodyLength", "int"),
        Field("Body", "base64")])


def case_status():
    """No CDC and no IsDeleted, and Bulk refuses it."""
    return SObject("CaseStatus", prefix="01J", cdc=False, bulk=False, without=["IsDeleted"], fields=[
        Field("MasterLabel"), Field("SortOrder", "int"), Field("IsClosed", "boolean")])


def account_history():
    """No CDC, CreatedDate as its only timestamp, and anyType fields."""
    return SObject(
        "AccountHistory", prefix="017", cdc=False, without=["SystemModstamp", "LastModifiedDate", "LastModifiedById"],
        flags={"associateEntityType": "History", "associateParentEntity": "Account"},
        fields=[lookup("AccountId", "Account"), Field("Field", "picklist", read_only=True),
                Field("OldValue", "anyType", read_only=True),
                Field("NewValue", "anyType", read_only=True)])


def user():
    """A reserved word with no IsDeleted, and an address whose parts have no prefix."""
    return SObject("User", prefix="005", without=["IsDeleted"], fields=[
        Field("Username"), person_name(), address("Address"), Field("Email", "email"), Field("IsActive", "boolean")])


def wide(field_count=800, name="Wide__c"):
    """Too many long field names for one URL."""
    return SObject(name, [Field(f"A_Rather_Long_Field_Name_{n:04}__c") for n in range(field_count)])


def many_formulas(count=12, name="Score__c"):
    """Formula n is Base__c plus n."""
    def plus(n):
        return lambda org, row: None if row.get("Base__c") is None else row["Base__c"] + n
    return SObject(name, [Field("Name"), Field("Base__c", "double"),
                          [Field(f"Plus_{n}__c", "double", formula=plus(n)) for n in range(count)]])


def invoice():
    """A detail of Account."""
    return SObject("Invoice__c", prefix="a01", fields=[
        Field("Name"), lookup("Account__c", "Account", on_delete="master_detail")])


def invoice_line():
    """A detail of a detail."""
    return SObject("Invoice_Line__c", prefix="a02", fields=[
        Field("Name"), lookup("Invoice__c", "Invoice__c", on_delete="master_detail"), Field("Amount__c", "currency")])


# Activities: no View All Records, and old ones are archived

def _activity(name, prefix, fields):
    return SObject(name, prefix=prefix, seen_whole_with="view_all_data", fields=[
        Field("Subject", "combobox"), lookup("WhoId", "Contact", on_delete="cascade"),
        lookup("WhatId", "Account", "Case", on_delete="cascade"),
        Field("ActivityDate", "date"), Field("Description", "textarea"), lookup("OwnerId", "User"),
        Field("IsArchived", "boolean", in_events=False), fields])


def task():
    return _activity("Task", "00T", [Field("Status", "picklist"), Field("Priority", "picklist")])


def event():
    return _activity("Event", "00U", [Field("Location"), Field("DurationInMinutes", "int")])


# Files

def content_document():
    return SObject("ContentDocument", prefix="069", cdc=False, seen_whole_with="query_all_files", fields=[
        Field("Title"), Field("ContentSize", "int", read_only=True), lookup("OwnerId", "User")])


def content_version():
    return SObject("ContentVersion", prefix="068", seen_whole_with="query_all_files", fields=[
        lookup("ContentDocumentId", "ContentDocument"), Field("Title"), Field("PathOnClient"),
        Field("VersionData", "base64"), lookup("OwnerId", "User")])


def content_document_link():
    return SObject(
        "ContentDocumentLink", prefix="06A", cdc=False, seen_whole_with="view_all_data",
        needs_filter=("Id", "ContentDocumentId", "LinkedEntityId"),
        without=["CreatedDate", "CreatedById", "LastModifiedDate", "LastModifiedById"],
        fields=[lookup("ContentDocumentId", "ContentDocument"), lookup("LinkedEntityId", "Account", "Case", "User"),
                Field("ShareType", "picklist")])


# Logs

def login_history():
    """LoginTime is its only timestamp."""
    return SObject("LoginHistory", prefix="0Ya", cdc=False, without=AUDIT_FIELDS, seen_whole_with="view_all_data",
                   fields=[lookup("UserId", "User"), Field("LoginTime", "datetime", read_only=True, nillable=False),
                           Field("SourceIp", read_only=True), Field("Status", read_only=True, filterable=False)])


def login_event():
    """Every row shows the same dummy id."""
    return SObject("LoginEvent", prefix="1HB", cdc=False, has_ids=False, seen_whole_with="view_all_data",
                   without=set(AUDIT_FIELDS) - {"CreatedDate"},
                   fields=[Field("EventIdentifier", read_only=True), Field("EventDate", "datetime", read_only=True),
                           Field("Username", read_only=True, filterable=False, sortable=False)])


def setup_audit_trail():
    """Does not exist for a user without View Setup and Configuration."""
    return SObject("SetupAuditTrail", prefix="0Ym", cdc=False, needs_view_setup=True, seen_whole_with="view_all_data",
                   without=set(AUDIT_FIELDS) - {"CreatedDate", "CreatedById"},
                   fields=[Field(name, read_only=True) for name in ("Action", "Section", "Display")])


# Objects with a field that changes without a new SystemModstamp

def contract(writable_status=False):
    """With `writable_status`, nothing in the describe sets Status apart from an ordinary picklist."""
    return SObject("Contract", prefix="800", fields=[
        lookup("AccountId", "Account"), Field("Status", "picklist", read_only=not writable_status),
        Field("StartDate", "date"), Field("ContractTerm", "int"), Field("Description", "textarea")])


def service_contract():
    return SObject("ServiceContract", prefix="810", fields=[
        Field("Name"), Field("Status", "picklist", read_only=True), Field("EndDate", "date")])


def contract_line_item():
    return SObject("ContractLineItem", prefix="811", fields=[
        lookup("ServiceContractId", "ServiceContract", on_delete="master_detail"),
        Field("Status", "picklist", read_only=True), Field("Quantity", "double"), Field("EndDate", "date")])


def pricebook_entry():
    """Its CREATE events lack the audit fields."""
    return SObject("PricebookEntry", prefix="01u", fields=[
        _derived("Name"), lookup("Product2Id", "Product2"), Field("UnitPrice", "currency"),
        Field("IsActive", "boolean")])


def campaign_member():
    return SObject("CampaignMember", prefix="00v", seen_whole_with="view_all_data", fields=[
        lookup("ContactId", "Contact"), Field("Status", "picklist"), _derived("Email", "email")])
