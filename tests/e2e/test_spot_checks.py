"""Values that change with no event and no new stamp."""

import re

import pytest

from harness import assert_mirror_equals_org, wait_until
from harness.following import REPAIR, column_state, following, on_two_pairs
from org import Field, SObject, catalog

QUICK_REFRESHES = {"refresh_every": "1s"}


def a_day_later(org, sfmirror, **settings):
    """A `backfill` for which a refresh is due."""
    org.advance_clock(25 * 3600)
    return sfmirror.run("backfill", **settings)


def reloaded(process):
    return re.findall(r"(\w+\.\w+) differs from the org", process.stderr)


def accounts_with_a_region(org, count, region=lambda n: f"Secret {n}"):
    org.add_field("Account", Field("Region__c"))
    return org.fill("Account", count, lambda n: {"Name": f"Account {n}", "Region__c": region(n)})


def test_backfill_loads_a_replaced_field_again(sfmirror, org, target):
    ids = accounts_with_a_region(org, 5)
    sfmirror.run("backfill", objects="Account")
    org.remake_field("Account", "Region__c", values={ids[0]: "Secret and new"})

    run = a_day_later(org, sfmirror, objects="Account")

    assert_mirror_equals_org(target, org, "Account", all_fields=True)
    assert reloaded(run) == ["Account.Region__c"]
    assert "in 5 of 5 rows" in run.stderr and "Secret" not in run.stderr
    assert column_state(target, "Region__c") == "live"


@on_two_pairs
def test_follow_loads_a_replaced_field_again_by_the_next_refresh(sfmirror, org, target, transport):
    accounts_with_a_region(org, 5)
    with following(sfmirror, org, target, **QUICK_REFRESHES) as follow:
        org.remake_field("Account", "Region__c")
        follow.catch_up()
        assert reloaded(follow.process) == ["Account.Region__c"]


@on_two_pairs
def test_a_new_schema_id_with_the_same_fields_brings_a_spot_check_at_once(sfmirror, org, target, transport):
    ids = accounts_with_a_region(org, 5)
    org.add_field("Account", [Field(f"Later_{n}__c") for n in range(3)])
    with following(sfmirror, org, target) as follow:
        before = org.bus.events[-1].schema.id
        # The new field takes another place in the event schema.
        org.remove_field("Account", "Region__c")
        org.add_field("Account", Field("Region__c"), values={ids[1]: "North"})
        org.update(ids[0], Phone="1")
        assert org.bus.events[-1].schema.id != before
        follow.catch_up()
        assert reloaded(follow.process) == ["Account.Region__c"]


def test_a_value_that_only_one_row_has_is_in_the_sample(sfmirror, org, target):
    """The table is wide and long enough to be looked through in several steps."""
    flags = [Field(f"Flag_{n}__c", "boolean") for n in range(3)]
    org.add_object(SObject("Sparse__c", [flags, [Field(f"Text_{n}__c") for n in range(90)]]))
    rare = {7: {"Text_0__c": "first"}, 2345: {"Flag_1__c": True}, 4199: {"Text_89__c": "last"}}
    org.fill("Sparse__c", 4200, lambda n: rare.get(n, {}))
    sfmirror.run("backfill", objects="Sparse__c")
    for name in ("Text_0__c", "Flag_1__c", "Text_89__c"):
        org.remake_field("Sparse__c", name)

    run = a_day_later(org, sfmirror, objects="Sparse__c")

    assert sorted(reloaded(run)) == ["Sparse__c.Flag_1__c", "Sparse__c.Text_0__c", "Sparse__c.Text_89__c"]
    assert not target.value("SELECT count(*) FROM sparse__c"
                            " WHERE text_0__c IS NOT NULL OR text_89__c IS NOT NULL OR flag_1__c")
    sample, = org.requests(REPAIR)
    assert 200 <= sum(record_id in sample.text for record_id in org.ids("Sparse__c")) <= 220


def test_values_in_a_column_that_was_empty_are_found(sfmirror, org, target):
    ids = accounts_with_a_region(org, 20, region=lambda n: None)
    sfmirror.run("backfill", objects="Account")
    org.drift(ids[11], Region__c="South")

    a_day_later(org, sfmirror, objects="Account")

    assert_mirror_equals_org(target, org, "Account", all_fields=True)


