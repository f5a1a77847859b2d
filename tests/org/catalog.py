"""Ready-made objects. Each call gives a new, empty one."""

from .model import Field, SObject, address, geolocation, person_name


def _lookup(name, *targets):
    return Field(name, "reference", reference_to=targets)


def _per_user_dates():
    return [Field(name, "datetime", in_events=False) for name in ("LastViewedDate", "LastReferencedDate")]


def _account_name(org, row):
    return org.get(row["AccountId"])["Name"] if row.get("AccountId") in org.objects["Account"].rows else None


def _annual_salary(org, row):
    return None if row.get("Salary__c") is None else row["Salary__c"] * 12


def account(person_accounts=False):
    person_fields = [
        Field("IsPersonAccount", "boolean", in_events=False), Field("PersonEmail", "email"),
        Field("PersonBirthdate", "date"), *address("PersonMailingAddress"), Field("Nickname__pc")]
    name = person_name(switchable=True)
    return SObject("Account", prefix="001", fields=[
        name if person_accounts else name[:1], Field("Type", "picklist"), _lookup("ParentId", "Account"),
        address("BillingAddress"), address("ShippingAddress"), Field("Phone", "phone"), Field("AccountNumber"),
        Field("Website", "url"), Field("Industry", "picklist"), Field("AnnualRevenue", "currency"),
        Field("NumberOfEmployees", "int"), Field("Description", "textarea"), _lookup("OwnerId", "User"),
        Field("LastActivityDate", "date", in_events=False), _per_user_dates(),
        person_fields if person_accounts else []])


def case():
    return SObject("Case", prefix="500", fields=[
        Field("CaseNumber"), _lookup("AccountId", "Account"), _lookup("ContactId", "Contact"), Field("Subject"),
        Field("Status", "picklist"), Field("Priority", "picklist"), Field("Origin", "picklist"),
        Field("Description", "textarea"), Field("IsClosed", "boolean"), Field("ClosedDate", "datetime"),
        Field("IsEscalated", "boolean"), _lookup("OwnerId", "Group", "User"), _per_user_dates()])


def contact():
    return SObject("Contact", prefix="003", fields=[
        _lookup("AccountId", "Account"), person_name(), address("MailingAddress"), Field("Phone", "phone"),
        Field("Email", "email"), Field("Title"), Field("Birthdate", "date"), Field("DoNotCall", "boolean"),
        Field("Description", "textarea"), _per_user_dates(), Field("Account_Name__c", formula=_account_name)])


def employee():
    """A custom object with every type that an admin can choose."""
    return SObject("Employee__c", prefix="a00", fields=[
        Field("Name"), _lookup("Account__c", "Account"), Field("Active__c", "boolean"), Field("Tenure__c", "double"),
        Field("Salary__c", "currency"), Field("Bonus__c", "percent"), Field("Hired__c", "date"),
        Field("Reviewed__c", "datetime"), Field("Shift__c", "time"), Field("Email__c", "email"),
        Field("Phone__c", "phone"), Field("Profile__c", "url"), Field("Level__c", "picklist"),
        Field("Skills__c", "multipicklist"), Field("Code__c"), Field("Summary__c", "textarea", length=255),
        Field("Notes__c", "textarea", length=131072), Field("Bio__c", "textarea", extra="richtextarea"),
        Field("Badge__c", "encryptedstring"), geolocation("Desk__c"), address("Home__c"),
        Field("Annual_Salary__c", "currency", formula=_annual_salary), _per_user_dates()])


def standard_objects():
    return [account(), case(), contact(), employee()]


def attachment():
    """No CDC, and a base64 field."""
    return SObject("Attachment", prefix="00P", cdc=False, fields=[
        Field("Name"), _lookup("ParentId", "Account", "Case"), Field("BodyLength", "int"), Field("Body", "base64")])


def case_status():
    """No CDC and no IsDeleted, and Bulk refuses it."""
    return SObject("CaseStatus", prefix="01J", cdc=False, bulk=False, without=["IsDeleted"], fields=[
        Field("MasterLabel"), Field("SortOrder", "int"), Field("IsClosed", "boolean")])


def account_history():
    """No CDC, CreatedDate as its only timestamp, and anyType fields."""
    return SObject(
        "AccountHistory", prefix="017", cdc=False, without=["SystemModstamp", "LastModifiedDate", "LastModifiedById"],
        fields=[_lookup("AccountId", "Account"), Field("Field", "picklist"), Field("OldValue", "anyType"),
                Field("NewValue", "anyType")])


def user():
    """A reserved word with no IsDeleted, and an address whose parts have no prefix."""
    return SObject("User", prefix="005", without=["IsDeleted"], fields=[
        Field("Username"), person_name(), address("Address"), Field("Email", "email"), Field("IsActive", "boolean")])


def wide(field_count=800, name="Wide__c"):
    """Too many long field names for one URL."""
    return SObject(name, [Field(f"A_Rather_Long_Field_Name_{n:04}__c") for n in range(field_count)])
