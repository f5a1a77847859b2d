"""A pattern that matches nothing is named, and neither a typo in `exclude` nor a joined text gives a value away."""

import pytest

from harness import wait_for_mirror
from harness.following import on_sqlite
from harness.mishaps import everything
from harness.recorded import FIRST, json_lines, payload
from harness.streaming import start_streaming, wait_for_events
from org import Field, SObject, catalog
from org.ids import make_id

SECRET = "Quibblesworth"
PERSON = make_id("003", 1)


def warnings(sfmirror, code):
    found = sfmirror.run("status", "--json").json()["warnings"]
    return " ".join(f"{warning['message']} {warning['hint']}" for warning in found if warning["code"] == code)


def contact_event(number, **fields):
    return payload(number, "UPDATE", PERSON, fields, entityName="Contact")


def recorded(sfmirror, *events):
    (sfmirror.directory / "events.jsonl").write_text(json_lines(events))
    return "events.jsonl"


def has_tables(target):
    return (target.kind != "sqlite" or target.path.exists()) and bool(target.tables())


@pytest.mark.parametrize("command", ["follow", "backfill"])
def test_a_mistyped_exclusion_is_refused_before_any_write(sfmirror, org, target, command):
    org.add_field("Contact", Field("hr__SSN__c"))
    for typed, meant in [("Contact.Birthdat", "Birthdate"), ("Contac.Birthdate", "Birthdate"),
                         ("contact.birth_date__c", "Birthdate"), ("Contact.SSN", "hr__SSN__c"),
                         ("Contact.MailingAdress", "MailingAddress")]:
        assert f"Did you mean Contact.{meant}?" in sfmirror.run(command, exclude=typed, expect=2, timeout=20).stderr
        assert not has_tables(target)


def test_apply_refuses_it_before_any_write_however_late_the_field_comes(sfmirror, target):
    events = [payload(1, "CREATE", FIRST, {"Name": "First"}), contact_event(2, Title="Chief"),
              contact_event(3, Birthdate=SECRET)]
    said = sfmirror.run("apply", recorded(sfmirror, *events), exclude="Contact.Birthdat", expect=2).stderr
    assert "Did you mean Contact.Birthdate?" in said and not has_tables(target)

    sfmirror.run("apply", "-", stdin=json_lines(events), exclude="Contact.Birthdat", expect=2)
    sfmirror.run("apply", "-", stdin=json_lines(events), exclude="Contact.Birthdat")
    assert SECRET not in str(everything(target))
    assert "Contact.Birthdate" in warnings(sfmirror, "field_withheld")
    assert "Did you mean Contact.Birthdate?" in warnings(sfmirror, "pattern_unmatched")


@on_sqlite
def test_apply_takes_a_right_exclusion_whose_neighbour_comes_first(sfmirror, target):
    file = recorded(sfmirror, contact_event(1, Email__c="kept"), contact_event(2, Email=SECRET))
    sfmirror.run("apply", file, exclude="Contact.Email")
    assert target.row("contact", PERSON)["email__c"] == "kept" and not warnings(sfmirror, "pattern_unmatched")


def test_any_pattern_that_matches_nothing_is_named_until_it_is_corrected(sfmirror, org, target):
    slips = {"include": "Case.Subjct,Case.Status", "exclude": "*.Birthdat,Account.Zebra__c", "index": "Account.Nmae"}
    logged = sfmirror.run("backfill", **slips).stderr
    sfmirror.run("backfill", "Employee__c", **slips)
    for said in logged, warnings(sfmirror, "pattern_unmatched"):
        assert all(f"Did you mean {meant}?" in said for meant in ["Case.Subject", "Contact.Birthdate", "Account.Name"])
        assert "Account.Zebra__c" in said and "Case.Status" not in said

    right = {"exclude": "*.Birthdate,Contact.Email", "index": "*._synced_at"}
    sfmirror.run("backfill", "--clear-excluded", **right)
    sfmirror.run("backfill", "Case", **right)
    assert not warnings(sfmirror, "pattern_unmatched")


def test_a_mirror_goes_on_when_an_excluded_field_is_hidden(sfmirror, org, target):
    org.add_field("Account", Field("Code__c"))
    org.add_field("Account", Field("Codes__c"))
    sfmirror.settings.update(objects="Account", exclude="Account.Code__c")
    sfmirror.run("backfill")
    org.hide_field("Account", "Code__c")
    org.create("Account", Name="Later", Codes__c="kept")
    sfmirror.run("backfill")
    assert target.value("SELECT codes__c FROM account") == "kept"
    assert "Account.Code__c" in warnings(sfmirror, "pattern_unmatched")