def test_an_equal_table_costs_one_call_and_no_write(sfmirror, org, target):
    org.fill("Employee__c", 3, lambda n: {
        "Name": "x\r\ny", "Tenure__c": 0.1 + n, "Salary__c": 1234567890123456.78, "Hired__c": "2020-02-29",
        "Reviewed__c": "2020-02-29T08:15:30Z", "Shift__c": "08:15:30", "Skills__c": "a;b", "Active__c": True})
    sfmirror.run("backfill", objects="Employee__c")
    before = target.rows("employee__c")

    run = a_day_later(org, sfmirror, objects="Employee__c")

    assert len(org.requests(REPAIR)) == 1
    assert reloaded(run) == [] and "column load" not in run.stderr
    assert target.rows("employee__c") == before


def test_changes_on_their_way_cause_no_load(sfmirror, org, target):
    changed, deleted, _ = accounts_with_a_region(org, 3)
    sfmirror.run("backfill", objects="Account")

    def change():
        org.update(changed, Region__c="Newer")
        org.delete(deleted)
    meanwhile = org.faults.before(REPAIR, change)
    run = a_day_later(org, sfmirror, objects="Account")

    assert meanwhile.hits == 1
    assert reloaded(run) == [] and "column load" not in run.stderr


@on_two_pairs
def test_an_event_that_overtakes_the_sample_causes_no_load(sfmirror, org, target, transport):
    changed, _ = accounts_with_a_region(org, 2)
    with following(sfmirror, org, target, **QUICK_REFRESHES) as follow:
        sample = org.faults.hold(f"{REPAIR}.*{changed}")
        sample.wait()
        finished = follow.process.stderr.count("spot check finished")
        org.update(changed, Region__c="Newer")
        follow.wait_until(lambda: target.row("account", changed)["region__c"] == "Newer")
        sample.release()
        follow.wait_until(lambda: follow.process.stderr.count("spot check finished") > finished)
        assert reloaded(follow.process) == []


def test_a_spot_check_survives_a_crash(sfmirror, org, target):
    accounts_with_a_region(org, 5)
    sfmirror.run("backfill", objects="Account")
    org.remake_field("Account", "Region__c")
    sample = org.faults.hold(REPAIR)
    org.advance_clock(25 * 3600)
    doomed = sfmirror.start("backfill", objects="Account")
    sample.wait()
    doomed.kill()
    sample.release()
    wait_until(target.is_free)

    sfmirror.run("backfill", objects="Account")

    assert_mirror_equals_org(target, org, "Account", all_fields=True)


def drifting_fields():
    """The last is known to no list: only its describe tells that Salesforce sets it."""
    unlisted = SObject("WorkOrder", prefix="0WO", cdc=False,
                       fields=[Field("Subject"), Field("StatusCategory", read_only=True)])
    return [(catalog.contract(writable_status=True), "Status"), (catalog.service_contract(), "Status"),
            (catalog.contract_line_item(), "Status"), (catalog.pricebook_entry(), "Name"),
            (catalog.campaign_member(), "Email"), (unlisted, "StatusCategory")]


@pytest.mark.parametrize("polled", [True, False], ids=["polled", "streamed"])
def test_fields_that_salesforce_changes_silently_are_refreshed_in_every_row(sfmirror, org, target, polled):
    drifting = drifting_fields()
    names = ",".join(sobject.name for sobject, _ in drifting)
    sfmirror.settings.update(objects=names, poll=names if polled else None)
    rows = []
    for sobject, field in drifting:
        org.add_object(sobject, select=sobject.cdc)
        rows.append((field, org.fill(sobject.name, 3, lambda n: {field: "old@example.com"})[1]))
    sfmirror.run("backfill")
    for field, record_id in rows:
        org.drift(record_id, **{field: "new@example.com"})

    run = a_day_later(org, sfmirror)

    assert_mirror_equals_org(target, org, names, all_fields=True)
    assert reloaded(run) == [], "a sample would miss one row among many"
