"""Labels, help, lookups, formulas and picklists are kept in SQL, and `catalog` prints them."""

import jinja2
import pytest
import yaml
from harness.following import of_object, on_sqlite
from org import Field, SObject, catalog

AWKWARD = ['He said: "no" # or \'yes\'', "two\nlines \\ and\ta tab", "{{ env_var('HOME') }}", "{% if %} {# {",
           "{% endraw %}{{ 1 + 1 }}{%- endraw %}", "- [a]: *b\u2028\x85\x7f\uffff é 😀", "null"]


@pytest.fixture
def job(sfmirror, org):
    org.add_object(SObject("Job__c", [
        Field("Name", label="Job name", help="What it is called"), catalog.lookup("OwnerId", "Group", "User"),
        Field("Stage__c", "picklist", picklist=("New", ("Wip", "In progress"), ("Old", "Retired", False))),
        Field("Secret__c", "picklist", picklist=("Hush",), help="Hush"),
        Field("Twice__c", "double", formula=lambda org, row: 2, formula_text="1 + 1")], label="Job"), select=False)
    sfmirror.settings.update(objects="Job__c")
    return "Job__c"


def column(target, field):
    return tuple(target.query("SELECT label, help, reference_to, formula FROM _sfmirror_column WHERE field = ?",
                              field)[0])


def picklist(target, field):
    rows = target.query("SELECT value, label, active FROM _sfmirror_picklist WHERE field = ? ORDER BY position", field)
    return [(value, label, bool(active)) for value, label, active in rows]


def assert_label(target, label):
    assert of_object(target, "Job__c", "label") == label
    if target.kind == "postgres":
        assert target.value("SELECT obj_description('job__c'::regclass)") == label


def test_it_is_stored_and_kept_current(sfmirror, org, target, job):
    sfmirror.run("backfill")
    assert_label(target, "Job")
    assert column(target, "Name") == ("Job name", "What it is called", None, None)
    assert column(target, "OwnerId")[2] == "Group,User"
    assert column(target, "Twice__c")[3] == "1 + 1"
    assert picklist(target, "Stage__c") == [
        ("New", "New", True), ("Wip", "In progress", True), ("Old", "Retired", False)]

    with sfmirror.start("follow", poll=job, refresh_every="300ms") as follow:
        follow.wait_until(lambda: target.checkpoint()["state"] == "polling")
        org.objects[job].label = "Work's end"
        org.alter_field(job, "Name", help="Renamed")
        org.alter_field(job, "Stage__c", picklist=("Done", "New"))
        follow.wait_until(lambda: picklist(target, "Stage__c") == [("Done", "Done", True), ("New", "New", True)])
        follow.wait_until(lambda: assert_label(target, "Work's end") is None)
    assert column(target, "Name")[1] == "Renamed"


@on_sqlite
@pytest.mark.parametrize("was_stored", [False, True])
def test_excluded_fields_stay_out(sfmirror, target, job, was_stored):
    if was_stored:
        sfmirror.run("backfill")
    sfmirror.run("backfill", "--clear-excluded", exclude="Job__c.Secret__c")
    assert not picklist(target, "Secret__c")
    assert not target.query("SELECT 1 FROM _sfmirror_column WHERE help = 'Hush'")
    for form in ("dbt", "json"):
        assert "secret" not in sfmirror.run("catalog", "--format", form).stdout.lower()


def test_texts_stay_text_in_both_formats_and_no_org_is_asked(sfmirror, org, target):
    fields = [Field(f"Odd{number}__c", label=label) for number, label in enumerate(AWKWARD)]
    org.add_object(SObject("Job__c", fields, label=AWKWARD[2]), select=False)
    sfmirror.run("backfill", objects="Job__c,Case")
    calls = len(org.requests(""))

    source, = yaml.safe_load(sfmirror.run("catalog", "--format", "dbt").stdout)["sources"]
    assert source["schema"] == {"sqlite": "main", "postgres": "salesforce"}[target.kind]
    assert source["loaded_at_field"] == "_synced_at" and source["freshness"]["warn_after"]
    assert [table["name"] for table in source["tables"]] == ["case", "job__c"]
    job = source["tables"][1]
    columns = {entry["name"]: entry for entry in job["columns"]}
    assert set(columns) <= set(target.columns("job__c"))
    assert columns["id"]["tests"] == ["unique", "not_null"]
    described = [job, *(columns[field.name.lower()] for field in fields)]
    assert [jinja2.Template(entry["description"]).render() for entry in described] == [AWKWARD[2], *AWKWARD]

    job = sfmirror.run("catalog", "--format", "json").json()["objects"][1]
    assert (job["object"], job["table_name"], job["label"]) == ("Job__c", "job__c", AWKWARD[2])
    assert [entry["label"] for entry in job["columns"] if entry["field"].startswith("Odd")] == AWKWARD
    assert len(org.requests("")) == calls


def test_a_target_with_no_mirror_is_refused(sfmirror, target):
    assert "there is no mirror" in sfmirror.run("catalog", expect=5).stderr
