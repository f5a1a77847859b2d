"""`hash`: a keyed hash takes a value's place, and the value itself reaches no file, table or log."""

import json
import subprocess

import pytest

from harness.following import following
from harness.privacy import KEY, assert_nowhere, hashed
from harness.recorded import FIRST, inner, json_lines, payload
from harness.watching import spools_of
from harness.shapes import in_every_shape

pytestmark = in_every_shape

EMAIL = "ada.secret@example.com"
only_sqlite = pytest.mark.parametrize("target", ["sqlite"], indirect=True)
EVERY_TYPE = {"Email__c": (EMAIL, EMAIL), "Active__c": (True, "1"), "Salary__c": (12500000, "12500000"),
              "Tenure__c": (0.1, "0.1"), "Hired__c": ("2026-12-25", "2026-12-25"),
              "Reviewed__c": ("2026-12-25T08:15:30Z", "2026-12-25T08:15:30.000Z")}


@pytest.fixture(autouse=True)
def key(sfmirror):
    sfmirror.settings["hash_key"] = KEY


@pytest.mark.parametrize("target, transport", [("sqlite", "pubsub"), ("postgres", "cometd")], indirect=True)
def test_reads_and_events_hash_every_type_alike(sfmirror, org, target, transport):
    account = org.create("Account", Name="Acme")
    values = {field: sent for field, (sent, _) in EVERY_TYPE.items()} | {"Account__c": account}
    loaded = org.create("Employee__c", **values)
    sfmirror.settings["hash"] = "Employee__c.*"
    with following(sfmirror, org, target, "Account,Employee__c") as follow:
        streamed = org.create("Employee__c", **values)
        follow.wait_for_rest()
    expected = {field.lower(): hashed(spelled) for field, (_, spelled) in EVERY_TYPE.items()}
    expected |= {"account__c": account, "phone__c": None}
    for record in (loaded, streamed):
        assert {column: target.row("employee__c", record)[column] for column in expected} == expected
    assert_nowhere([EMAIL, KEY], target, follow.process, sfmirror.run("verify"))


@only_sqlite
def test_a_text_diff_and_a_joined_name_are_read_from_the_org(sfmirror, org, target):
    text = "a private line\n" * 100
    contact = org.create("Contact", FirstName="Augusta", LastName="Lovelace", Description=text)
    with following(sfmirror, org, target, "Account,Contact", hash="Contact.Description, Contact.Name") as follow:
        org.update(contact, Description=text + "one more")
        follow.wait_for_rest()
        assert target.row("contact", contact)["description"] == hashed(text + "one more")
        org.update(contact, LastName="Byronson")
        follow.wait_for_rest()
    row = target.row("contact", contact)
    assert (row["name"], row["lastname"]) == (hashed("Augusta Byronson"), hashed("Byronson"))
    assert_nowhere(["private line", "one more", "Augusta", "Byronson"], target, follow.process)


def test_hashing_stored_values_and_changing_the_key_need_clear_excluded(sfmirror, org, target):
    contacts = org.fill("Contact", 300, lambda n: {"LastName": f"Secretname{n}", "Email": f"{n}{EMAIL}",
                                                   "Birthdate": "1815-12-10"})
    sfmirror.settings.update(objects="Contact", history="Contact")
    sfmirror.run("backfill")
    sfmirror.settings["hash"] = "Contact.Email, Contact.Birthdate, Contact.LastName"
    assert "Contact.Email" in sfmirror.run("backfill", expect=2).stderr
    assert "in the clear" in sfmirror.run("verify", expect=2).stderr
    assert "now hashed" in sfmirror.run("check", expect=1).stdout
    run = sfmirror.run("backfill", "--clear-excluded")
    row = target.row("contact", contacts[0])
    assert (row["birthdate"], row["name"]) == (hashed("1815-12-10"), None)
    assert_nowhere([EMAIL, "1815-12-10", "Secretname"], target, run)

    assert sfmirror.run("status", "--json").json()["objects"][0]["hashed_fields"] == 3

    other = sfmirror.settings["hash_key"] = "another key, as long as needed"
    assert "another hash_key" in sfmirror.run("backfill", expect=2).stderr
    sfmirror.run("backfill", "--clear-excluded")
    assert target.row("contact", contacts[0])["birthdate"] == hashed("1815-12-10", other)
    assert_nowhere([hashed("1815-12-10")], target)
    sfmirror.run("verify")

    sfmirror.run("backfill", hash=None)
    assert target.row("contact", contacts[0])["email"].endswith(EMAIL)


@only_sqlite
@pytest.mark.parametrize("settings, message", [
    ({"hash": "Contact.Email", "hash_key": None}, "hash_key is not"),
    ({"hash": "Contact.Email", "hash_key": "short"}, "at least 16 bytes"),
    ({"hash": "Contact.Id"}, "cannot be hashed"),
    ({"hash": "*.AccountId"}, "Contact.AccountId holds ids"),
    ({"hash": "Contact.Emial"}, "Did you mean Contact.Email?")])
