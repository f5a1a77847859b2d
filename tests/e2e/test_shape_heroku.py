"""Tables with Heroku Connect's columns, types and indexes."""

import json
import subprocess
import sys
from datetime import datetime

import pytest

from harness.following import findings, following, on_postgres
from harness.history import EMPLOYEE
from org import Field

pytestmark = on_postgres

DJANGO_APPLICATION = """
import json, sys
import django
from django.conf import settings
from django.db import models

settings.configure(USE_TZ=False, TIME_ZONE="Asia/Tokyo", DATABASES={"default": {
    "ENGINE": "django.db.backends.postgresql", "HOST": "127.0.0.1", "PORT": sys.argv[1], "NAME": sys.argv[2],
    "USER": sys.argv[2]}})
django.setup()

class Synced(models.Model):
    sf_id = models.CharField(max_length=18, db_column="sfid", unique=True)
    system_mod_stamp = models.DateTimeField(db_column="systemmodstamp")
    is_deleted = models.BooleanField(db_column="isdeleted")
    last_operation = models.CharField(max_length=32, db_column="_hc_lastop", null=True)
    error = models.TextField(db_column="_hc_err", null=True)
    class Meta:
        abstract, managed, app_label = True, False, "shop"

class Account(Synced):
    name = models.CharField(max_length=255)
    employees = models.IntegerField(db_column="numberofemployees")
    revenue = models.FloatField(db_column="annualrevenue")
    class Meta(Synced.Meta):
        db_table = 'salesforce"."account'

class Case(Synced):
    account = models.ForeignKey(Account, models.DO_NOTHING, to_field="sf_id", db_column="accountid")
    closed = models.DateTimeField(db_column="closeddate")
    class Meta(Synced.Meta):
        db_table = 'salesforce"."case'

case = Case.objects.select_related("account").get(is_deleted=False)
account = case.account
print(json.dumps([account.pk, account.name, account.employees, account.revenue, case.closed.isoformat(), case.error]))
"""


@pytest.fixture(autouse=True)
def heroku_shape(sfmirror):
    sfmirror.settings.update(shape="heroku", objects="Account")


def numbers(target):
    return dict(target.query("SELECT sfid, id FROM account"))


def test_columns_types_and_indexes(sfmirror, org, target):
    org.fill("Employee__c", 70, lambda n: {**EMPLOYEE, "Salary__c": "1234567890123456.78"})
    target.execute(f"ALTER ROLE {target.role} SET TimeZone = 'America/New_York'")
    sfmirror.settings.update(objects="Account,Employee__c", index="Account.Name")
    sfmirror.run("backfill")

    assert target.columns("account").items() >= {
        "id": "integer", "sfid": "character varying(18)", "isdeleted": "boolean", "name": "character varying(255)",
        "systemmodstamp": "timestamp without time zone", "_systemmodstamp": "timestamp without time zone",
        "_hc_lastop": "character varying(32)", "_hc_err": "text", "description": "text", "numberofemployees": "integer",
        "annualrevenue": "double precision", "ownerid": "character varying(18)",
        "_synced_at": "timestamp with time zone"}.items()
    assert dict(target.query("SELECT indexname, indexdef LIKE '%UNIQUE%' FROM pg_indexes WHERE tablename = 'account'")
                ) == {"account_pkey": True, "hcu_idx_account_sfid": True, "hc_idx_account_systemmodstamp": False,
                      "hc_idx_account_name": False}
    assert target.query("SELECT DISTINCT reviewed__c, isdeleted, _hc_lastop, _hc_err, systemmodstamp = _systemmodstamp"
                        " FROM employee__c") == [(datetime(2024, 2, 29, 23, 59, 59), False, None, None, True)]

    before = target.query("SELECT id, _synced_at FROM employee__c ORDER BY id")
    sfmirror.run("backfill", "--full")
    assert target.query("SELECT id, _synced_at FROM employee__c ORDER BY id") == before
    sfmirror.run("verify")

    types = target.columns("account")
    target.execute("DROP TABLE account")
    sfmirror.run("backfill")
    assert target.columns("account") == types


