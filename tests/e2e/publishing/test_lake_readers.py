"""Readers that we did not write return the mirror's values, after each kind of change."""

import subprocess
import sys

import pytest

from harness import wait_for_mirror
from harness.history import EMPLOYEE, play_history
from harness.publishing import on
from harness.runner import BINARY, REPOSITORY
from lake.readers import ClickHouse, Trino
from org import Field

OBJECTS = ["Account", "Employee__c"]
EVERYWHERE = ("sqlite-folder", "postgres-s3", "sqlite-s3", "postgres-folder")


@pytest.fixture(scope="session")
def trino(tmp_path_factory, s3):
    with Trino(tmp_path_factory.mktemp("trino"), s3) as cluster:
        yield cluster


@pytest.fixture
def clickhouse(tmp_path):
    return ClickHouse(tmp_path)


def play_story(publisher, reader, vectors):
    org, sfmirror = publisher.org, publisher.sfmirror
    sfmirror.settings.update(objects=",".join(OBJECTS), lake_deletion_vectors=vectors, lake_file_rows=40)

    def publish(follow=None, **settings):
        if follow:
            wait_for_mirror(publisher.target, org, OBJECTS, process=follow)
            follow.stop()
        for table in publisher.publish(**settings):
            publisher.assert_equal(table, reader)

    staff = org.fill("Employee__c", 100, lambda n: {**EMPLOYEE, "Tenure__c": f"-{n}.0625", "Active__c": n % 3 == 0,
                                                    "Code__c": None if n % 5 else f"{n}"})
    sfmirror.run("backfill")
    publish()

    follow = sfmirror.start("follow")
    play_history(org)
    org.update(staff[3::20], Name="Changed", Reviewed__c="1969-12-31T23:59:59Z")
    org.delete(staff[7::30])
    publish(follow)

    org.add_field("Employee__c", Field("Floor__c", "int"), values={staff[0]: 12})
    org.update(staff[1], Floor__c=-3)
    sfmirror.run("backfill", "--full")
    publish(lake_keep="0")  # leaves only a checkpoint to start from

    org.retype_field("Employee__c", "Code__c", "double", convert=lambda text: text)
    sfmirror.run("backfill", "--full")
    publish()
    assert publisher.read("employee__c")["types"].items() >= {
        "id": "string", "active__c": "boolean", "hired__c": "date", "reviewed__c": "timestamp", "shift__c": "string",
        "floor__c": "long", "salary__c": "decimal(38,10)", "code__c": "decimal(38,10)",
        "_synced_at": "timestamp"}.items()


@pytest.mark.parametrize("target, lake, vectors", [
    ("sqlite", "folder", "false"), ("postgres", "s3", "false"), ("sqlite", "s3", "true"),
    ("postgres", "folder", "true")], indirect=["target", "lake"])
def test_delta_rs(publisher, vectors):
    play_story(publisher, None, vectors)
    assert publisher.read()["protocol"] == ([3, 7] if vectors == "true" else [1, 2])
    publisher.run("--verify")


@pytest.mark.slow
@on(*EVERYWHERE)
@pytest.mark.parametrize("vectors", ["false", "true"])
@pytest.mark.parametrize("reader", ["clickhouse", "trino"])
def test_heavy_readers(request, publisher, reader, vectors):
    play_story(publisher, request.getfixturevalue(reader), vectors)


@pytest.mark.slow
def test_the_demo_joins_a_followed_org_in_trino():
    output = subprocess.run([sys.executable, REPOSITORY / "tests/lake/demo.py", BINARY], stdout=subprocess.PIPE,
                            text=True, check=True).stdout
    before, after = output.split("In the org:")
    assert "Old Mill Paper" in before and "Old Mill Paper" not in after
    assert "Sunrise Solar" in after and "Onboarding" in after


@on("sqlite-folder")
def test_files_have_dictionaries_statistics_and_several_row_groups(publisher, lake, delta_rs, target):
    publisher.load(300)
    target.execute("UPDATE account SET description = hex(zeroblob(25000)) || id, annualrevenue = annualrevenue - 100")
    publisher.publish()

    groups = delta_rs.call("describe_parquet", lake, lake.data_files("account")[0])["row_groups"]
    columns = {column["path_in_schema"]: column for column in groups[0]["columns"]}
    assert len(groups) == 2 and columns["id"]["compression"] == "ZSTD"
    assert columns["industry"]["has_dictionary_page"] and not columns["id"]["has_dictionary_page"]
    assert columns["annualrevenue"]["statistics"]["min"] == "-99.7500000000"
    assert columns["phone"]["statistics"]["null_count"] == groups[0]["num_rows"]
    for condition in ("annualrevenue < 0", "numberofemployees > 290", "industry = 'Industry 6'", "name > 'Account 98'"):
        sql = f"SELECT count(*) AS n FROM %s WHERE {condition}"
        assert publisher.read(sql=sql % "t")["rows"] == target.dicts(sql % "account")


@on("postgres-folder")
def test_the_ends_of_the_calendar_are_written_right(publisher):
    ids = publisher.load(2)
    publisher.change(ids[:1], lastactivitydate="1700-01-01", createddate="1700-01-01T00:00:00.001Z")
    publisher.change(ids[1:], lastactivitydate="4000-12-31", createddate="4000-12-31T23:59:59.999Z")
    publisher.publish()
