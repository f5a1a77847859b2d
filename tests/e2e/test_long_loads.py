"""Past its first rows, a first load does not wait for PostgreSQL to take each page."""

import pytest

from harness import assert_mirror_equals_org
from harness.streaming import wait_for_events
from org import Field, SObject

ROWS, LATE = 10_000, 9_000
pytestmark = pytest.mark.parametrize("target", ["postgres"], indirect=True)


@pytest.fixture
def items(org):
    org.add_object(SObject("Item__c", [Field("Name")], without=["CreatedById", "LastModifiedById", "CreatedDate"]))
    org.bulk.page_size = 2500
    return org.fill("Item__c", ROWS, lambda n: {"Name": f"Item {n}"})


def test_every_row_is_stored_and_counted(sfmirror, org, target, items):
    run = sfmirror.run("backfill", objects="Item__c")

    assert_mirror_equals_org(target, org, ["Item__c"], all_fields=True)
    assert f"{ROWS} rows read" in run.stderr.replace(",", "") and "refused" not in run.stderr


def test_a_row_that_is_refused_late_is_set_aside_and_the_rest_are_stored(sfmirror, org, target, items):
    export = org.faults.hold("/results")
    backfill = sfmirror.start("backfill", objects="Item__c")
    export.wait()
    target.execute(f"ALTER TABLE item__c ADD CHECK (name <> 'Item {LATE}')")
    export.release()

    backfill.wait(expect=None)

    assert "refused a row of a load" in backfill.stderr and f"Item {LATE}" not in backfill.stderr
    assert target.query("SELECT id FROM _sfmirror_rejected WHERE resolved_at IS NULL") == [(items[LATE],)]
    assert target.rows("item__c").keys() == set(items) - {items[LATE]}
    assert len(org.bulk.jobs) == 1


def test_a_load_commits_in_small_parts_while_events_are_coming(sfmirror, org, target):
    """An event waits for the pages that went before it."""
    megabyte = 1 << 20
    org.add_object(SObject("Item__c", [Field("Notes__c", "textarea", length=32_000)]))
    org.fill("Item__c", ROWS, lambda n: {"Notes__c": "x" * 1500})
    export = org.faults.hold("/results")
    with sfmirror.start("follow", objects="Account,Item__c", poll="Item__c") as follow:
        export.wait()
        follow.wait_until(lambda: org.live_subscriptions)
        org.create("Account", Name="New")
        wait_for_events(target, 1, follow)
        export.release()
        follow.wait_until(lambda: target.count("item__c") == ROWS)

    assert max(target.query("SELECT sum(length(notes__c)) FROM item__c GROUP BY _synced_at")) < (3.1 * megabyte,)