@on_sqlite
def test_brackets_say_that_the_spelling_is_meant(sfmirror, org, target):
    assert "Contact.[B]irthdat" in sfmirror.run("backfill", exclude="Contact.Birthdat", expect=2).stderr
    sfmirror.run("backfill", exclude="Contact.[B]irthdat")
    assert "birthdate" in target.columns("contact")


def test_a_running_follow_leaves_out_a_field_or_object_that_comes_later(sfmirror, org, target):
    with start_streaming(sfmirror, org, target, exclude="Account.SSN_c,Patient__c.Diagnosys__c") as follow:
        org.add_field("Account", Field("SSN__c"))
        org.add_object(SObject("Patient__c", [Field("Ward__c"), Field("Diagnosis__c")]))
        org.create("Account", Name="Arrives", SSN__c=SECRET)
        org.create("Patient__c", Ward__c="East", Diagnosis__c=SECRET)
        follow.wait_until(lambda: target.value("SELECT ward__c FROM patient__c") and target.count("account") == 2)
        withheld = warnings(sfmirror, "field_withheld")
    assert "Account.SSN__c" in withheld and "Patient__c.Diagnosis__c" in withheld
    assert SECRET not in str(everything(target))


def test_a_typo_does_not_bring_a_cleared_column_back(sfmirror, org, target):
    org.create("Account", Name="Kept", AccountNumber=SECRET)
    sfmirror.run("backfill")
    sfmirror.run("backfill", "--clear-excluded", exclude="Account.AccountNumber")
    sfmirror.run("backfill", exclude="Account.AcountNumber")
    assert SECRET not in str(everything(target))


def test_a_name_is_left_out_with_its_excluded_part(sfmirror, org, target):
    org.create("Contact", FirstName="Loaded", LastName=SECRET)
    sfmirror.settings["exclude"] = "*.LastName"
    with start_streaming(sfmirror, org, target) as follow:
        org.create("Contact", FirstName="Streamed", LastName=SECRET)
        wait_for_events(target, 2, follow)
        wait_for_mirror(target, org, ["Account"], process=follow)
    assert "name" not in target.columns("contact") and target.count("contact") == 2
    assert SECRET not in str(everything(target))
    assert "not in the mirror" not in sfmirror.run("verify", "Contact").stdout


@on_sqlite
def test_person_accounts_lose_their_name_and_a_salutation_costs_none(sfmirror, make_org, target):
    org = make_org([catalog.account(person_accounts=True), catalog.contact()])
    sfmirror.run("backfill", exclude="Account.LastName,Contact.Salutation", **org.settings())
    assert "name" not in target.columns("account") and "name" in target.columns("contact")


@pytest.mark.parametrize("name", [{"Name": {"FirstName": "Ann", "LastName": SECRET}},
                                  {"Name": f"Ann {SECRET}", "FirstName": "Ann", "LastName": SECRET}],
                         ids=["compound", "flattened"])
def test_apply_leaves_the_name_out_too(sfmirror, target, name):
    file = recorded(sfmirror, payload(1, "CREATE", FIRST, {"Name": "A firm"}), contact_event(2, **name))
    sfmirror.run("apply", file, exclude="*.LastName")
    assert "name" not in target.columns("contact") and target.row("account", FIRST)["name"] == "A firm"
    assert SECRET not in str(everything(target))


@pytest.mark.parametrize("command", [["backfill"], ["apply", "events.jsonl"]], ids=lambda command: command[0])
def test_a_mirror_that_stores_the_name_already_runs_on_and_warns(sfmirror, org, target, command):
    org.create("Contact", FirstName="Ann", LastName=SECRET)
    sfmirror.run("backfill", objects="Contact")
    # As a mirror is that left out the part alone.
    target.execute("ALTER TABLE contact DROP COLUMN lastname")
    target.execute("DELETE FROM _sfmirror_column WHERE field = 'LastName'")
    sfmirror.settings.update(objects="Contact", exclude="Contact.LastName")
    recorded(sfmirror, contact_event(1, Name=f"Bob {SECRET}", Title="Chief"))

    assert "--clear-excluded" in sfmirror.run(*command).stderr
    assert "--clear-excluded" in warnings(sfmirror, "excluded_part_stored")
    assert target.query("SELECT name FROM contact WHERE name IS NOT NULL") == [(f"Ann {SECRET}",)]
    assert "--clear-excluded" in sfmirror.run("check", "--json").stdout

    sfmirror.run(*command, "--clear-excluded")
    sfmirror.run(*command)
    assert SECRET not in str(everything(target)) and not warnings(sfmirror, "excluded_part_stored")
