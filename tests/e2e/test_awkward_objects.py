"""Objects whose names, width or missing features get in the way."""

import pytest

from harness import assert_mirror_equals_org
from harness.compare import column_name, table_name
from harness.following import (REPAIR, findings, following, no_reads, on_postgres, on_sqlite, on_two_pairs,
                               prefer_bulk)
from org import Field, SObject, catalog

LONG_STEM = "a_namespace__A_Name_That_Goes_On_And_On_Until_It_Is_Far_Too_Long_For_SQL"


def wide_row(sobject, value):
    return {field.name: value for field in sobject.fields if field.name.endswith("__c")}


def test_reserved_words_as_tables_and_columns(sfmirror, org, target):
    org.add_object(catalog.user())
    org.add_object(SObject("Order", [Field("Name"), Field("Table", "int"), Field("Primary")]))
    org.add_object(SObject("Group", [Field("Name"), Field("Default", "boolean")], cdc=False))
    loaded = {name: org.fill(name, 2) for name in ("Case", "User", "Order", "Group")}
    with following(sfmirror, org, target, "Account,Case,User,Order,Group", poll_every="200ms") as follow:
        org.update(loaded["User"][0], LastName="Berg", City="Oslo")
        org.update(loaded["Group"][0], Default=True)
        org.delete(loaded["Case"][0])
        org.add_field("Order", Field("Column"), {loaded["Order"][0]: "Loaded"})
        org.update(loaded["Order"][1], Table=3, Primary="Here")
        follow.catch_up()


def test_long_names_are_shortened_apart_and_alike_on_both_databases(sfmirror, org, make_target):
    name, fields = LONG_STEM + "__c", [f"{LONG_STEM}_{number}__c" for number in (1, 2)]
    org.add_object(SObject(name, [Field(field) for field in fields]))
    record, = org.fill(name, 1, lambda n: dict(zip(fields, "12")))
    names = []
    for kind, new_type in (("sqlite", "double"), ("postgres", "string")):
        target = make_target(kind)
        sfmirror.settings["target"] = target.url
        with following(sfmirror, org, target, f"Account,{name}") as follow:
            org.retype_field(name, fields[0], new_type, convert=str)
            org.update(record, **{fields[1]: kind})
            follow.catch_up()
        org.drop_connections()
        table = table_name(target, name)
        names.append({table, *target.columns(table)})
        assert column_name(target, name, fields[0]) != column_name(target, name, fields[1])
    assert names[0] == names[1]
    assert max(map(len, names[0])) == 63
    assert sum(column.endswith("__old1") for column in names[0]) == 1


@pytest.mark.parametrize("target, read", [("sqlite", "rest"), ("postgres", "rest"), ("sqlite", "bulk")],
                         indirect=["target"])
def test_eight_hundred_fields_load_stream_and_repair(sfmirror, org, target, read):
    wide = org.add_object(catalog.wide())
    # 800 values of eight bytes come close to the 8 KB that PostgreSQL allows a row.
    records = org.fill(wide.name, 3, lambda n: wide_row(wide, f"Loaded {n}"))
    if read == "bulk":
        prefer_bulk(org)
    with following(sfmirror, org, target, "Account,Wide__c") as follow:
        follow.catch_up(all_fields=True)
        org.update(records[0], **wide_row(wide, "Streamed"))
        with org.transaction(gap=True) as transaction:
            transaction.update(records[1], **wide_row(wide, "Repaired"))
        follow.catch_up()
    assert bool(org.bulk.jobs) == (read == "bulk")
    assert not findings(sfmirror, "problems")


