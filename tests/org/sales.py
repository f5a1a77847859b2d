"""Sales Cloud's objects, with the standard fields that analytics packages select. Each call gives a new, empty one."""

from . import catalog
from .catalog import lookup, per_user_dates
from .model import Field, SObject, address, person_name

LEAD_SOURCES = ("Web", "Phone Inquiry", "Partner Referral", "Purchased List", "Other")
STAGES = ("Prospecting", "Qualification", "Proposal/Price Quote", "Negotiation/Review", "Closed Won", "Closed Lost")


def _fields(field_type, names, **traits):
    return [Field(name, field_type, **traits) for name in names.split()]


def _picklist(name, *values, **traits):
    return Field(name, "picklist", length=255, picklist=values, **traits)


def _money(names, **traits):
    return _fields("currency", names, precision=18, scale=2, **traits)


def _last_activity():
    return Field("LastActivityDate", "date", in_events=False)


def opportunity():
    """The fiscal fields name a compound, Fiscal, that is plain text."""
    return SObject("Opportunity", prefix="006", fields=[
        Field("Name", length=120, nillable=False), lookup("AccountId", "Account", on_delete="cascade"),
        lookup("RecordTypeId", "RecordType"), Field("Description", "textarea"),
        _picklist("StageName", *STAGES, label="Stage", nillable=False), _money("Amount"),
        Field("Probability", "percent", precision=3, scale=0, label="Probability (%)"),
        _money("ExpectedRevenue", read_only=True), Field("CloseDate", "date", label="Close Date", nillable=False),
        _picklist("Type", "Existing Business", "New Business"), Field("NextStep"),
        _picklist("LeadSource", *LEAD_SOURCES),
        _fields("boolean", "IsClosed IsWon HasOpportunityLineItem", read_only=True),
        _picklist("ForecastCategory", "Omitted", "Pipeline", ("BestCase", "Best Case"), ("Forecast", "Commit"),
                  "Closed", read_only=True),
        _picklist("ForecastCategoryName", "Omitted", "Pipeline", "Best Case", "Commit", "Closed"),
        lookup("CampaignId", "Campaign"), lookup("Pricebook2Id", "Pricebook2"), lookup("OwnerId", "User"),
        lookup("SyncedQuoteId", "Quote"), _last_activity(),
        _fields("int", "FiscalQuarter FiscalYear", compound="Fiscal", in_events=False),
        Field("Fiscal", length=6, in_events=False),
        _fields("boolean", "HasOpenActivity HasOverdueTask", in_events=False), per_user_dates()])


def opportunity_line_item():
    return SObject("OpportunityLineItem", prefix="00k", label="Opportunity Product", fields=[
        lookup("OpportunityId", "Opportunity", on_delete="master_detail"), Field("SortOrder", "int"),
        lookup("PricebookEntryId", "PricebookEntry"), lookup("Product2Id", "Product2"),
        _fields("string", "ProductCode Name", in_events=False), Field("Quantity", "double", precision=12, scale=2),
        Field("Discount", "percent", precision=5, scale=2), _money("TotalPrice UnitPrice"),
        _money("ListPrice", in_events=False), Field("ServiceDate", "date"), Field("Description"),
        _fields("boolean", "HasRevenueSchedule HasQuantitySchedule HasSchedule", read_only=True), per_user_dates()])


def lead():
    return SObject("Lead", prefix="00Q", fields=[
        Field("MasterRecordId", "reference", reference_to=("Lead",), in_events=False), person_name(),
        Field("Title", length=128), Field("Company"), address("Address", codes=True),
        _fields("phone", "Phone MobilePhone", length=40), Field("Email", "email", length=80), Field("Website", "url"),
        Field("Description", "textarea"), _picklist("LeadSource", *LEAD_SOURCES),
        _picklist("Status", "Open", "Contacted", "Qualified", "Unqualified"),
        _picklist("Industry", "Banking", "Energy", "Retail", "Technology"), _money("AnnualRevenue"),
        Field("NumberOfEmployees", "int"), lookup("OwnerId", "Group", "User"),
        _fields("boolean", "HasOptedOutOfEmail IsConverted IsUnreadByOwner"),
        Field("ConvertedDate", "date", read_only=True),
        [lookup(f"Converted{name}Id", name) for name in ("Account", "Contact", "Opportunity")], _last_activity(),
        Field("EmailBouncedReason"), Field("EmailBouncedDate", "datetime"), lookup("IndividualId", "Individual"),
        per_user_dates()])


