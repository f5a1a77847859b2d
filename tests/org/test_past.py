"""Each record's true past, and the field history that Salesforce writes."""

from .ids import make_id

EDITOR = make_id("005", 7)


def test_each_transaction_leaves_one_state_as_its_event_tells(org):
    account = org.create("Account", Name="First")
    org.advance_clock(60)
    with org.transaction(user=EDITOR) as edit:
        edit.update(account, Name="Passing")
        edit.update(account, Name="Second", Phone="1")
    org.drift(account, Phone="2")
    org.delete(account)
    org.undelete(account)
    org.delete(account, purge=True)

    states = org.past(account)
    assert [(state.change, state.values["Name"], state.is_announced) for state in states] == [
        ("create", "First", True), ("update", "Second", True), ("update", "Second", False),
        ("delete", "Second", True), ("undelete", "Second", True), ("delete", "Second", True)]
    edited, (event,) = states[1], edit.events
    assert (edited.transaction_key, edited.at.timestamp() * 1000, edited.user) == (
        event.transaction_key, event.commit_timestamp, event.commit_user) and edited.user == EDITOR
    assert edited.changed == {"Name", "Phone", "LastModifiedById", "LastModifiedDate", "SystemModstamp"}
    assert (event.values["LastModifiedById"], states[2].changed) == (EDITOR, {"Phone"})


def test_a_filled_row_starts_with_no_transaction_and_a_merge_reaches_its_children(org):
    winner, loser = org.fill("Account", 2)
    contact, = org.fill("Contact", 1, lambda n: {"LastName": "Ng", "AccountId": loser})
    assert [(state.change, state.transaction_key) for state in org.past(contact)] == [("fill", None)]
    org.merge(winner, loser, announce_children=False)
    assert [(state.values["AccountId"], state.is_announced) for state in org.past(contact)] == [
        (loser, False), (winner, False)]


def test_changes_to_tracked_fields_fill_the_history_object(org, web):
    def entries(resource="query"):
        reply = web.call(resource,
                         q=f"SELECT Field, OldValue, NewValue FROM Employee__History WHERE ParentId = '{ann}'")
        return [(record["Field"], record["OldValue"], record["NewValue"]) for record in reply["records"]]

    org.track_history("Employee__c", "Salary__c", "Notes__c", "Account__c")
    acme, ann = org.create("Account", Name="Acme"), org.create("Employee__c", Name="Ann", Salary__c=1)
    org.update(ann, Name="Untracked", Salary__c=2, Notes__c="Long", Account__c=acme)
    expected = [("created", None, None), ("Account__c", None, acme), ("Account__c", None, "Acme"),
                ("Salary__c", 1, 2), ("Notes__c", None, None)]
    assert entries() == expected
    org.delete(ann)
    assert (entries(), entries("queryAll")) == ([], expected)
    org.undelete(ann)
    assert entries() == expected
    org.delete(ann, purge=True)
    assert entries("queryAll") == []
