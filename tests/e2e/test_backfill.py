"""`backfill` reads the org once: by REST when an object is small, by Bulk API 2.0 when it is large."""

import pytest

from harness import assert_mirror_equals_org, wait_for_mirror, wait_until
from harness.history import EMPLOYEE
from harness.recorded import assert_stored, contents
from harness.shapes import in_default_shape, in_every_shape
from harness.streaming import owes_nothing, start_streaming, wait_for_events
from org import Field, SObject, catalog

pytestmark = in_every_shape

BULK_FROM = 10_000
on_sqlite = pytest.mark.parametrize("target", ["sqlite"], indirect=True)


def add_large_object(org, count=BULK_FROM):
    """Few fields, so that the simulated org exports it quickly."""
    org.add_object(SObject("Item__c", [Field("Name")], without=["CreatedById", "LastModifiedById", "CreatedDate"]))
    org.bulk.page_size = 2500
    return org.fill("Item__c", count)


def names(target):
    return dict(target.query("SELECT id, name FROM item__c"))


def org_names(org):
    return {record_id: org.objects["Item__c"].rows[record_id]["Name"] for record_id in org.ids("Item__c")}


def test_a_first_run_loads_every_field_of_every_object(sfmirror, org, target):
    org.rest.page_size = 200
    account, deleted, *_ = org.fill("Account", 450)
    org.delete(deleted)
    org.fill("Contact", 2, lambda n: {"FirstName": "Ana", "LastName": f"Lind {n}", "AccountId": account})
    org.fill("Employee__c", 2, lambda n: EMPLOYEE if n else {})

    run = sfmirror.run("backfill")

    assert_mirror_equals_org(target, org, list(org.objects), all_fields=True)
    assert {target.object_state(name) for name in org.objects} == {"live"}
    assert not {"billingaddress", "lastvieweddate", "lastreferenceddate"} & target.columns("account").keys()
    assert not org.bulk.jobs and not org.bus.delivered
    assert (target.url if target.kind == "sqlite" else target.database) in run.stderr.splitlines()[0]


def test_a_later_run_brings_the_changes_and_leaves_other_rows_alone(sfmirror, org, target):
    updated, deleted, untouched = org.fill("Account", 3)
    sfmirror.run("backfill", objects="Account")
    before = target.rows("account")
    org.update(updated, Name="Changed")
    org.delete(deleted)
    org.create("Account", Name="Created")

    sfmirror.run("backfill", objects="Account")

    assert_mirror_equals_org(target, org, all_fields=True)
    assert target.row("account", untouched) == before[untouched]
    assert target.row("account", updated)["_synced_at"] > before[updated]["_synced_at"]


def test_full_finds_what_left_no_trace(sfmirror, org, target):
    changed, purged, untouched = org.fill("Account", 3)
    sfmirror.run("backfill", objects="Account")
    before = target.row("account", untouched)
    with org.transaction(silent=True, stamp=False) as transaction:
        transaction.update(changed, Name="Changed without a stamp")
        transaction.delete(purged, purge=True)

    sfmirror.run("backfill", "--full", objects="Account")

    assert_mirror_equals_org(target, org, all_fields=True)
    assert target.row("account", untouched) == before


@on_sqlite
def test_arguments_choose_the_objects(sfmirror, org, target):
    org.fill("Account", 2)
    org.fill("Case", 2)
    sfmirror.run("backfill", "case")
    assert_mirror_equals_org(target, org, "Case", all_fields=True)
    assert not org.requests("FROM Account")


def test_objects_of_unusual_shapes(sfmirror, make_org, target):
    org = make_org([catalog.user(), catalog.attachment(), catalog.case_status(), catalog.account_history(),
                    catalog.wide()])
    for name in org.objects:
        org.fill(name, 2)
    sfmirror.run("backfill", objects=",".join(org.objects), **org.settings())
    assert_mirror_equals_org(target, org, list(org.objects), all_fields=True)
    assert "body" not in target.columns("attachment")


@on_sqlite
@pytest.mark.parametrize("count, jobs", [(BULK_FROM - 1, 0), (BULK_FROM, 1)])
def test_bulk_takes_over_at_ten_thousand_rows(sfmirror, org, target, count, jobs):
    add_large_object(org, count)
    sfmirror.run("backfill", "Item__c")
    assert len(org.bulk.jobs) == jobs
    assert names(target) == org_names(org)


@in_default_shape
def test_bulk_and_rest_store_the_same_values(sfmirror, org, target, make_target):
    samples = org.fill("Employee__c", 2, lambda n: EMPLOYEE if n else {"Name": "\\N", "Code__c": "#N/A"})
    by_rest = make_target("sqlite")
    sfmirror.run("backfill", "Employee__c", target=by_rest.url)
    org.fill("Employee__c", BULK_FROM)

    sfmirror.run("backfill", "Employee__c")

    assert len(org.bulk.jobs) == 1
    assert target.count("employee__c") == BULK_FROM + 2
    expected = contents(by_rest, "employee__c")
    for record_id in samples:
        assert_stored(target, "employee__c", record_id,
                      **{column: expected[record_id].get(column) for column in by_rest.columns("employee__c")
                         if column[0] != "_"})


@pytest.mark.parametrize("job_expires", [False, True])
def test_a_killed_bulk_load_goes_on_where_it_was(sfmirror, org, target, job_expires):
    add_large_object(org)
    third_page = org.faults.hold(r"/results", skip=2)
    backfill = sfmirror.start("backfill", "Item__c")
    third_page.wait()
    backfill.wait_until(lambda: target.count("item__c") == 2 * org.bulk.page_size)
    backfill.kill()
    third_page.release()
    wait_until(target.is_free)
    if job_expires:
        org.bulk.expire_jobs()
    pages = len(org.requests("/results"))

    sfmirror.run("backfill", "Item__c")

    assert names(target) == org_names(org)
    assert len(org.bulk.jobs) == 1 + job_expires
    assert job_expires or len(org.requests("/results")) - pages == 2, "only the pages that were missing"


@pytest.mark.threaded
def test_rows_changed_during_a_bulk_load_end_up_right(sfmirror, org, target):
    items = add_large_object(org)
    last_page = org.faults.hold(r"/results", skip=3)
    with sfmirror.start("follow", objects="Item__c") as follow:
        last_page.wait()
        follow.wait_until(lambda: org.live_subscriptions)
        org.update([items[0], items[-1]], Name="Changed after the export")
        org.delete([items[1], items[-2]])
        org.create("Item__c", Name="Created after the export")
        wait_for_events(target, 3, follow)
        last_page.release()
        follow.wait_until(lambda: target.object_state("Item__c") == "live" and owes_nothing(target))
    assert names(target) == org_names(org)


@on_sqlite
def test_follow_catches_up_on_what_happened_since_a_backfill(sfmirror, org, target, transport):
    updated, deleted = org.fill("Account", 2)
    sfmirror.run("backfill", objects="Account")
    org.update(updated, Name="Before any subscription")
    org.delete(deleted)
    with sfmirror.start("follow", objects="Account") as follow:
        wait_for_mirror(target, org, process=follow)


def test_beside_a_follow_it_queues_its_work(sfmirror, org, target):
    account, = org.fill("Account", 1)
    with start_streaming(sfmirror, org, target, objects="Account") as follow:
        with org.transaction(silent=True, stamp=False) as transaction:
            transaction.update(account, Name="No event and no stamp")
        run = sfmirror.run("backfill", "--full", objects="Account")
        assert "queued" in (run.stdout + run.stderr).lower()
        wait_for_mirror(target, org, process=follow)
