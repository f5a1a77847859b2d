"""The org refuses the reads that Salesforce refuses, and answers oddly where Salesforce does."""

import http.client
from datetime import datetime

import pytest

from . import catalog
from .ids import OVERFLOW_ID


def outcome(web, soql, resource="query"):
    """The number of rows, or the error's code."""
    reply = web.call(resource, q=soql)
    return reply[0]["errorCode"] if isinstance(reply, list) else reply["totalSize"]


def run_job(web, soql):
    return web.call("jobs/query/" + web.call("jobs/query", {"operation": "query", "query": soql})["id"])


def described(web, object_name, name):
    return next(field for field in web.call(f"sobjects/{object_name}/describe")["fields"] if field["name"] == name)


def test_bulk_jobs_time_out_while_rest_answers(org, web):
    ids = org.fill("Case", 4)
    org.refusals.bulk_jobs("Case")
    assert "QUERY_TIMEOUT" in run_job(web, "SELECT Id FROM Case WHERE Subject = 'none'")["errorMessage"]
    assert outcome(web, "SELECT Id FROM Case") == 4
    org.refusals.bulk_jobs("Case", above=2)
    assert run_job(web, f"SELECT Id FROM Case WHERE Id > '{ids[0]}'")["state"] == "Failed"
    assert run_job(web, f"SELECT Id FROM Case WHERE Id > '{ids[1]}'")["state"] == "JobComplete"


def test_the_bulk_quota_is_apart_from_rests(org, web):
    org.bulk.spend_allowance()
    job = {"operation": "query", "query": "SELECT Id FROM Case"}
    assert web.call("jobs/query", job)[0]["message"].startswith("Max bulk v2 query jobs")
    assert web.call("limits")["DailyBulkV2QueryJobs"]["Remaining"] == 0
    org.bulk.restore_allowance()
    assert "id" in web.call("jobs/query", job)
    org.bulk.is_storage_spent = True
    assert web.call("jobs/query", job)[0]["message"].startswith("Max bulk v2 query result size")


@pytest.mark.parametrize("code", ["OPERATION_TOO_LARGE", "QUERY_TIMEOUT"])
def test_only_narrow_queries_work(org, web, code):
    ids = org.fill("Case", 4)
    org.refusals.large_queries("Case", 2, code)
    assert outcome(web, "SELECT Id FROM Case") == outcome(web, "SELECT COUNT() FROM Case") == code
    assert code in run_job(web, "SELECT Id FROM Case")["errorMessage"]
    assert outcome(web, f"SELECT Id FROM Case WHERE Id >= '{ids[1][:15]}' AND Id < '{ids[3]}'") == 2
    assert web.call("query", q="SELECT Id FROM Case ORDER BY Id DESC LIMIT 1")["records"][0]["Id"] == ids[3]
    org.refusals.large_queries("Case", 2, code, limit_helps=False)
    assert outcome(web, "SELECT Id FROM Case LIMIT 1") == code


@pytest.mark.parametrize("order, expected", [
    ("", [None, "a", "b"]), ("DESC", [None, "b", "a"]), ("ASC NULLS LAST", ["a", "b", None]),
    ("DESC NULLS LAST", ["b", "a", None])])
def test_nulls_sort_first_unless_asked(org, web, order, expected):
    org.fill("Case", 3, lambda n: {"Subject": ["b", None, "a"][n]})
    records = web.call("query", q=f"SELECT Subject FROM Case ORDER BY Subject {order}")["records"]
    assert [record["Subject"] for record in records] == expected
    assert outcome(web, "SELECT Id FROM Case WHERE Subject != null") == 2


def test_many_formulas_are_too_complicated(org, web):
    org.add_object(catalog.many_formulas(2))
    ids = org.fill("Score__c", 1)
    org.refusals.formulas("Score__c", 1)
    both = "SELECT Plus_0__c, Plus_1__c FROM Score__c"
    assert outcome(web, both) == "QUERY_TOO_COMPLICATED" and run_job(web, both)["state"] == "Failed"
    retrieved = web.call("composite/sobjects/Score__c", {"ids": ids, "fields": ["Plus_0__c", "Plus_1__c"]})
    assert retrieved[0]["errorCode"] == "QUERY_TOO_COMPLICATED"
    assert outcome(web, "SELECT Id, Name, Plus_1__c FROM Score__c") == 1


def test_large_bulk_pages_time_out(org, web):
    org.fill("Case", 3)
    results = f"jobs/query/{run_job(web, 'SELECT Id FROM Case')['id']}/results"
    org.refusals.bulk_pages("Case", 2, "gateway")
    assert web.call(results).startswith("<html>") and web.response.status == 504
    org.refusals.bulk_pages("Case", 2)
    assert web.call(results, maxRecords=2).count("\n") == 3
    with pytest.raises(http.client.IncompleteRead):
        web.call(results, maxRecords=3)


