"""Changes that reach other records, and changes that events tell only in part."""

import pytest

from . import Field, Org, catalog
from .test_reads import described, outcome
from .test_streaming import payload


def told(transaction):
    return [(event.entity, event.change_type) for event in transaction.events]


@pytest.mark.parametrize("announce", [True, False])
def test_a_merge_moves_children_and_names_the_winner_only_to_queries(org, web, announce):
    winner, loser = org.fill("Account", 2)
    contact, = org.fill("Contact", 1, lambda n: {"AccountId": loser})
    with org.transaction() as transaction:
        transaction.merge(winner, loser, announce_children=announce, Phone="555")
    assert told(transaction) == [("Account", "DELETE"), *[("Contact", "UPDATE")] * announce, ("Account", "UPDATE")]
    assert org.get(contact)["AccountId"] == winner and "MasterRecordId" not in org.event_schema("Account").json
    merged = f"SELECT Id FROM Account WHERE MasterRecordId = '{winner}'"
    assert (outcome(web, merged), outcome(web, merged, "queryAll")) == (0, 1)
    org.undelete(loser)
    assert org.get(loser)["MasterRecordId"] is None and org.get(contact)["AccountId"] == winner


def test_details_go_and_return_with_their_master(org):
    org.add_object(catalog.invoice())
    org.add_object(catalog.invoice_line())
    account = org.create("Account")
    invoice = org.create("Invoice__c", Account__c=account)
    kept, removed_earlier = org.fill("Invoice_Line__c", 2, lambda n: {"Invoice__c": invoice})
    org.delete(removed_earlier)
    for change in ("DELETE", "UNDELETE"):
        with org.transaction() as transaction:
            getattr(transaction, change.lower())(account)
        assert told(transaction) == [(name, change) for name in ("Account", "Invoice__c", "Invoice_Line__c")]
    assert org.ids("Invoice_Line__c") == [kept]


def test_contacts_are_deleted_aloud_and_lookups_cleared_in_silence(org):
    org.cascades = True
    account = org.create("Account")
    contact, employee = org.create("Contact", AccountId=account), org.create("Employee__c", Account__c=account)
    with org.transaction() as transaction:
        transaction.delete(account)
    assert told(transaction) == [("Account", "DELETE"), ("Contact", "DELETE")]
    assert org.get(employee)["Account__c"] is None
    org.undelete(account)
    assert org.ids("Contact") == [contact] and org.get(employee)["Account__c"] == account


def test_only_query_all_finds_an_archived_task(org, web):
    org.add_object(catalog.task())
    archived, _ = org.fill("Task", 2)
    org.archive(archived)
    live = "SELECT Id FROM Task WHERE IsDeleted = false"
    assert (outcome(web, live), outcome(web, live, "queryAll")) == (1, 2)
    assert web.call("composite/sobjects/Task", {"ids": [archived], "fields": ["Id"]}) == [None]
    assert [event.change_type for event in org.bus.events] == ["GAP_UPDATE"]


def test_a_person_account_needs_contact_selected_too():
    with Org(catalog.person_account_objects()) as org:
        org.cascades = True
        person = org.create("Account", LastName="Lind")
        contact = org.get(person)["PersonContactId"]
        org.update(person, PersonEmail="a@example.com")
        assert [payload(event).get("PersonEmail") for event in org.bus.events] == [None, None, "a@example.com", None]
        org.bus.deselect("Contact")
        org.update(person, PersonEmail="b@example.com", Phone="555")
        assert payload(org.bus.events[-1])["ChangeEventHeader"]["changedFields"] == ["Phone", "LastModifiedDate"]
        assert org.get(contact)["Email"] == "b@example.com"
        org.delete(person)
        assert not org.ids("Contact")
        org.undelete(person)
        assert org.ids("Contact") == [contact]


def test_a_remade_field_is_empty_and_looks_the_same(org):
    case, = org.fill("Case", 1)
    org.add_field("Case", Field("Region__c"), {case: "North"})
    describe, schema = org.describe("Case"), org.event_schema("Case")
    org.remake_field("Case", "Region__c")
    assert org.get(case)["Region__c"] is None and not org.bus.events
    assert (org.describe("Case"), org.event_schema("Case").id) == (describe, schema.id)
    assert org.event_schema("Case").json != schema.json


def test_a_new_pricebook_entry_comes_without_its_audit_fields(org, web):
    org.add_object(catalog.pricebook_entry())
    org.update(org.create("PricebookEntry", UnitPrice=5), UnitPrice=6)
    assert ["LastModifiedDate" in payload(event) for event in org.bus.events] == [False, True]
    assert not described(web, "PricebookEntry", "LastModifiedDate")["nillable"]
