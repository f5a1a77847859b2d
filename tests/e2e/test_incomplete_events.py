"""Events that leave out what every record has."""

from harness.following import following, following_again, no_reads, on_two_pairs
from org import Field, SObject, catalog


@on_two_pairs
def test_a_create_without_the_audit_fields_is_read_from_the_org(sfmirror, org, target, transport):
    org.add_object(catalog.pricebook_entry())
    with following(sfmirror, org, target, "Account,PricebookEntry") as follow:
        entry = org.create("PricebookEntry", UnitPrice=5)
        follow.catch_up()
        assert target.row("pricebookentry", entry)["createdbyid"] == org.user_id


@on_two_pairs
def test_only_a_missing_field_that_cannot_be_null_costs_a_read(sfmirror, org, target, transport):
    org.add_object(SObject("Ticket__c", [Field("Code__c", nillable=False), Field("Note__c")]))
    with following(sfmirror, org, target, "Account,Ticket__c"):
        pass
    # Which fields cannot be null is not stored, so a later run must learn it again.
    with following_again(sfmirror, org, target) as follow:
        follow.wait_until(lambda: org.live_subscriptions)
        with no_reads(org):
            org.create("Ticket__c", Code__c="A")
            follow.catch_up()
        org.bus.hold()
        ticket = org.create("Ticket__c")
        org.drift(ticket, Code__c="B")
        org.bus.release()
        follow.catch_up()
