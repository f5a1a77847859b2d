"""A realistic org of hundreds of objects, among them every kind that cannot or should not be mirrored."""

import dataclasses

from . import catalog, companions, sales
from .model import AUDIT_FIELDS, Field, SObject

STREAMED = ("Account", "Contact", "Opportunity", "Lead", "Case")
WIDE = "Wide__c"
TOPICS = ("Asset_Check", "Booking", "Claim", "Delivery", "Expense", "Forecast", "Grant", "Inspection")
NO_PAGES = {"layoutable": False, "searchable": False, "triggerable": False}


@dataclasses.dataclass
class Census:
    """The names of the objects, by what they are. Each is in one list."""
    streamed: list
    polled: list
    unreadable: list
    not_queryable: list
    needs_filter: list
    without_ids: list
    platform_events: list
    change_events: list
    external: list
    big: list
    setup: list
    shares: list
    feeds: list
    histories: list

    @property
    def ordinary(self):
        return self.streamed + self.polled


def custom_object(number):
    """Every seventh is of a managed package."""
    name = f"{'pkg__' if number % 7 == 6 else ''}{TOPICS[number % len(TOPICS)]}_{number:04}__c"
    return SObject(name, [
        Field("Name", length=80), catalog.lookup("OwnerId", "Group", "User"), catalog.lookup("Account__c", "Account"),
        Field("Status__c", "picklist", picklist=("New", "Active", "Done"), help="Where the work stands"),
        Field("Amount__c", "currency"), Field("Due__c", "date"), Field("Approved__c", "boolean")])


def custom_setting(name="Feature_Switch__c"):
    return SObject(name, [Field("Name"), Field("Enabled__c", "boolean")], flags={"customSetting": True, **NO_PAGES})


def platform_event(name="Order_Placed__e"):
    return SObject(name, [Field("ReplayId", read_only=True), Field("Payload__c")], "e00", cdc=False, has_ids=False,
                   without=set(AUDIT_FIELDS) - {"CreatedDate", "CreatedById"}, flags={"queryable": False})


def external_object(name="Shipment__x"):
    return SObject(name, [Field("ExternalId"), Field("DisplayUrl", "url")], "x00", cdc=False, bulk=False,
                   without=AUDIT_FIELDS, flags={"replicateable": False, "triggerable": False})


def big_object(name="Reading_Archive__b"):
    return SObject(name, [Field("Meter__c"), Field("Taken__c", "datetime")], "z00", cdc=False, has_ids=False,
                   needs_filter=("Meter__c",), without=["IsDeleted", "LastModifiedDate", "LastModifiedById"],
                   flags=NO_PAGES)


def _system_object(name, prefix, flags=(), **traits):
    return SObject(name, [Field("Name")], prefix, cdc=False, without=["IsDeleted"], seen_whole_with="view_all_data",
                   flags={**NO_PAGES, **dict(flags)}, **traits)


def _vote():
    return SObject("Vote", [catalog.lookup("ParentId", "Idea"), Field("Type", "picklist")], "083", cdc=False,
                   needs_filter=("Id", "ParentId"), seen_whole_with="view_all_data", flags=NO_PAGES)


def _oddities(count):
    unreadable = [SObject(f"Payroll_{number}__c", [Field("Name")]) for number in range(1 + count // 100)]
    for sobject in unreadable:
        sobject.readable = False
    return {
        "unreadable": unreadable,
        "not_queryable": [_system_object(name, None, {"queryable": False, "keyPrefix": None}) for name in (
            "ActivityHistory", "AggregateResult", "CombinedAttachment", "OpenActivity")] + [
            _system_object("RetiredFeature", None, {"queryable": False, "deprecatedAndHidden": True})],
        "needs_filter": [catalog.content_document_link(), _vote()],
        "without_ids": [catalog.login_event()],
        "platform_events": [platform_event()], "external": [external_object()], "big": [big_object()],
        "setup": [catalog.setup_audit_trail(), _system_object("Profile", "00e"), *(
            _system_object(name, prefix, needs_view_setup=True) for name, prefix in (
                ("ApexClass", "01p"), ("ApexTrigger", "01q"), ("CustomPermission", "0CP")))]}


def populate(org, count=300, rows=2):
    """Gives an org that has no objects `count` ordinary ones, and the other kinds on top. Returns their names."""
    ordinary = [*sales.objects(), catalog.case(), catalog.wide(name=WIDE), custom_setting()]
    if org.objects or count < len(ordinary):
        raise ValueError(f"this takes an org with no objects, and a count of at least {len(ordinary)}")
    custom = [custom_object(number) for number in range(count - len(ordinary))]
    ordinary += custom
    streamed = [sobject for sobject in ordinary if sobject.name in STREAMED]
    others = {**_oddities(count), **{kind: list(map(make, streamed + custom[::10])) for kind, make in (
        ("shares", companions.share), ("feeds", companions.feed), ("histories", companions.history))}}
    for sobject in [*ordinary, *(sobject for group in others.values() for sobject in group)]:
        org.add_object(sobject, select=sobject.name in STREAMED)
        if sobject.is_queryable:
            org.fill(sobject.name, rows)
    return Census(
        streamed=list(STREAMED), polled=[sobject.name for sobject in ordinary if sobject.name not in STREAMED],
        change_events=[sobject.event_name for sobject in ordinary if sobject.cdc],
        **{kind: [sobject.name for sobject in group] for kind, group in others.items()})
