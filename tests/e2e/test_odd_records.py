"""Records that have no id of their own, and values that each have a type of their own."""

from datetime import UTC, datetime

import pytest

from harness import assert_mirror_equals_org
from harness.following import findings, of_object, prefer_bulk
from org import Field, SObject, catalog

SPELLINGS = [
    (12_500_000, "12500000"), (0.5, "0.5"), (True, "true"), ("1.25E7", "1.25E7"), ("007", "007"),
    (datetime(2026, 12, 25, 8, 15, 30, tzinfo=UTC), "2026-12-25T08:15:30.000Z"),
    ("2026-12-25T08:15Z", "2026-12-25T08:15Z")]


def test_an_any_type_value_has_one_spelling_however_large_the_object(sfmirror, org, target):
    org.add_object(catalog.account_history())
    ids = org.fill("AccountHistory", len(SPELLINGS), lambda n: {"NewValue": SPELLINGS[n][0]})
    for _ in ("small", "large"):
        sfmirror.run("backfill", "--full", "AccountHistory")
        assert [target.row("accounthistory", each)["newvalue"] for each in ids] == [text for _, text in SPELLINGS]
        prefer_bulk(org)
        sfmirror.run("verify")
    assert not org.bulk.jobs


@pytest.mark.parametrize("by_bulk", [False, True])
def test_an_object_with_no_usable_id_fails_alone(sfmirror, org, target, by_bulk):
    org.add_object(catalog.login_event())
    org.fill("LoginEvent", 5, lambda n: {"Username": f"user{n}"})
    org.fill("Account", 2)
    sfmirror.settings["objects"] = "Account,LoginEvent"
    if by_bulk:
        prefer_bulk(org)

    assert "no usable id" in sfmirror.run("backfill", expect=4).stderr
    assert_mirror_equals_org(target, org, "Account")
    assert of_object(target, "LoginEvent", "state") == "failed" and target.count("loginevent") == 0
    assert "no usable id" in str(findings(sfmirror, "problems"))
    for command in ("check", "verify"):
        assert "no usable id" in sfmirror.run(command, "--json", expect=1).stdout


@pytest.mark.parametrize("shown_id", [None, "a0Z000000000001EAA"], ids=["none", "shared"])
def test_records_never_collapse_into_one_row(sfmirror, org, target, shown_id):
    org.add_object(SObject("Odd__c", [Field("Name")], cdc=False))
    org.fill("Odd__c", 2)
    records = [{"Id": shown_id, "IsDeleted": False, "Name": name} for name in ("One", "Two")]
    org.faults.reply("SELECT Id.* FROM Odd__c", 200, {"totalSize": 2, "done": True, "records": records}, times=None)
    with sfmirror.start("follow", objects="Odd__c", include="Odd__c.Name") as follow:
        follow.wait_until(lambda: of_object(target, "Odd__c", "state") == "failed")
    assert "no usable id" in of_object(target, "Odd__c", "last_error")
