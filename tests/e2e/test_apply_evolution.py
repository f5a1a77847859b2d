"""`apply` changes tables with no org to ask, and a later `follow` takes them over."""

import json
from decimal import Decimal

import pytest

from harness import assert_mirror_equals_org
from harness.following import column_state, following, on_sqlite, schema_changes
from harness.recorded import FIRST, SECOND, THIRD, assert_stored, inner, json_lines, payload
from org import Field


def created(number, record_id, schema, **fields):
    return inner(payload(number, "CREATE", record_id, fields), number + 1, schema)


def recorded(org):
    return "".join(event.bayeux() + "\n" for event in org.bus.events)


@pytest.fixture
def schemas(tmp_path):
    (tmp_path / "schemas").mkdir()
    return tmp_path / "schemas"


def test_under_a_new_schema_id_a_value_of_another_type_retypes_its_column(sfmirror, target):
    events = [created(0, FIRST, "a", Code__c=12), created(1, SECOND, "b", Code__c="A-13", Tier__c=True)]
    sfmirror.run("apply", "-", stdin=json_lines(events))
    assert_stored(target, "account", FIRST, code__c__old1=12, tier__c=None)
    assert_stored(target, "account", SECOND, code__c="A-13", tier__c=True)
    changes = schema_changes(target)
    assert {("Code__c", "retyped"), ("Tier__c", "added")} <= set(changes)

    sfmirror.run("apply", "-", stdin=json_lines([*events, created(2, THIRD, "a", Code__c=14)]))
    assert schema_changes(target) == changes, "an older schema that comes back changes nothing"
    assert_stored(target, "account", THIRD, code__c="14")


@on_sqlite
def test_under_the_same_schema_id_a_misfit_only_queues_a_repair(sfmirror, target):
    sfmirror.run("apply", "-", stdin=json_lines([
        created(0, FIRST, "a", Code__c=12), created(1, SECOND, "a", Name="Kept", Code__c="A-13")]))
    assert_stored(target, "account", SECOND, name="Kept", code__c=None)
    assert target.query("SELECT id FROM _sfmirror_repair") == [(SECOND,)]
    assert "code__c__old1" not in target.columns("account")


def test_avro_schemas_add_and_retype_columns(sfmirror, org, target, schemas):
    org.add_field("Account", Field("Code__c"))
    account = org.create("Account", Name="First", Code__c="007")
    org.retype_field("Account", "Code__c", "double", convert=Decimal)
    org.add_field("Account", Field("Due__c", "date"))
    org.update(account, Code__c="8.5", Due__c="1969-07-20")
    for number, schema in enumerate(org.schemas.values()):
        (schemas / f"{number}.avsc").write_text(schema.json)

    sfmirror.run("apply", "--schemas", schemas, "-", stdin=recorded(org))

    assert_mirror_equals_org(target, org, "Account")
    assert_stored(target, "account", account, code__c__old1="007")


@on_sqlite
def test_a_newer_describe_adds_and_retypes_columns(sfmirror, org, target, schemas):
    def apply():
        (schemas / "Account.json").write_text(json.dumps(org.describe("Account")))
        sfmirror.run("apply", "--schemas", schemas, "-", stdin=recorded(org))

    account = org.create("Account", Name="First", AccountNumber="007")
    apply()
    org.retype_field("Account", "AccountNumber", "double", convert=Decimal)
    org.add_field("Account", Field("Due__c", "date"))
    org.update(account, AccountNumber=8, Due__c="2020-02-03")
    apply()
    assert_mirror_equals_org(target, org, "Account")
    assert sorted(schema_changes(target)) == [("AccountNumber", "retyped"), ("Due__c", "added")]


def test_follow_takes_over_the_tables_that_apply_made(sfmirror, org, target):
    org.add_field("Account", Field("Due__c", "date"))
    org.add_field("Account", Field("Gone__c"))
    org.fill("Account", 2)
    kept = org.create("Account", Name="Kept", Due__c="2020-02-03", Gone__c="Still here")
    purged = org.create("Account", Name="Purged")
    sfmirror.run("apply", "-", stdin=recorded(org))
    assert target.object_state("Account") == "partial"
    target.execute("CREATE VIEW names AS SELECT name FROM account")
    org.remove_field("Account", "Gone__c")
    org.delete(purged, purge=True)
    org.advance_clock(60)

    with following(sfmirror, org, target) as follow:
        org.update(kept, Name="Streamed")
        follow.catch_up()

    assert (target.object_state("Account"), column_state(target, "Gone__c")) == ("live", "retired")
    assert_stored(target, "account", kept, gone__c="Still here", due__c="2020-02-03")
    assert target.count("names") == len(org.ids("Account"))
    assert target.checkpoint(file=True)["events"] == 2
