"""`include` and `exclude`: a value that is left out is in no table, file or log."""

import subprocess

import pytest

from harness import assert_mirror_equals_org, wait_for_mirror
from harness.following import on_sqlite
from harness.mishaps import everything, nothing_written, refusing_accounts_named
from harness.recorded import FIRST, json_lines, payload
from harness.streaming import start_streaming, wait_for_events
from harness.watching import files_holding, spools_of
from org import Field

SECRET = "078-05-1120"


def assert_nowhere(sfmirror, target):
    __tracebackhide__ = True
    folders = [sfmirror.directory] + ([target.path.parent] if target.kind == "sqlite" else [])
    assert SECRET not in str(everything(target))
    assert not files_holding(SECRET, *folders)


def fields_of(target, table):
    return {column for column in target.columns(table) if column[0] != "_"}


def test_an_excluded_value_is_never_asked_for_stored_or_logged(sfmirror, org, target, transport):
    account, = org.fill("Account", 1, lambda n: {"Name": "Loaded", "AccountNumber": SECRET, "BillingCity": SECRET})
    sfmirror.settings.update(objects="Account", exclude="account.ACCOUNTNUMBER, *.BillingAddress, *.SSN__c",
                             log_level="debug")
    with start_streaming(sfmirror, org, target) as follow:
        org.update(account, Name="Streamed", AccountNumber=SECRET + "1", BillingStreet=SECRET)
        with org.transaction(gap=True) as transaction:
            transaction.create("Account", Name="Repaired", AccountNumber=SECRET)
        org.add_field("Account", Field("SSN__c"), {account: SECRET})
        org.create("Account", Name="With a new field", SSN__c=SECRET)
        wait_for_mirror(target, org, process=follow, ignore=["AccountNumber", "BillingAddress", "SSN__c"])

        with org.transaction(corrupt=True) as transaction:
            transaction.update(account, AccountNumber=SECRET + "2")
        with refusing_accounts_named(target, "Unwanted"):
            org.create("Account", Name="Unwanted", AccountNumber=SECRET)
            follow.wait_until(lambda: target.count("_sfmirror_rejected") >= 2)
        assert_nowhere(sfmirror, target)
    assert not fields_of(target, "account") & {"accountnumber", "billingcity", "billingstreet", "ssn__c"}
    assert not org.requests("AccountNumber|Billing|SSN__c")


@on_sqlite
def test_an_excluded_value_is_not_spilled_with_a_large_transaction(sfmirror, target):
    apply = sfmirror.start("apply", "-", stdin=subprocess.PIPE, settle="1h", exclude="Account.AccountNumber")
    fields = {"AccountNumber": SECRET, "Description": "x" * 100_000}
    apply.stdin.write(json_lines(payload(1, "UPDATE", FIRST, fields, sequenceNumber=n) for n in range(1, 100)).encode())
    spilled = b"".join(spool.read_bytes() for spool in spools_of(apply, sfmirror.directory))
    assert b"xxxx" in spilled and SECRET.encode() not in spilled


@on_sqlite
def test_include_limits_only_the_objects_it_names_and_exclude_wins(sfmirror, org, target):
    org.fill("Case", 1)
    org.fill("Account", 1)
    sfmirror.run("backfill", "Case", "Account", include="case.status, Case.*Date, Case.Subject", exclude="Case.Subject")
    assert fields_of(target, "case") - {"systemmodstamp"} == {
        "id", "isdeleted", "status", "closeddate", "createddate", "lastmodifieddate"}
    assert_mirror_equals_org(target, org, "Account", all_fields=True)


@pytest.mark.parametrize("setting", [{"exclude": "Account.Code__c"}, {"include": "Account.Name"}], ids=str)
def test_a_stored_field_that_becomes_excluded_is_cleared_only_on_request(sfmirror, org, target, setting):
    sfmirror.settings["objects"] = "Account"
    org.add_field("Account", Field("Code__c"))
    account, = org.fill("Account", 1, lambda n: {"Name": "Kept", "Code__c": SECRET})
    sfmirror.run("backfill")
    org.retype_field("Account", "Code__c", "double", lambda text: 7)
    sfmirror.run("backfill", "--full")
    before = target.row("account", account)
    assert (before["code__c__old1"], before["code__c"]) == (SECRET, 7)

    with nothing_written(target):
        said = sfmirror.run("backfill", expect=2, **setting).stderr
    assert "Account." in said and "--clear-excluded" in said
    sfmirror.run("backfill", "--clear-excluded", **setting)

    after = target.row("account", account)
    assert (after["name"], after["code__c__old1"], after["code__c"]) == ("Kept", None, None)
    assert after["_synced_at"] > before["_synced_at"]
    assert_nowhere(sfmirror, target)
    sfmirror.run("backfill", **setting)

    sfmirror.run("backfill")
    assert_mirror_equals_org(target, org, all_fields=True)


def test_clearing_reaches_rejected_payloads_and_rows_deleted_earlier(sfmirror, org, target):
    sfmirror.settings["objects"] = "Account"
    gone = org.fill("Account", 200, lambda n: {"Name": "Gone", "AccountNumber": SECRET})
    with start_streaming(sfmirror, org, target) as follow, refusing_accounts_named(target, "Unwanted"):
        org.delete(gone[1:])
        org.create("Account", Name="Unwanted", AccountNumber=SECRET)
        wait_for_events(target, 3, follow)
    assert SECRET in str(target.query("SELECT payload FROM _sfmirror_rejected"))

    sfmirror.run("backfill", "--clear-excluded", exclude="Account.AccountNumber")
    assert_nowhere(sfmirror, target)


def test_a_field_that_is_no_longer_excluded_is_loaded(sfmirror, org, target):
    org.fill("Account", 3, lambda n: {"Name": "Loaded", "BillingCity": f"City {n}"})
    start_streaming(sfmirror, org, target, objects="Account", exclude="Account.BillingAddress").stop()
    with sfmirror.start("follow", objects="Account") as follow:
        wait_for_mirror(target, org, process=follow)
