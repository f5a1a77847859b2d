"""What a client of a whole org relies on: the object list, conditional describes, counts and composite calls."""

import math
from urllib.parse import urlencode

import pytest

from . import Field, Org, SObject, catalog, sales, whole_org
from .conftest import HttpClient


def query_url(text, root="/services/data/"):
    return f"{root}v66.0/queryAll?{urlencode({'q': text})}"


def composite(web, *texts, **options):
    return web.call("composite", {**options, "compositeRequest": [
        {"method": "GET", "url": query_url(text), "referenceId": f"q{n}"} for n, text in enumerate(texts)]})


def statuses(reply):
    return [part["httpStatusCode"] for part in reply["compositeResponse"]]


@pytest.mark.parametrize("header", ["Last-Modified", "Date"])
@pytest.mark.parametrize("path", ["sobjects", "sobjects/Account/describe"])
def test_a_describe_is_not_sent_again_until_it_changes(org, web, path, header):
    web.call(path)
    web.headers["If-Modified-Since"] = web.response.getheader(header)
    assert (web.call(path), web.response.status) == ("", 304)
    org.objects["Account"].label = "Customer"
    assert "Customer" in str(web.call(path))
    web.headers["If-Modified-Since"] = web.response.getheader("Last-Modified")
    assert (web.call(path), web.response.status) == ("", 304)
    assert org.rest.calls == 4


def test_objects_that_come_and_go_change_the_list(org, web):
    def listed():
        names = {entry["name"] for entry in web.call("sobjects")["sobjects"]}
        web.headers["If-Modified-Since"] = web.response.getheader("Last-Modified")
        return names
    before = listed()
    org.add_object(SObject("Late__c", [Field("Name")]))
    assert listed() - before == {"Late__c", "Late__ChangeEvent"}
    org.remove_object("Late__c")
    assert listed() == before


def test_a_describe_has_what_a_catalogue_shows(org, web):
    org.alter_field("Employee__c", "Level__c", label="Grade", help="Set by HR",
                    picklist=("Junior", ("Sr", "Senior"), ("Old", "Retired", False)))
    org.alter_field("Employee__c", "Bonus__c", precision=5, scale=0)
    fields = {field["name"]: field for field in web.call("sobjects/Employee__c/describe")["fields"]}
    level = fields["Level__c"]
    assert (level["label"], level["inlineHelpText"]) == ("Grade", "Set by HR")
    assert [(entry["value"], entry["label"], entry["active"]) for entry in level["picklistValues"]] == [
        ("Junior", "Junior", True), ("Sr", "Senior", True), ("Old", "Retired", False)]
    assert (fields["Bonus__c"]["precision"], fields["Bonus__c"]["scale"]) == (5, 0)
    assert fields["Annual_Salary__c"]["calculatedFormula"] == "Salary__c * 12"
    assert (fields["Account__c"]["referenceTo"], fields["Account__c"]["relationshipName"]) == (
        ["Account"], "Account__r")


def test_record_counts_leave_out_deleted_rows_and_companions_and_can_be_stale(org, web):
    org.add_object(catalog.account_history())
    org.delete(org.fill("Account", 3)[0])
    org.fill("AccountHistory", 1)
    org.fill("Case", 1)
    org.rest.record_counts["Case"] = 9
    assert web.call("limits/recordCount")["sObjects"] == [{"count": 2, "name": "Account"}, {"count": 9, "name": "Case"}]
    assert web.call("limits/recordCount", sObjects="case,Nothing")["sObjects"] == [{"count": 9, "name": "Case"}]
    org.permissions.view_setup = False
    web.call("limits/recordCount")
    assert web.response.status == 403


def test_composite_counts_once_and_each_query_stands_alone(org, web):
    org.fill("Account", 3)
    org.rest.page_size = 2
    texts = ["SELECT Id FROM Account", "SELECT Nothing FROM Case", "SELECT Id FROM Contact"]
    reply = composite(web, *texts)
    assert (statuses(reply), org.rest.calls) == ([200, 400, 200], 1)
    accounts, cases, _ = (part["body"] for part in reply["compositeResponse"])
    assert cases[0]["errorCode"] == "INVALID_FIELD"
    assert len(web.call(accounts["nextRecordsUrl"])["records"]) == 1
    assert [part["body"][0]["errorCode"] for part in composite(web, *texts, allOrNone=True)["compositeResponse"]] == [
        "PROCESSING_HALTED", "INVALID_FIELD", "PROCESSING_HALTED"]
    assert composite(web, *texts * 2)[0]["errorCode"] == "LIMIT_EXCEEDED"
    org.rest.spend_allowance(leaving=1)
    assert statuses(composite(web, *texts[:1] * 5)) == [200] * 5
    assert composite(web, texts[0])[0]["errorCode"] == "REQUEST_LIMIT_EXCEEDED"


