"""A read that the org refuses, or cannot finish, steps down until it works. What cannot be read at all fails alone."""

import re
from datetime import timedelta

import pytest

from harness import assert_mirror_equals_org, wait_for_mirror, wait_until
from harness.following import on_sqlite, prefer_bulk
from org import Field, SObject, catalog


def add_items(org, count, name="Item__c"):
    org.add_object(SObject(name, [Field("Name")], without=["CreatedById", "LastModifiedById", "CreatedDate"]))
    return org.fill(name, count, lambda n: {"Name": f"Item {n}"})


def assert_whole(target, org, *objects):
    assert_mirror_equals_org(target, org, list(objects), all_fields=True)
    assert not target.count("_sfmirror_rejected") and not target.count("_sfmirror_deleted")


@on_sqlite
@pytest.mark.parametrize("message, jobs", [("QUERY_TIMEOUT: too long", 1), ("INTERNAL_ERROR: who knows", 2)])
def test_an_object_whose_bulk_jobs_all_fail_is_read_by_rest(sfmirror, org, target, message, jobs):
    add_items(org, 30)
    prefer_bulk(org)
    org.bulk.fail_next_job(message, times=100)
    assert "by REST" in sfmirror.run("backfill", "Item__c").stderr
    assert len(org.bulk.jobs) == jobs
    assert_whole(target, org, "Item__c")


@on_sqlite
@pytest.mark.parametrize("spent", ["jobs", "storage"])
def test_a_spent_bulk_allowance_costs_one_log_line_and_no_pause(sfmirror, org, target, spent):
    add_items(org, 30)
    add_items(org, 30, "Part__c")
    prefer_bulk(org)
    if spent == "jobs":
        org.bulk.spend_allowance(0)
    else:
        org.bulk.is_storage_spent = True
    log = sfmirror.run("backfill", "Item__c", "Part__c").stderr
    assert log.count("Bulk allowance is spent") == 1 and "paused" not in log
    assert_whole(target, org, "Item__c", "Part__c")


@pytest.mark.parametrize("code", ["OPERATION_TOO_LARGE", "QUERY_TIMEOUT"])
def test_a_read_that_is_too_large_goes_by_ranges_and_so_does_verify(sfmirror, org, target, code):
    items = add_items(org, 200)
    org.refusals.large_queries("Item__c", 30, code)
    assert "in ranges" in sfmirror.run("backfill", "Item__c").stderr
    assert_whole(target, org, "Item__c")
    assert len(org.requests("FROM Item__c")) < 100

    org.delete(items[7], purge=True)
    sfmirror.run("verify", expect=1)
    sfmirror.run("backfill", "--full", "Item__c")
    assert target.count("item__c") == 199
    sfmirror.run("verify")


@on_sqlite
@pytest.mark.parametrize("spread", ["over time", "in one second"])
def test_ranges_work_where_the_org_will_not_name_the_first_and_last_id(sfmirror, org, target, spread):
    add_items(org, 0)
    start = org.now() - timedelta(days=400)
    for day in range(12):
        org.fill("Item__c", 5, at=start + timedelta(days=30 * day if spread == "over time" else 0))
    org.refusals.large_queries("Item__c", 12, "QUERY_TIMEOUT", limit_helps=False)
    sfmirror.run("backfill", "Item__c")
    assert_whole(target, org, "Item__c")
    assert bool(org.requests("Id <= ")) == (spread == "in one second")


@on_sqlite
def test_a_catch_up_that_is_too_large_goes_by_ranges(sfmirror, org, target):
    items = add_items(org, 100)
    sfmirror.run("backfill", "Item__c")
    org.update(items[10:90], Name="Changed")
    refusal = org.refusals.large_queries("Item__c", 20, "QUERY_TIMEOUT")
    sfmirror.run("backfill", "Item__c")
    assert refusal.hits
    assert_whole(target, org, "Item__c")


def test_a_killed_read_by_ranges_goes_on_after_the_last_finished_range(sfmirror, org, target):
    add_items(org, 200)
    org.rest.page_size = 10
    org.refusals.large_queries("Item__c", 30, "OPERATION_TOO_LARGE")
    later_page = org.faults.hold(r"GET \S+/query(All)?/\w", skip=5)
    backfill = sfmirror.start("backfill", "Item__c")
    later_page.wait()
    backfill.wait_until(lambda: target.count("item__c") >= 50)
    backfill.kill()
    later_page.release()
    wait_until(target.is_free)

    from_the_start = r"COUNT|Id >= "
    before = len(org.requests(from_the_start))
    sfmirror.run("backfill", "Item__c")
    assert len(org.requests(from_the_start)) == before
    assert_whole(target, org, "Item__c")


@on_sqlite
def test_a_query_whose_later_pages_time_out_is_narrowed(sfmirror, org, target):
    add_items(org, 25)
    org.rest.page_size = 10
    org.faults.error(r"GET \S+/query(All)?/\w", 400, "OPERATION_TOO_LARGE", times=None)
    org.refusals.bulk_jobs("Item__c", 0, "QUERY_TIMEOUT")
    sfmirror.run("backfill", "Item__c")
    assert_whole(target, org, "Item__c")


