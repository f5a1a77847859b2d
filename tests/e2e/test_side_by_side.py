"""Many Bulk jobs wait at once, and no slow object holds another back."""

import math

from harness import wait_for_mirror
from harness.following import on_sqlite
from org import whole_org


def add_objects(sfmirror, org, large, small):
    """The large ones only count as large, so that their few rows go by Bulk."""
    names = []
    for number in range(large + small):
        sobject = whole_org.custom_object(number)
        org.add_object(sobject, select=False)
        org.fill(sobject.name, 3)
        names.append(sobject.name)
    org.faults.reply(rf"SELECT COUNT\(\) FROM ({'|'.join(names[:large])})", 200,
                     {"totalSize": 50_000, "done": True, "records": []}, times=None)
    sfmirror.settings.update(objects=",".join(names), poll=",".join(names))
    return names[:large], names[large:]


def test_small_objects_finish_while_jobs_wait(sfmirror, org, target):
    large, small = add_objects(sfmirror, org, 28, 3)
    org.bulk.startup_delay = math.inf
    with sfmirror.start("backfill") as backfill:
        wait_for_mirror(target, org, small, process=backfill)
        backfill.wait_until(lambda: org.bulk.most_waiting >= 25)
        org.bulk.startup_delay = 0
        backfill.wait()
    wait_for_mirror(target, org, large)
    assert "loaded 31 objects, 93 rows, in " in backfill.stderr
    assert org.bulk.most_waiting <= 26
    assert len(org.bulk.jobs) == len(large)


@on_sqlite
def test_a_slow_job_holds_no_other_back_and_survives_a_restart(sfmirror, org, target):
    large, _ = add_objects(sfmirror, org, 6, 0)
    org.bulk.startup_delays.update({name: math.inf for name in large[:3]})
    with sfmirror.start("follow") as follow:
        wait_for_mirror(target, org, large[3:], process=follow)
        follow.wait_until(lambda: len(org.bulk.jobs) == len(large))
        follow.wait_until(lambda: target.value("SELECT count(resume_at) FROM _sfmirror_read") == 3)
        assert [target.object_state(name) for name in large[:3]] == ["loading"] * 3
    org.bulk.startup_delays.clear()
    sfmirror.run("backfill")
    wait_for_mirror(target, org, large)
    assert len(org.bulk.jobs) == len(large)
