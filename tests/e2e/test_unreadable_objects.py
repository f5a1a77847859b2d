"""What no way of reading gets round: the object fails alone and is named, and a call that hangs is given up."""

import re

import pytest

from harness import assert_mirror_equals_org, wait_for_mirror
from harness.following import of_object, on_sqlite
from harness.streaming import start_streaming
from harness.watching import Monitor
from org import Field, SObject, catalog

VIEW_SETUP = "View Setup and Configuration"


def findings(sfmirror, expect):
    status = sfmirror.run("status", "--json", expect=expect).json()
    return status["problems"] + status["warnings"]


def refuse_filter(org, name, stamp):
    return org.faults.error(f"FROM {name} WHERE {stamp}", 400, "INVALID_FIELD",
                            f"field '{stamp}' can not be filtered in a query call", times=None)


@on_sqlite
def test_check_queries_each_object_once_and_names_one_that_needs_a_filter(sfmirror, org, target):
    org.add_object(catalog.content_document_link())
    org.fill("Account", 5)
    org.refusals.large_queries("Account", 1, "QUERY_TIMEOUT", limit_helps=False)
    checks = sfmirror.run("check", "--json", objects="Account,ContentDocumentLink", expect=1).json()["checks"]
    failed, = [check for check in checks if check["result"] == "failed"]
    assert "ContentDocumentLink cannot be queried" in failed["message"] and "only with a filter" in failed["fix"]
    assert len(org.requests(r"FROM Account\b")) == len(org.requests("FROM ContentDocumentLink")) == 1


def test_an_object_that_needs_a_filter_fails_alone_in_backfill_and_verify(sfmirror, org, target):
    org.add_object(catalog.content_document_link())
    org.fill("Account", 3)
    sfmirror.run("backfill", "ContentDocumentLink", "Account", expect=4)
    assert_mirror_equals_org(target, org, "Account")
    assert target.object_state("ContentDocumentLink") == "failed"
    assert "only with a filter" in of_object(target, "ContentDocumentLink", "last_error")

    verdicts = {verdict["object"]: verdict for verdict in sfmirror.run("verify", "--json", expect=1).json()["objects"]}
    assert verdicts["Account"]["compared"] == 3 and not verdicts["Account"]["problems"]
    assert "Implementation restriction" in verdicts["ContentDocumentLink"]["problems"][0]


@on_sqlite
def test_a_setup_object_is_refused_with_the_name_of_the_permission(sfmirror, org, target):
    org.add_object(catalog.setup_audit_trail())
    org.fill("Account", 3)
    org.permissions.view_setup = False
    assert VIEW_SETUP in sfmirror.run("backfill", "SetupAuditTrail", expect=2).stderr

    both = {"objects": "Account,SetupAuditTrail"}
    assert VIEW_SETUP in sfmirror.run("backfill", expect=4, **both).stderr
    assert_mirror_equals_org(target, org, "Account")
    assert [finding for finding in findings(sfmirror, 1) if finding["code"] == "object_refused"]

    org.permissions.view_setup = True
    sfmirror.run("backfill", **both)
    sfmirror.run("status")

    org.faults.error("FROM SetupAuditTrail", 400, "INVALID_TYPE", "sObject type is not supported", times=None)
    sfmirror.run("backfill", expect=4, **both)
    assert VIEW_SETUP in of_object(target, "SetupAuditTrail", "last_error")


@pytest.mark.parametrize("refused, used", [(["SystemModstamp"], "LastModifiedDate"),
                                           (["SystemModstamp", "LastModifiedDate"], None)])
def test_a_stamp_that_the_org_refuses_gives_way_to_the_next(sfmirror, org, target, refused, used):
    account, = org.fill("Account", 1)
    rules = [refuse_filter(org, "Account", stamp) for stamp in refused]
    with sfmirror.start("follow", objects="Account", poll="Account", poll_every="200ms") as follow:
        wait_for_mirror(target, org, "Account", follow)
        org.update(account, Name="Found all the same")
        wait_for_mirror(target, org, "Account", follow, all_fields=True)
    assert [rule.hits for rule in rules] == [1] * len(rules)
    assert of_object(target, "Account", "stamp_field") == used
    assert [finding for finding in findings(sfmirror, 0) if finding["code"] == "stamp_refused"]

    org.faults.clear()
    sfmirror.run("backfill", "Account")
    assert of_object(target, "Account", "stamp_field") == "SystemModstamp"
    assert not [finding for finding in findings(sfmirror, 0) if finding["code"] == "stamp_refused"]