def test_faults_strike_one_subrequest(org, web):
    org.faults.error("FROM Case", 400, "QUERY_TIMEOUT", "Too slow")
    assert statuses(composite(web, "SELECT Id FROM Account", "SELECT Id FROM Case")) == [200, 400]
    assert [request.outer.method for request in org.requests("Case")] == ["POST"]
    org.faults.html("FROM Case", 503)
    composite(web, "SELECT Id FROM Account", "SELECT Id FROM Case")
    assert web.response.status == 503


def test_a_batch_counts_each_request(org, web):
    def batch(*names, **options):
        return web.call("composite/batch", {**options, "batchRequests": [
            {"method": "GET", "url": query_url(f"SELECT Id FROM {name}", root="")} for name in names]})
    assert not batch(*["Account"] * 25)["hasErrors"]
    assert org.rest.calls == 25
    assert batch(*["Account"] * 26)[0]["errorCode"] == "LIMIT_EXCEEDED"
    halted = batch("Account", "Nothing", "Case", haltOnError=True)
    assert [result["statusCode"] for result in halted["results"]] == [200, 400, 412]


def test_bulk_jobs_wait_to_start(org, web):
    def state(job):
        return web.call(f"jobs/query/{job}")["state"]
    org.bulk.startup_delay, org.bulk.startup_delays["Case"] = 600, math.inf
    accounts, cases = (web.call("jobs/query", {"operation": "query", "query": f"SELECT Id FROM {name}"})["id"]
                       for name in ("Account", "Case"))
    assert state(accounts) == "UploadComplete"
    org.advance_clock(600)
    assert (state(accounts), state(cases)) == ("JobComplete", "UploadComplete")
    assert (org.bulk.waiting, org.bulk.most_waiting) == (1, 2)
    org.bulk.startup_delays["Case"] = 0
    assert state(cases) == "JobComplete"


def test_a_whole_org_has_every_kind_of_object():
    def error(name):
        return web.call("query", q=f"SELECT Id FROM {name}")[0]["errorCode"]

    with Org([]) as org:
        census, web = whole_org.populate(org, 1000), HttpClient(org)
        listed = {entry["name"]: entry for entry in web.call("sobjects")["sobjects"]}
        names = [name for group in vars(census).values() for name in group]
        assert sorted(listed) == sorted(name for name in names if name not in census.unreadable)
        assert len({listed[name]["keyPrefix"] for name in census.ordinary}) == len(census.ordinary) == 1000
        assert {name for name in org.objects if org.bus.is_selected(name)} == set(census.streamed)
        assert {name for name in listed if not listed[name]["queryable"]} == {
            *census.not_queryable, *census.platform_events, *census.change_events}
        assert {listed[name]["associateEntityType"] for name in census.feeds} == {"Feed"}
        assert listed["Feature_Switch__c"]["customSetting"] and listed["Shipment__x"]["custom"]
        assert {error(name) for name in census.not_queryable} == {"INVALID_TYPE_FOR_OPERATION"}
        assert {error(name) for name in census.needs_filter + census.big} == {"MALFORMED_QUERY"}
        assert {error(name) for name in census.unreadable} == {"INVALID_TYPE"}
        assert web.call("query", q=f"SELECT Id FROM {census.polled[-1]}")["totalSize"] == 2
        assert len(org.describe(whole_org.WIDE)["fields"]) > 800
        assert all(org.object_of(org.ids(name)[0]).name == name for name in census.histories)
        web.connection.close()


def test_the_sales_objects_send_events_without_the_per_user_dates():
    with Org(sales.objects()) as org:
        with org.transaction() as transaction:
            transaction.create("Opportunity", Name="Deal", Amount=5, FiscalYear=2026, LastViewedDate=org.now())
            transaction.create("Lead", LastName="Ng", CountryCode="NO")
            transaction.create("Order", BillingStateCode="CA", ShippingCity="Oslo")
            for name in ("OpportunityLineItem", "User", "Product2", "Campaign"):
                transaction.create(name)
        assert len(transaction.events) == 7
        for event in transaction.events:
            assert event.avro_payload and "LastViewedDate" not in event.schema.json
            assert {"LastViewedDate", "LastReferencedDate"} < {
                field["name"] for field in org.describe(event.entity)["fields"]}
        assert '"CountryCode":"NO"' in transaction.events[1].bayeux()