@on_postgres
def test_a_row_too_large_for_postgres_is_set_aside_until_it_fits(sfmirror, org, target):
    wide = org.add_object(catalog.wide())
    with following(sfmirror, org, target, "Account,Wide__c") as follow:
        with org.transaction() as transaction:
            large = transaction.create(wide.name, **wide_row(wide, "Too short for TOAST"))
            small = transaction.create(wide.name, **wide_row(wide, "Fits"))
        follow.wait_until(lambda: target.row("wide__c", small))
        assert target.query("SELECT DISTINCT object, id FROM _sfmirror_rejected") == [(wide.name, large)]
        assert findings(sfmirror, "problems")["rejected"]["hint"]

        org.update(large, **wide_row(wide, "Fits now"))
        follow.catch_up()
        assert not findings(sfmirror, "problems")


def test_past_the_column_limit_it_points_to_exclude(sfmirror, org, target):
    org.fill(org.add_object(catalog.wide(2100)).name, 1)
    run = sfmirror.run("backfill", "Wide__c", expect=5)
    assert "Wide__c" in run.stderr and "limit" in run.stderr and "exclude" in run.stderr

    sfmirror.run("backfill", "Wide__c", exclude="Wide__c.*_1*,Wide__c.*_2*")
    assert target.count("wide__c") == 1


@on_sqlite
def test_an_object_that_bulk_refuses_is_read_by_rest(sfmirror, org, target):
    org.fill(org.add_object(catalog.case_status()).name, 5)
    prefer_bulk(org)
    sfmirror.run("backfill", "CaseStatus")
    assert org.requests("POST .*jobs/query") and not org.bulk.jobs
    assert_mirror_equals_org(target, org, "CaseStatus", all_fields=True)


@on_sqlite
@pytest.mark.parametrize("without", [
    pytest.param(["SystemModstamp"], id="last-modified-date"),
    pytest.param(["SystemModstamp", "LastModifiedDate"], id="created-date"),
    pytest.param(["SystemModstamp", "LastModifiedDate", "CreatedDate", "IsDeleted"], id="no-time-at-all")])
def test_an_object_without_systemmodstamp_is_kept_current(sfmirror, org, target, without):
    org.add_object(SObject("Odd__c", [Field("Name")], cdc=False, without=without))
    changed, _ = org.fill("Odd__c", 2)
    sfmirror.run("backfill", "Odd__c")
    org.update(changed, Name="Changed")
    org.create("Odd__c", Name="New")
    sfmirror.run("backfill", "Odd__c")
    assert_mirror_equals_org(target, org, "Odd__c", all_fields=True)


@on_sqlite
def test_each_bit_of_a_bitmap_names_its_own_field(sfmirror, org, target):
    wide = org.add_object(catalog.wide(70))
    record, = org.fill(wide.name, 1, lambda n: wide_row(wide, "Kept"))
    slots = org.event_schema(wide.name).slots
    with following(sfmirror, org, target, "Account,Wide__c") as follow, no_reads(org):
        for position in (1, 7, 8, 63, 64, 65):
            org.update(record, **{slots[position - 1].field.name: None})
            follow.catch_up()


@on_two_pairs
def test_a_compounds_parts_change_and_clear_one_at_a_time(sfmirror, org, target, transport):
    contact, = org.fill("Contact", 1, lambda n: {
        "Salutation": "Dr.", "FirstName": "Ana", "LastName": "Lind", "MailingCity": "Oslo", "MailingState": "Viken"})
    employee, = org.fill("Employee__c", 1, lambda n: {
        "Desk__Latitude__s": 1, "Desk__Longitude__s": 2, "Home__City__s": "Oslo", "Home__CountryCode__s": "NO"})
    prefer_bulk(org)
    with following(sfmirror, org, target, "Account,Contact,Employee__c") as follow:
        follow.catch_up()
        columns = target.columns("contact"), target.columns("employee__c")
        repairs = len(org.requests(REPAIR))
        org.update(contact, FirstName="Eva", MailingCity=None)
        org.update(employee, Desk__Latitude__s="3.5", Home__City__s=None)
        follow.catch_up()
        org.update(contact, FirstName=None)
        follow.catch_up()
    assert org.bulk.jobs and len(org.requests(REPAIR)) == repairs
    assert (target.columns("contact"), target.columns("employee__c")) == columns
