"""History when the schema, the settings, the org or the versions table change."""

from decimal import Decimal

import pytest

from harness.following import findings, on_sqlite
from harness.streaming import READS
from harness.versions import assert_history_is_sound, assert_open_versions_equal_rows, versions
from org.model import Field


def foretold(sfmirror, **settings):
    checks = sfmirror.run("check", "--json", expect=None, **settings).json()["checks"]
    return " ".join(check["message"] for check in checks)


def count_reads(sfmirror, org, **settings):
    before = len(org.requests(READS))
    sfmirror.run("backfill", **settings)
    return len(org.requests(READS)) - before


def test_history_is_turned_on_later_then_off_then_on_again(sfmirror, org, target):
    sfmirror.settings["objects"] = "Account"
    same, changed, deleted = org.fill("Account", 3)
    sfmirror.run("backfill")
    assert "would start to keep the history of Account" in foretold(sfmirror, history="Account")
    assert count_reads(sfmirror, org) == count_reads(sfmirror, org, history="Account")
    assert versions(target, same, "_change", "_valid_from") == [("load", *versions(target, same, "systemmodstamp"))]

    assert "would stop keeping the history of Account" in foretold(sfmirror)
    org.update(changed, Phone="1")
    org.delete(deleted)
    org.add_field("Account", Field("Tier__c"))
    sfmirror.run("backfill")
    assert target.count("account__versions") == 3
    assert sfmirror.run("status", "--json").json()["objects"][0]["versions_table"] is None

    sfmirror.run("backfill", history="Account")
    assert [versions(target, account, "_change") for account in (same, changed, deleted)] == [
        ["load"], ["load", "read"], ["load", "read"]]
    shown, = sfmirror.run("status", "--json").json()["objects"]
    assert (shown["versions_table"], shown["rows_in_doubt"]) == ("account__versions", 0)
    assert_history_is_sound(target, org)


def test_versions_follow_added_retyped_removed_and_excluded_fields(sfmirror, org, target):
    sfmirror.settings.update(objects="Account", history="Account")
    org.add_field("Account", Field("Code__c"))
    org.add_field("Account", Field("Gone__c"))
    account = org.create("Account", Name="One", Code__c="1", Gone__c="Last")
    sfmirror.run("backfill")
    org.update(account, Code__c="2")
    sfmirror.run("backfill")

    org.add_field("Account", Field("Tier__c"), {account: "Gold"})
    org.retype_field("Account", "Code__c", "double", convert=Decimal)
    org.remove_field("Account", "Gone__c")
    sfmirror.run("backfill")
    assert versions(target, account, "tier__c", "code__c", "code__c__old1") == [(None, None, "1"), ("Gold", 2, "2")]
    org.update(account, Name="Two")
    sfmirror.run("backfill")
    assert versions(target, account, "gone__c") == ["Last"] * 3
    assert_open_versions_equal_rows(target, "Account")

    synced_at = versions(target, account, "_synced_at")
    sfmirror.run("backfill", "--clear-excluded", exclude="Account.Code__c", history=None)
    assert versions(target, account, "code__c", "code__c__old1") == [(None, None)] * 3
    assert min(versions(target, account, "_synced_at")) > max(synced_at)


@on_sqlite
def test_a_new_org_keeps_the_history(sfmirror, org, target):
    sfmirror.settings.update(objects="Account", history="Account")
    kept, absent = org.fill("Account", 2)
    sfmirror.run("backfill")
    with org.transaction(silent=True) as transaction:
        transaction.update(kept, Name="Of the new org")
        transaction.delete(absent, purge=True)
    sfmirror.run("backfill", "--new-org", org.refresh_sandbox())
    assert versions(target, kept, "_change") == versions(target, absent, "_change") == ["load", "read"]
    assert_history_is_sound(target, org)


def test_lost_tables_are_made_again_and_a_strange_one_is_left_alone(sfmirror, org, target):
    sfmirror.settings.update(objects="Account", history="Account")
    kept, purged = org.fill("Account", 2)
    sfmirror.run("backfill")
    target.execute("DROP TABLE account__versions")
    assert "account__versions is gone" in sfmirror.run("verify", expect=1).stdout
    assert "was dropped" in sfmirror.run("backfill").stderr

    target.execute("DROP TABLE account")
    org.delete(purged, purge=True)
    sfmirror.run("backfill")
    assert (versions(target, kept, "_change"), versions(target, purged, "_change")) == (["load"], ["load", "read"])

    target.execute("CREATE TABLE case__versions (mine text)")
    assert "did not create" in sfmirror.run("backfill", objects="Account,Case", history="*", expect=5).stderr
    assert list(target.columns("case__versions")) == ["mine"]


@pytest.mark.parametrize("in_doubt", [False, True])
def test_a_versions_table_with_no_rows_was_emptied_unless_rows_are_in_doubt(sfmirror, org, target, in_doubt):
    sfmirror.settings.update(objects="Account", history="Account")
    account, = org.fill("Account", 1)
    sfmirror.run("backfill")
    target.execute("DELETE FROM account__versions")
    if in_doubt:
        target.execute("INSERT INTO _sfmirror_doubt (object, id, state, has_left)"
                       " VALUES ('Account', ?, 'lacking', false)", account)

    assert ("was emptied" in sfmirror.run("backfill").stderr) != in_doubt
    assert versions(target, account, "_change") == ["load"]


def test_verify_finds_an_open_version_that_differs_from_its_row(sfmirror, org, target):
    sfmirror.settings.update(objects="Account", history="Account")
    altered, unjoined = org.fill("Account", 2)
    sfmirror.run("backfill")
    org.update(unjoined, Phone="1")
    sfmirror.run("backfill")
    assert sfmirror.run("verify", "--json").json()["objects"][0]["notes"] == []

    target.execute("UPDATE account__versions SET name = 'Altered' WHERE id = ?", altered)
    target.execute("UPDATE account__versions SET _valid_to = _valid_from WHERE id = ? AND _version = 1", unjoined)
    verdict, = sfmirror.run("verify", "--json", expect=1).json()["objects"]
    assert verdict["examples"] == [{"finding": "different", "id": altered, "fields": ["_version"]}]
    assert unjoined in verdict["notes"][0]
    sfmirror.run("verify", "--repair")
    assert_open_versions_equal_rows(target, "Account")


@on_sqlite
def test_a_mistyped_object_is_told_of_until_it_is_corrected(sfmirror, org, target):
    sfmirror.run("backfill", objects="Account", history="Acount")
    assert "Acount" in findings(sfmirror, "warnings")["history_unmatched"]["message"]
    sfmirror.run("backfill", objects="Account", history="Account")
    assert "history_unmatched" not in findings(sfmirror, "warnings")