def user():
    return SObject("User", prefix="005", without=["IsDeleted"], fields=[
        _fields("string", "Username CompanyName Department Title", length=80), person_name(),
        address("Address", codes=True), Field("Email", "email", length=128), Field("Alias", length=8),
        Field("IsActive", "boolean"), _picklist("UserType", "Standard", "Guest", read_only=True),
        [lookup(f"{name}Id", name) for name in ("UserRole", "Profile", "Contact", "Account", "Individual")],
        lookup("ManagerId", "User"), Field("LastLoginDate", "datetime", in_events=False), per_user_dates()])


def user_role():
    return SObject("UserRole", prefix="00E", label="Role", cdc=False, seen_whole_with="view_all_data",
                   without=["IsDeleted", "CreatedDate", "CreatedById"], fields=[
                       _fields("string", "Name DeveloperName RollupDescription", length=80),
                       lookup("ParentRoleId", "UserRole"),
                       _picklist("OpportunityAccessForAccountOwner", ("None", "Private"), "Read", "Edit")])


def product2():
    return SObject("Product2", prefix="01t", label="Product", fields=[
        Field("Name", nillable=False), _fields("string", "ProductCode ExternalId"),
        Field("Description", "textarea", length=4000), Field("IsActive", "boolean"),
        Field("IsArchived", "boolean", read_only=True), _picklist("Family", "Hardware", "Software", "Services"),
        Field("DisplayUrl", "url", length=1000), _picklist("QuantityUnitOfMeasure", "Each"),
        [field for kind in ("Quantity", "Revenue") for field in (
            _picklist(f"{kind}ScheduleType", "Divide", "Repeat"), Field(f"NumberOf{kind}Installments", "int"),
            _picklist(f"{kind}InstallmentPeriod", "Daily", "Weekly", "Monthly", "Quarterly", "Yearly"))],
        lookup("RecordTypeId", "RecordType"), per_user_dates()])


def order():
    return SObject("Order", prefix="801", fields=[
        lookup("OwnerId", "Group", "User"),
        [lookup(f"{name}Id", name) for name in ("Contract", "Account", "Pricebook2", "Opportunity")],
        lookup("OriginalOrderId", "Order"), _fields("date", "EffectiveDate EndDate"),
        _picklist("Status", "Draft", "Activated"), Field("Description", "textarea"), _picklist("Type"),
        address("BillingAddress", codes=True), address("ShippingAddress", codes=True),
        Field("ActivatedDate", "datetime"), lookup("ActivatedById", "User"),
        Field("OrderNumber", length=30, read_only=True), _money("TotalAmount", read_only=True), per_user_dates()])


def campaign():
    return SObject("Campaign", prefix="701", fields=[
        Field("Name", length=80, nillable=False), lookup("ParentId", "Campaign"),
        _picklist("Type", "Conference", "Webinar", "Email", "Other"),
        _picklist("Status", "Planned", "In Progress", "Completed", "Aborted"), _fields("date", "StartDate EndDate"),
        _money("ExpectedRevenue BudgetedCost ActualCost"), Field("IsActive", "boolean"),
        Field("Description", "textarea"),
        _fields("int", "NumberOfLeads NumberOfConvertedLeads NumberOfContacts NumberOfResponses "
                       "NumberOfOpportunities NumberOfWonOpportunities", read_only=True),
        _money("AmountAllOpportunities AmountWonOpportunities", read_only=True), lookup("OwnerId", "User"),
        lookup("CampaignMemberRecordTypeId", "RecordType"), _last_activity(), per_user_dates()])


def record_type():
    return SObject("RecordType", prefix="012", cdc=False, without=["IsDeleted"], seen_whole_with="view_all_data",
                   fields=[_fields("string", "Name DeveloperName NamespacePrefix Description"),
                           _picklist("SobjectType"), Field("IsActive", "boolean")])


def objects():
    """All of the above, with the accounts, contacts and activities that they relate to."""
    return [catalog.account(), catalog.contact(), opportunity(), lead(), user(), user_role(), opportunity_line_item(),
            product2(), order(), campaign(), catalog.campaign_member(), catalog.task(), catalog.event(), record_type()]