@on_sqlite
def test_a_read_that_no_range_helps_gives_up_within_a_few_calls_and_removes_nothing(sfmirror, org, target):
    add_items(org, 25)
    sfmirror.run("backfill", "Item__c")
    refusal = org.faults.error("FROM Item__c", 400, "OPERATION_TOO_LARGE", times=None)
    log = sfmirror.run("backfill", "--full", "Item__c", expect=4).stderr
    assert "no narrower range helps" in log and "View All Records" in log
    assert refusal.hits < 10 and target.count("item__c") == 25


@pytest.mark.parametrize("read", ["rest", "bulk"])
def test_too_many_formulas_are_read_in_groups_that_are_remembered(sfmirror, org, target, read):
    org.add_object(catalog.many_formulas(40))
    scores = org.fill("Score__c", 30, lambda n: {"Base__c": n})
    org.delete(scores[0])
    if read == "bulk":
        prefer_bulk(org)
    refusal = org.refusals.formulas("Score__c", 12)
    with sfmirror.start("follow", poll="Score__c", objects="Score__c", poll_every="200ms") as follow:
        wait_for_mirror(target, org, "Score__c", follow, all_fields=True)
        refused = refusal.hits
        org.update(scores[1], Base__c=1000)
        wait_for_mirror(target, org, "Score__c", follow, all_fields=True)
        assert 0 < refusal.hits == refused
    sfmirror.run("verify")


@on_sqlite
def test_a_field_that_is_too_complicated_even_alone_is_named(sfmirror, org, target):
    org.add_object(catalog.many_formulas(1))
    org.fill("Score__c", 3, lambda n: {"Base__c": n})
    org.refusals.formulas("Score__c", 0)
    log = sfmirror.run("backfill", "Score__c", expect=4).stderr
    field, = set(re.findall(r"exclude = (Score__c\.Plus_\d+__c)", log))
    sfmirror.run("backfill", "Score__c", "--clear-excluded", exclude=field)
    assert target.count("score__c") == 3


@on_sqlite
@pytest.mark.parametrize("how", ["cut", "gateway", "error"])
def test_bulk_pages_are_halved_until_they_arrive(sfmirror, org, target, how):
    org.add_object(SObject("Item__c", [Field("Notes__c", "textarea", 32_000)]))
    org.fill("Item__c", 1000, lambda n: {"Notes__c": f"{n} " + "x" * 3000})  # half a page is handed over before the cut
    prefer_bulk(org)
    org.bulk.gzip = False
    org.refusals.bulk_pages("Item__c", 400, how)
    assert "1000 rows read" in sfmirror.run("backfill", "Item__c").stderr
    sizes = [int(request.parameters["maxRecords"]) for request in org.requests("/results")]
    assert sizes == [25000, 12500, 6250, 3125, 1563, 782, 391, 391, 391] and len(org.bulk.jobs) == 1
    assert_whole(target, org, "Item__c")


@on_sqlite
def test_bulk_is_left_when_even_its_smallest_page_fails(sfmirror, org, target):
    add_items(org, 30)
    prefer_bulk(org)
    org.refusals.bulk_pages("Item__c", 0, "gateway")
    sfmirror.run("backfill", "Item__c")
    assert_whole(target, org, "Item__c")


@on_sqlite
def test_an_outage_of_the_whole_org_is_no_reason_to_step_down(sfmirror, org, target):
    add_items(org, 30)
    prefer_bulk(org)
    org.faults.after("GET .*jobs/query/[^/]+$", lambda: org.faults.html("GET /services/data/", 502, times=2))
    assert "502" in sfmirror.run("backfill", "Item__c").stderr
    assert [request.parameters["maxRecords"] for request in org.requests("/results")] == ["25000", "25000"]
    assert_whole(target, org, "Item__c")


@on_sqlite
@pytest.mark.parametrize("refusal", ["too large", "too complicated"])
def test_a_repair_steps_down_too(sfmirror, org, target, refusal):
    org.add_object(catalog.many_formulas(20))
    scores = org.fill("Score__c", 40, lambda n: {"Base__c": n})
    sfmirror.run("backfill", "Score__c")
    target.execute("UPDATE score__c SET base__c = -1")
    org.delete(scores[5])
    if refusal == "too large":
        rule = org.faults.error(r'composite/sobjects.*"ids":\[("\w+",){8}', 400, "QUERY_TIMEOUT", times=None)
    else:
        rule = org.refusals.formulas("Score__c", 6)
    sfmirror.run("verify", "--repair")
    assert rule.hits
    assert_mirror_equals_org(target, org, "Score__c", all_fields=True)


@on_sqlite
def test_a_metering_error_is_tried_again(sfmirror, org, target):
    add_items(org, 3)
    org.faults.metering_error("SELECT Id.*FROM Item__c")
    assert "will try again" in sfmirror.run("backfill", "Item__c").stderr
    assert_whole(target, org, "Item__c")


@on_sqlite
def test_a_backfill_does_not_promise_to_try_again_and_then_exit(sfmirror, org, target):
    org.fill("Account", 3)
    org.faults.error("queryAll.*FROM Case", 404, "NOT_FOUND", "The requested resource does not exist", times=None)
    log = sfmirror.run("backfill", "Case", "Account", expect=4).stderr
    assert "try again" not in log and "finishes the others and then exits with 4" in log
    assert_whole(target, org, "Account")