def test_numbers_outlast_updates_reloads_and_refusals(sfmirror, org, target):
    accounts = org.fill("Account", 80, lambda n: {"Name": f"Account {n}"})
    with following(sfmirror, org, target) as follow:
        before = numbers(target)
        last_drawn = target.value("SELECT last_value FROM account_id_seq")
        target.execute("ALTER TABLE account ADD CONSTRAINT polite CHECK (name <> 'Rude')")
        with org.transaction() as transaction:
            transaction.update(accounts, Phone="1")
            transaction.update(accounts[7], Name="Rude")
        follow.wait_for_rest()
    assert "rejected" in findings(sfmirror, "problems")
    target.execute("ALTER TABLE account DROP CONSTRAINT polite")
    org.drift(accounts, Website="drifted")
    sfmirror.run("backfill", "--full")

    sfmirror.run("verify")
    assert numbers(target) == before
    assert target.value("SELECT last_value FROM account_id_seq") == last_drawn


def test_the_stamp_follows_events_and_never_goes_back(sfmirror, org, target):
    account, = org.fill("Account", 1, lambda n: {"Name": "Old"})

    def stamps():
        return target.query("SELECT systemmodstamp, _systemmodstamp, _commit_at AT TIME ZONE 'UTC' FROM account"
                            " WHERE sfid = ?", account)[0]

    with following(sfmirror, org, target) as follow:
        loaded = stamps()[1]
        org.update(account, Name="New")
        follow.wait_for_rest()
    shown, real, committed = stamps()
    assert shown == committed > real == loaded

    org.advance_clock(3600)
    with org.transaction(silent=True) as transaction:
        transaction.update(account, Name="Silent")
    sfmirror.run("backfill")
    latest, real, _ = stamps()
    assert latest == real > committed

    with org.transaction(silent=True, at=loaded.isoformat() + "Z") as transaction:
        transaction.update(account, Name="Back-dated")
    sfmirror.run("backfill", "--full")
    assert stamps()[:2] == (latest, loaded)


def test_narrow_columns_are_widened_unless_a_view_is_in_the_way(sfmirror, org, target):
    for name in ("Code__c", "Tag__c", "Shown__c"):
        org.add_field("Account", Field(name, length=3))
    account, other = org.fill("Account", 2, lambda n: {"Name": "A", "Code__c": "äöü", "NumberOfEmployees": 1})
    with following(sfmirror, org, target) as follow:
        assert target.columns("account")["code__c"] == "character varying(3)"
        org.update(account, Code__c="abcd", Tag__c="äöüß")
        follow.wait_for_rest()
        assert target.query("SELECT code__c, tag__c FROM account WHERE sfid = ?", account) == [("abcd", "äöüß")]

        org.retype_field("Account", "NumberOfEmployees", "double", lambda value: value)
        org.update(account, NumberOfEmployees="2.5")
        follow.wait_for_rest()
        assert target.value("SELECT numberofemployees FROM account WHERE sfid = ?", account) == 2.5

        target.execute("CREATE VIEW shop_window AS SELECT shown__c FROM account")
        with org.transaction() as transaction:
            transaction.update(account, Shown__c="too long")
            transaction.update(other, Shown__c="ok")
        follow.wait_for_rest()
    assert target.query("SELECT shown__c FROM account WHERE shown__c IS NOT NULL") == [("ok",)]
    assert "the view shop_window" in findings(sfmirror, "problems")["rejected"]["message"]

    target.execute("DROP VIEW shop_window")
    sfmirror.run("backfill")
    sfmirror.run("verify")
    sfmirror.run("status")


def test_a_django_model_reads_the_mirror(sfmirror, org, target):
    account = org.create("Account", Name="Acme", NumberOfEmployees=12, AnnualRevenue="0.5")
    org.create("Case", AccountId=account, ClosedDate="2024-03-01T10:00:00Z")
    sfmirror.run("backfill", objects="Account,Case")
    printed = subprocess.run([sys.executable, "-c", DJANGO_APPLICATION, str(target.cluster.port), target.database],
                             stdout=subprocess.PIPE, check=True).stdout
    assert json.loads(printed) == [1, "Acme", 12, 0.5, "2024-03-01T10:00:00", None]