def test_a_stamp_may_be_neither_filterable_nor_sortable(org, web):
    org.alter_field("Case", "SystemModstamp", filterable=False)
    assert not described(web, "Case", "SystemModstamp")["filterable"]
    assert outcome(web, "SELECT Id FROM Case WHERE SystemModstamp > 2020-01-01T00:00:00Z") == "INVALID_FIELD"
    assert outcome(web, "SELECT Id FROM Case ORDER BY SystemModstamp") == 0
    org.alter_field("Case", "SystemModstamp", sortable=False)
    assert outcome(web, "SELECT Id FROM Case ORDER BY SystemModstamp") == "INVALID_FIELD"


@pytest.mark.parametrize("where, expected", [
    ("", "MALFORMED_QUERY"), ("WHERE LinkedEntityId != null", "MALFORMED_QUERY"),
    ("WHERE LinkedEntityId = '%s' OR ShareType = 'V'", "MALFORMED_QUERY"),
    ("WHERE ShareType = 'V' AND LinkedEntityId IN ('%s')", 1)])
def test_document_links_need_a_filter(org, web, where, expected):
    org.add_object(catalog.content_document_link())
    account = org.create("Account")
    org.create("ContentDocumentLink", LinkedEntityId=account, ShareType="V")
    assert outcome(web, "SELECT Id FROM ContentDocumentLink " + where.replace("%s", account)) == expected


def test_login_events_share_one_id_and_login_history_has_one_stamp(org, web):
    for sobject in (catalog.login_event(), catalog.login_history()):
        org.fill(org.add_object(sobject).name, 2)
    assert [record["Id"] for record in web.call("query", q="SELECT Id FROM LoginEvent")["records"]] == [OVERFLOW_ID] * 2
    assert org.bulk.csv("SELECT Id FROM LoginEvent").decode().count(OVERFLOW_ID) == 2
    assert outcome(web, "SELECT Id FROM LoginHistory WHERE LoginTime > 2020-01-01T00:00:00Z") == 2
    assert outcome(web, "SELECT CreatedDate FROM LoginHistory") == "INVALID_FIELD"


def test_csv_cannot_tell_an_any_type_number_from_text(org, web):
    org.add_object(catalog.account_history())
    org.fill("AccountHistory", 3, lambda n: {"NewValue": [12_500_000, "1.25E7", datetime(2026, 1, 2)][n]})
    soql = "SELECT NewValue FROM AccountHistory"
    assert [record["NewValue"] for record in web.call("query", q=soql)["records"]] == [
        12_500_000, "1.25E7", "2026-01-02T00:00:00.000+0000"]
    assert org.bulk.csv(soql).split()[1:] == [b'"1.25E7"', b'"1.25E7"', b'"2026-01-02T00:00:00.000Z"']


def test_a_status_drifts_without_a_stamp_or_an_event(org, web):
    org.add_object(catalog.service_contract())
    contract, = org.fill("ServiceContract", 1)
    before = org.get(contract)
    org.drift(contract, Status="Expired")
    assert org.get(contract) == {**before, "Status": "Expired"} and not org.bus.events
    status = described(web, "ServiceContract", "Status")
    assert not (status["calculated"] or status["createable"] or status["updateable"])


def test_others_files_need_query_all_files(org, web):
    org.add_object(catalog.content_version()).private.update(org.fill("ContentVersion", 3)[1:])
    assert outcome(web, "SELECT COUNT() FROM ContentVersion") == 3
    org.permissions.query_all_files = False
    assert outcome(web, "SELECT COUNT() FROM ContentVersion") == 1
    assert outcome(web, "SELECT Id FROM UserPermissionAccess WHERE PermissionsQueryAllFiles = false") == 1


def test_tasks_have_no_view_all_records(org, web):
    org.add_object(catalog.task()).private.update(org.fill("Task", 3)[1:])
    org.permissions.view_all_data, org.permissions.view_all_records = False, {"Task"}
    assert outcome(web, "SELECT Id FROM Task") == 1
    assert outcome(web, "SELECT Id FROM ObjectPermissions WHERE SobjectType = 'Task'") == 0


def test_setup_objects_need_view_setup(org, web):
    org.add_object(catalog.setup_audit_trail())
    org.faults.metering_error("query")
    assert [outcome(web, "SELECT Id FROM SetupAuditTrail") for _ in range(2)] == ["TXN_SECURITY_METERING_ERROR", 0]
    org.permissions.view_setup = False
    assert outcome(web, "SELECT Id FROM SetupAuditTrail") == "INVALID_TYPE"


def test_only_an_org_with_the_add_on_has_a_monthly_entitlement(org, web):
    assert "MonthlyPlatformEventsUsageEntitlement" not in web.call("limits")
    org.bus.monthly_entitlement, org.bus.used_this_month = 3_750_000, 50_000
    assert web.call("limits")["MonthlyPlatformEventsUsageEntitlement"] == {"Max": 3_750_000, "Remaining": 3_700_000}
