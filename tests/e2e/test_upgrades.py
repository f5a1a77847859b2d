"""A mirror made by each release's own binary opens whole. Add a line to RELEASES for every format that is released."""

import subprocess

import pytest

from harness import assert_mirror_equals_org, wait_for_mirror
from harness.following import findings, on_postgres
from harness.history import play_history
from harness.runner import REPOSITORY, Runner
from harness.streaming import start_streaming

RELEASES = {1: "d843290300b9c28b000382ac5bb794609057315c"}
NEWEST_FORMAT = len(list((REPOSITORY / "migrations" / "sqlite").iterdir()))

# What the first release's manual has an administrator grant.
MONITOR_GRANTS = """
    GRANT USAGE ON SCHEMA salesforce TO {role};
    GRANT SELECT ON salesforce._sfmirror_migration, salesforce._sfmirror_writer, salesforce._sfmirror_checkpoint,
        salesforce._sfmirror_object, salesforce._sfmirror_column, salesforce._sfmirror_schema_change,
        salesforce._sfmirror_read, salesforce._sfmirror_repair, salesforce._sfmirror_request TO {role};
    GRANT SELECT (object, id, reason, rejected_at, resolved_at) ON salesforce._sfmirror_rejected TO {role}"""


@pytest.fixture(scope="session", params=RELEASES, ids="format{}".format)
def release(request):
    """Its format, and its binary."""
    commit = RELEASES[request.param]
    if subprocess.run(["git", "cat-file", "-e", commit], cwd=REPOSITORY, capture_output=True).returncode:
        pytest.skip(f"this copy lacks the history that holds {commit}")
    built = subprocess.run([REPOSITORY / "scripts" / "build-release", commit], stdout=subprocess.PIPE, check=True)
    return request.param, built.stdout.decode().strip()


@pytest.fixture
def released(release, sfmirror, tmp_path):
    """A runner like `sfmirror`, of the released binary."""
    runner = Runner(tmp_path / "released", **sfmirror.settings)
    runner.binary = release[1]
    yield runner
    runner.close()


def format_of(target):
    return target.value("SELECT max(version) FROM _sfmirror_migration")


def mirrored_rows(target):
    return {table: target.rows(table) for table in ("account", "case", "contact", "employee__c")}


def follow_a_history(runner, org, target, **settings):
    with start_streaming(runner, org, target, **settings) as follow:
        play_history(org)
        org.retype_field("Employee__c", "Code__c", "double", convert=float)
        org.create("Employee__c", Name="After the retyping", Code__c=8)
        wait_for_mirror(target, org, process=follow, soft_deletes=settings.get("deletes") == "soft")


def test_commands_that_only_read_leave_the_format_alone(release, released, sfmirror, org, target):
    follow_a_history(released, org, target)

    status = sfmirror.run("status", "--json").json()
    old_status = released.run("status", "--json").json()
    sfmirror.run("check")
    sfmirror.run("verify")

    assert old_status.keys() <= status.keys()
    assert [each["object"] for each in status["objects"]] == [each["object"] for each in old_status["objects"]]
    assert format_of(target) == release[0]


@pytest.mark.parametrize("deletes", ["hard", "soft"])
def test_follow_goes_on_where_the_release_stopped(released, sfmirror, org, target, deletes):
    follow_a_history(released, org, target, deletes=deletes)
    released.run("backfill", deletes=deletes)
    rows, events = mirrored_rows(target), target.checkpoint()["events"]
    tombstones = target.query("SELECT id FROM _sfmirror_deleted ORDER BY id")
    account = org.create("Account", Name="Made between the releases")

    with sfmirror.start("follow", deletes=deletes) as follow:
        follow.wait_until(lambda: target.checkpoint()["events"] == events + 1)
        wait_for_mirror(target, org, process=follow, soft_deletes=deletes == "soft")

    rows_now = mirrored_rows(target)
    assert rows_now["account"].pop(account)["name"] == "Made between the releases"
    assert rows_now == rows
    assert target.query("SELECT id FROM _sfmirror_deleted ORDER BY id") == tombstones
    assert "load started" not in follow.stderr
    assert format_of(target) == NEWEST_FORMAT
    assert not findings(sfmirror, "problems")


def test_a_load_that_the_release_left_unfinished_is_finished(released, sfmirror, org, target):
    org.fill("Account", 50)
    org.rest.page_size = 10
    later_page = org.faults.hang(r"\.0/query(All)?/\w+-20", 60)
    backfill = released.start("backfill", objects="Account")
    later_page.wait()
    backfill.wait_until(lambda: target.value("SELECT count(*) FROM _sfmirror_read WHERE requested_at IS NOT NULL"))
    backfill.stop(expect=None)
    org.faults.clear()

    sfmirror.run("backfill", objects="Account")

    assert_mirror_equals_org(target, org, ["Account"], all_fields=True)


@on_postgres
@pytest.mark.parametrize("granted", ["before", "after"])
def test_a_monitor_with_the_released_grants_sees_all_of_status(released, sfmirror, org, target, granted):
    role = f"monitor_{target.database}"
    target.as_superuser(f"CREATE ROLE {role} LOGIN PASSWORD 'watching'")
    url = f"postgresql://{role}:watching@127.0.0.1:{target.cluster.port}/{target.database}"
    released.run("backfill")
    if granted == "before":
        target.execute(MONITOR_GRANTS.format(role=role))
        assert sfmirror.run("status", "--json", target=url).json()["objects"]

    sfmirror.run("backfill", exclude="Account.NoSuch*")
    if granted == "after":
        target.execute(MONITOR_GRANTS.format(role=role))

    seen, whole = (sfmirror.run("status", "--json", target=each).json() for each in (url, target.url))
    assert [warning["code"] for warning in seen["warnings"]] == [warning["code"] for warning in whole["warnings"]]
    assert len(seen["objects"]) == len(whole["objects"]) > 0


def test_the_catalogue_is_filled_in(released, sfmirror, org, target):
    org.alter_field("Employee__c", "Level__c", help="Set by HR", picklist=("Junior", "Senior"))
    released.run("backfill", objects="Employee__c")
    assert "employee__c" in sfmirror.run("catalog").stdout
    sfmirror.run("backfill", objects="Employee__c")
    employee, = sfmirror.run("catalog", "--format", "json").json()["objects"]
    level = next(column for column in employee["columns"] if column["field"] == "Level__c")
    assert employee["label"] == org.describe("Employee__c")["label"]
    assert (level["help"], [entry["value"] for entry in level["picklist"]]) == ("Set by HR", ["Junior", "Senior"])
