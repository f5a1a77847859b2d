"""SOQL conditions as users write them, by REST and by Bulk."""

from datetime import date, datetime, timedelta, timezone

import pytest

from . import Org, catalog
from .conftest import HttpClient
from .date_literals import days_of

NOW = datetime(2026, 5, 13, 12, tzinfo=timezone.utc)  # a Wednesday
OF_ACME = "Account__c IN (SELECT Id FROM Account WHERE Name = 'acme')"


@pytest.fixture(scope="module")
def staffed():
    with Org([*catalog.standard_objects(), catalog.user()]) as org:
        org.advance_clock(NOW.timestamp() - org.time())
        acme = org.create("Account", Name="Acme", BillingCountry="DE", OwnerId=org.create("User", LastName="Boss"))
        branch = org.create("Account", Name="Branch", ParentId=acme)
        org.create("Employee__c", Name="Ann", Account__c=acme, Active__c=True, Salary__c=100, Hired__c="2026-04-01",
                   Reviewed__c=NOW, Code__c="50%_off", Skills__c="C;SQL", Shift__c="08:00:00")
        org.create("Employee__c", Name="Bob", Account__c=branch, Salary__c=10.5, Hired__c="2026-03-31",
                   Reviewed__c="2026-05-12T23:00:00Z", Code__c="O'Neil\nJr", Skills__c="C")
        org.create("Employee__c", Name="Cy")
        web = HttpClient(org)
        yield org, web
        web.connection.close()


def ask(web, condition):
    return web.call("query", q=f"SELECT Name FROM Employee__c WHERE {condition}")


@pytest.mark.parametrize("condition, names", [
    ("name = 'ANN' or (not Salary__c < 50)", "Ann Cy"),
    ("(Name = 'Ann' OR Name = 'Bob') AND Active__c = FALSE", "Bob"),
    ("Name NOT IN ('ann', 'BOB')", "Cy"), ("Salary__c != 10.5", "Ann Cy"), ("Code__c = ''", "Cy"),
    ("Salary__c = null", "Cy"), ("Active__c != null", "Ann"), ("Code__c LIKE '%'", "Ann Bob"),
    (r"Code__c LIKE '%\%\_O_F'", "Ann"), (r"Code__c = 'o\'neil\njr'", "Bob"),
    ("Skills__c INCLUDES ('sql;c', 'Go')", "Ann"), ("Skills__c EXCLUDES ('SQL')", "Bob Cy"),
    ("Annual_Salary__c > 1000", "Ann"), ("Shift__c < 09:00:00.000Z", "Ann"),
    ("Hired__c >= 2026-04-01", "Ann"), ("Hired__c = THIS_QUARTER", "Ann"), ("Hired__c != this_quarter", "Bob Cy"),
    ("Hired__c < THIS_QUARTER", "Bob"), ("Hired__c <= THIS_QUARTER", "Ann Bob"), ("Hired__c > LAST_QUARTER", "Ann"),
    ("Hired__c = LAST_N_DAYS:42", "Ann"), ("Hired__c >= LAST_N_DAYS : 43", "Ann Bob"), ("Reviewed__c = TODAY", "Ann"),
    ("CALENDAR_MONTH(Hired__c) = 3", "Bob"), ("DAY_ONLY(Reviewed__c) = 2026-05-12", "Bob"),
    ("Account__r.BillingCountry = 'de'", "Ann"), ("account__r.parent.owner.Name = 'Boss'", "Bob"),
    ("Account__r.Id = null", "Cy"), ("Account__r.IsDeleted = false", "Ann Bob Cy"),
    (f"({OF_ACME}) AND Name != null", "Ann"), (f"({OF_ACME} AND Name != null)", "Ann"),
    (OF_ACME.replace(" IN", " NOT IN"), "Bob Cy")])
def test_a_condition_selects_its_rows(staffed, condition, names):
    org, web = staffed
    assert [record["Name"] for record in ask(web, condition)["records"]] == names.split()
    job = web.call("jobs/query", {"operation": "query", "query": f"SELECT Name FROM Employee__c WHERE {condition}"})
    web.call(f"jobs/query/{job['id']}")
    assert web.call(f"jobs/query/{job['id']}/results").replace('"', "").split()[1:] == names.split()


@pytest.mark.parametrize("condition, message", [
    ("Name = 'a' AND Name = 'b' OR Name = 'c'", "unexpected token"), (r"Name = 'a\x'", "Invalid string literal"),
    ("Hired__c = 'TODAY'", "must be of type date"), ("Hired__c = LAST_N_DAYS:9999999", "Invalid date"),
    ("Salary__c LIKE '1%'", "invalid operator"), ("Name INCLUDES ('a')", "multipicklist"),
    ("Notes__c = 'a'", "can not be filtered"), ("Account__r.Description = 'a'", "can not be filtered"),
    ("Account.Name = 'a'", "Didn't understand relationship"), ("Account__r.Nothing = 1", "No such column"),
    (f"({OF_ACME} AND Name = 'a') AND Name = 'b'", "top level"), (f"{OF_ACME} OR Name = 'a'", "'OR' operator"),
    (f"NOT {OF_ACME}", "top level"), (" AND ".join([OF_ACME] * 3), "Maximum 2"),
    ("Account__c IN (SELECT Id FROM Account WHERE Id IN (SELECT AccountId FROM Case))", "Nesting"),
    ("Id IN (SELECT Id FROM Employee__c)", "same object"), ("Name IN (SELECT Name FROM Account)", "id or reference"),
    ("Account__c IN (SELECT Id FROM Account LIMIT 1)", "LIMIT")])
def test_a_condition_is_refused(staffed, condition, message):
    assert message in ask(staffed[1], condition)[0]["message"]


def test_days_are_those_of_the_users_time_zone(staffed, monkeypatch):
    org, web = staffed
    monkeypatch.setattr(org, "time_zone", timezone(timedelta(hours=2)))
    assert ask(web, "Reviewed__c = TODAY")["totalSize"] == 2


@pytest.mark.parametrize("literal, first, after", [
    ("YESTERDAY", "2026-05-12", "2026-05-13"), ("LAST_N_DAYS:2", "2026-05-11", "2026-05-14"),
    ("NEXT_N_DAYS:2", "2026-05-14", "2026-05-16"), ("THIS_WEEK", "2026-05-10", "2026-05-17"),
    ("LAST_N_MONTHS:5", "2025-12-01", "2026-05-01"), ("N_QUARTERS_AGO:2", "2025-10-01", "2026-01-01"),
    ("NEXT_FISCAL_YEAR", "2027-01-01", "2028-01-01")])
def test_a_date_literal_is_a_range_of_days(literal, first, after):
    assert days_of(literal, NOW.date()) == (date.fromisoformat(first), date.fromisoformat(after))