@on_sqlite
def test_a_repair_whose_reply_never_ends_holds_the_stream_only_until_its_deadline(sfmirror, org, target):
    case, = org.fill("Case", 1)
    monitor = Monitor()
    with start_streaming(sfmirror, org, target, objects="Account,Case", metrics=monitor.port) as follow:
        endless = org.faults.trickle("POST .*composite/sobjects", size=1, pause=1)
        with org.transaction(gap=True) as transaction:
            transaction.update(case, Subject="Only a repair can tell")
        endless.wait()
        org.create("Account", Name="Waits for the repair")
        follow.wait_until(lambda: monitor.health == 503)
        wait_for_mirror(target, org, process=follow, timeout=30)
        follow.wait_until(lambda: monitor.health == 200)


@pytest.mark.parametrize("target, transport", [("sqlite", "cometd"), ("postgres", "pubsub")], indirect=True)
def test_follow_meets_every_refusal_at_once(sfmirror, org, target, transport):
    for sobject in (SObject("Item__c", [Field("Name")]), SObject("Part__c", [Field("Name")]), catalog.many_formulas(30),
                    catalog.account_history(), catalog.login_history(), catalog.login_event(), catalog.contract(),
                    catalog.content_document_link(), catalog.content_version(), catalog.setup_audit_trail()):
        org.add_object(sobject)
    readable = ["Account", "Contact", "Case", "Employee__c", "Item__c", "Part__c", "Score__c", "AccountHistory",
                "LoginHistory", "Contract", "ContentVersion"]
    unreadable = ["LoginEvent", "ContentDocumentLink", "SetupAuditTrail"]
    ids = {name: org.fill(name, 40) for name in readable + unreadable if name not in ("Score__c", "AccountHistory")}
    ids["Score__c"] = org.fill("Score__c", 40, lambda n: {"Base__c": n})
    org.fill("AccountHistory", 2, lambda n: {"NewValue": [12_500_000, "1.25E7"][n]})

    org.faults.reply(r"COUNT\(\) FROM (Item|Part|Score)__c", 200, {"totalSize": 50_000, "done": True, "records": []},
                     times=None)
    rules = [org.refusals.bulk_jobs("Item__c", 0, "QUERY_TIMEOUT"), org.refusals.bulk_pages("Part__c", 0, "gateway"),
             org.refusals.large_queries("Account", 10, "OPERATION_TOO_LARGE"), org.refusals.formulas("Score__c", 8),
             org.refusals.large_queries("Item__c", 10, "QUERY_TIMEOUT"), refuse_filter(org, "Case", "SystemModstamp"),
             org.faults.metering_error("SELECT Id.*FROM Contact")]
    org.alter_field("Employee__c", "SystemModstamp", filterable=False)
    org.permissions.view_setup = org.permissions.query_all_files = False

    with sfmirror.start("follow", objects=",".join(readable + unreadable), poll="Case,Employee__c",
                        poll_every="1s", refresh_every="2s") as follow:
        wait_for_mirror(target, org, readable, follow, timeout=30)
        # Only now, or no job would be left to fail in the other ways.
        org.bulk.spend_allowance(0)
        rules.append(org.refusals.large_queries("Contact", 10, "QUERY_TIMEOUT"))
        follow.wait_for_log("Bulk allowance is spent")
        org.update(ids["Account"][:25], Name="Streamed")
        org.update(ids["Case"][0], Subject="Polled")
        org.update(ids["Score__c"][0], Base__c=7)
        org.delete(ids["Item__c"][3], purge=True)
        org.drift(ids["Contract"][0], Status="Expired")
        wait_for_mirror(target, org, readable, follow, timeout=30, all_fields=True, ignore=["SystemModstamp"])
        follow.wait_until(lambda: all(rule.hits for rule in rules))

        status = sfmirror.run("status", "--json", expect=1).json()
    named = {name for name in readable + unreadable for problem in status["problems"]
             if re.search(rf"\b{name}\b", problem["message"])}
    assert named == set(unreadable)
    assert [warning for warning in status["warnings"] if "Query All Files" in str(warning)]