def test_a_setting_that_would_not_hide_the_value_is_refused(sfmirror, org, target, settings, message):
    org.create("Contact", LastName="Lovelace", Email=EMAIL)
    run = sfmirror.run("backfill", objects="Contact", expect=2, **settings)
    assert message in run.stderr
    assert_nowhere([EMAIL], target, run)


def test_apply_hashes_and_keeps_only_the_digest_of_a_bad_event(sfmirror, target, tmp_path):
    (tmp_path / "key").write_text(KEY + "\n")
    events = json_lines([inner(payload(1, "CREATE", FIRST, {"Email__c": EMAIL, "Salary__c": 3.0}), 1),
                         inner(payload(2, "UPDATE", "no id", {"Email__c": EMAIL}), 2)])
    run = sfmirror.run("apply", "--skip-bad", "-", stdin=events, hash="Account.Email__c, Account.Salary__c",
                       hash_key=None, hash_key_file=str(tmp_path / "key"))
    row = target.row("account", FIRST)
    assert (row["email__c"], row["salary__c"]) == (hashed(EMAIL), hashed("3"))
    assert target.value("SELECT payload FROM _sfmirror_rejected").startswith("sha256:")
    assert_nowhere([EMAIL], target, run)


@only_sqlite
@pytest.mark.parametrize("apply_hashes", [True, False])
def test_tail_prints_hashes_and_apply_does_not_hash_them_again(sfmirror, org, target, apply_hashes):
    text = "a private line\n" * 100
    contact = org.create("Contact", LastName="Lovelace", Email=EMAIL, Birthdate="1815-12-10", Description=text)
    text = org.get(contact)["Description"]
    org.update(contact, Description=text + "one more")
    fields = "Contact.Email, Contact.Birthdate, Contact.Description"
    tail = sfmirror.run("tail", "--from", "earliest", "--until-idle", "500ms", hash=fields)
    sfmirror.run("apply", "-", stdin=tail.stdout, hash=fields if apply_hashes else None)
    row = target.row("contact", contact)
    assert (row["email"], row["birthdate"], row["description"]) == tuple(map(hashed, (EMAIL, "1815-12-10", text)))
    assert target.query("SELECT id FROM _sfmirror_repair") == [(contact,)]
    assert_nowhere([EMAIL, "1815-12-10", "private line", "one more"], target, tail)


@only_sqlite
def test_check_warns_of_copies_that_stay_in_the_clear(sfmirror, org, target):
    org.track_history("Contact", "Email")
    sfmirror.settings.update(objects="Contact,ContactHistory,Employee__c,Account", exclude="Employee__c.Salary__c",
                             hash="Contact.Email, Account.Name")
    copies = ["ContactHistory.OldValue", "Employee__c.Annual_Salary__c", "Contact.Account_Name__c"]
    report = sfmirror.run("check", "--json").stdout
    assert [copy for copy in copies if copy in report] == copies
    sfmirror.settings["hash"] += ", ContactHistory.*Value, " + ", ".join(copies[1:])
    assert "in the clear" not in sfmirror.run("check", "--json").stdout


@only_sqlite
def test_a_transaction_that_spills_leaves_no_clear_value_in_the_temporary_folder(sfmirror, target, tmp_path):
    folder = tmp_path / "temporary"
    folder.mkdir()
    events = [inner(payload(1, "UPDATE", FIRST if number else "no id", {"Email__c": EMAIL, "Site": "padding" * 5000},
                            sequenceNumber=number + 1), number + 1) for number in range(600)]
    events.insert(1, events.pop(0))
    apply = sfmirror.start("apply", "--skip-bad", "-", stdin=subprocess.PIPE, settle="1h", hash="Account.Email__c",
                           env={"TMPDIR": str(folder)})
    apply.stdin.write(json_lines(events).encode())
    apply.stdin.flush()

    def spilled():
        held = b"".join(open(spool, "rb").read() for spool in spools_of(apply, folder))
        return held if held.count(hashed(EMAIL).encode()) > 1 else None
    assert EMAIL.encode() not in apply.wait_until(spilled)
    apply.stdin.close()
    apply.wait()


@only_sqlite
def test_apply_refuses_to_hash_what_a_describe_shows_to_be_ids(sfmirror, org, target, tmp_path):
    (tmp_path / "schemas").mkdir()
    (tmp_path / "schemas" / "Account.json").write_text(json.dumps(org.describe("Account")))
    events = json_lines([inner(payload(1, "CREATE", FIRST, {"Name": "Acme"}), 1)])
    run = sfmirror.run("apply", "--schemas", "schemas", "-", stdin=events, hash="Account.ParentId", expect=2)
    assert "Account.ParentId holds ids" in run.stderr
