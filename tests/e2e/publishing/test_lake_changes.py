"""Only what changed is written, whatever happened to the mirror, and the table stays small and quick to open."""

import json
import random

import pytest

from harness.mishaps import Backup
from harness.publishing import on
from org import Field

both_ways = pytest.mark.parametrize("vectors", ["false", "true"])


@on("sqlite-folder", "postgres-s3")
def test_a_publish_with_nothing_to_do_commits_nothing(publisher, lake):
    publisher.load(5)
    publisher.publish()
    before = lake.contents()
    publisher.sfmirror.run("backfill", "--full")
    assert "account: version 0, 5 rows, up to date" in publisher.run().stdout
    assert lake.contents() == before


@on("sqlite-folder")
def test_a_change_rewrites_only_its_own_file(publisher, lake):
    publisher.sfmirror.settings["lake_file_rows"] = 20
    ids = publisher.load(100)
    publisher.publish()
    publisher.change([ids[45]], name="Changed")
    publisher.publish()
    added, = lake.actions("account", 1, "add")
    assert len(lake.actions("account", 1, "remove")) == 1
    statistics = json.loads(added["stats"])
    assert (statistics["minValues"]["id"], statistics["maxValues"]["id"]) == (ids[40], ids[59])
    assert set(statistics["minValues"]) == {"id", "_synced_at"}


@on("sqlite-folder")
def test_vectors_mark_rows_until_a_fifth_of_the_file_is_marked(publisher, lake):
    publisher.sfmirror.settings["lake_deletion_vectors"] = "true"
    ids = publisher.load(100)
    publisher.publish()
    publisher.change(ids[:18], name="Changed")
    publisher.delete([ids[50]])
    publisher.publish()
    assert [(json.loads(added["stats"])["numRecords"], added.get("deletionVector", {}).get("cardinality"))
            for added in lake.actions("account", 1, "add")] == [(100, 19), (18, None)]
    publisher.delete([ids[51]])
    publisher.publish()
    assert publisher.read()["files"] == 1 and "deletionVector" not in lake.actions("account", 2, "add")[0]


@on("sqlite-folder")
def test_vectors_can_be_turned_on_and_off(publisher):
    ids = publisher.load(30)
    for step, vectors in enumerate(["false", "true", "true", "false"]):
        publisher.change([ids[step]], name="Changed")
        publisher.publish(lake_deletion_vectors=vectors)
        assert publisher.read()["protocol"] == ([3, 7] if vectors == "true" else [1, 2])


@on("sqlite-folder")
@both_ways
def test_random_changes_leave_few_files_and_checkpoints(publisher, lake, target, vectors):
    publisher.sfmirror.settings.update(lake_file_rows=50, lake_deletion_vectors=vectors)
    ids, chance = publisher.load(300), random.Random(7)
    target.execute("CREATE TABLE spare AS SELECT * FROM account")
    for step in range(12):
        start = chance.randrange(len(ids))
        publisher.change(chance.sample(ids, 4), name=f"Step {step}")
        publisher.delete(ids[start:start + chance.choice([1, 2, 70])])
        target.execute("INSERT OR IGNORE INTO account SELECT * FROM spare WHERE id >= ? ORDER BY id LIMIT ?",
                       chance.choice(ids), chance.choice([3, 60]))
        publisher.publish()
    assert publisher.read()["files"] <= (18 if vectors == "true" else 9)
    assert json.loads(lake.read("account/_delta_log/_last_checkpoint"))["version"] == 10
    publisher.assert_every_version_readable()

    target.execute("DELETE FROM account")
    publisher.publish(lake_keep="0")
    assert not lake.data_files("account")


@on("sqlite-folder", "postgres-folder")
def test_a_restored_mirror_takes_the_lake_back(publisher, target):
    publisher.sfmirror.settings["lake_deletion_vectors"] = "true"
    ids = publisher.load(40)
    backup = Backup(target)
    publisher.publish()
    publisher.change(ids[:2], name="After the backup")
    publisher.delete(ids[2:4])
    publisher.publish()
    backup.restore()
    assert "rows differ" in publisher.run("--verify", expect=1).stdout
    assert publisher.publish()["account"]["rows"] == 40


@on("sqlite-folder")
def test_a_new_column_is_only_a_change_of_schema(publisher, lake, org):
    publisher.load(5)
    publisher.publish()
    org.add_field("Account", Field("Tier__c"))
    publisher.sfmirror.run("backfill", "--full")
    publisher.publish()
    assert lake.actions("account", 1, "metaData") and not lake.actions("account", 1, "add")


@on("sqlite-folder", "postgres-folder")
def test_a_column_that_comes_back_with_values_and_no_new_stamps(publisher, target):
    publisher.load(3)
    target.execute("ALTER TABLE account RENAME COLUMN industry TO hidden")
    publisher.run()
    assert "industry" not in publisher.read()["types"]
    target.execute("ALTER TABLE account RENAME COLUMN hidden TO industry")
    publisher.publish()


@on("sqlite-folder", "postgres-folder")
def test_a_new_org_takes_the_old_ones_event_versions_out_of_the_lake(publisher, org):
    ids = publisher.load(2)
    publisher.change(ids[:1], _transaction_key="of the old org")
    publisher.publish()
    org.refresh_sandbox()
    publisher.sfmirror.run("backfill", "--new-org", org.id, **org.settings())
    publisher.publish()
    assert not any(row["_transaction_key"] for row in publisher.read()["rows"])


@on("postgres-folder")
def test_a_number_that_does_not_fit_widens_its_column_with_a_warning(publisher):
    ids = publisher.load(3)
    publisher.change(ids[:1], numberofemployees=2**63 - 1, annualrevenue="-" + "9" * 28 + ".0000000001")
    publisher.publish()
    assert publisher.read()["types"]["numberofemployees"] == "long"
    for column, value, wider in [("numberofemployees", "0.5", "decimal(38,10)"),
                                 ("numberofemployees", "0.12345678901", "decimal(38,18)"),
                                 ("billinglatitude", "0." + "1" * 30, "decimal(38,30)"),
                                 ("annualrevenue", "0.00000000001", "double")]:
        publisher.change(ids[1:2], **{column: value})
        assert f"account.{column} has a value" in publisher.run().stderr
        assert publisher.read()["types"][column] == wider
        publisher.assert_equal()


@on("sqlite-folder", "sqlite-s3")
def test_replaced_files_stay_for_lake_keep(publisher, lake):
    ids = publisher.load(5)
    for step in range(3):
        publisher.change(ids[:1], name=f"Step {step}")
        publisher.publish()
    lake.write("account/notes.txt", b"not ours")
    assert len(lake.data_files("account")) == 3
    publisher.assert_every_version_readable()

    assert publisher.publish(lake_keep="0")["account"]["bytes_written"] == 0
    assert len(lake.data_files("account")) == 1 and lake.versions("account") == [2]
    assert sum("manifest" in path for path in lake.paths()) == 1 and "account/notes.txt" in lake.paths()
    publisher.change(ids[:1], name="After the clean-up")
    publisher.publish()


@on("sqlite-folder")
def test_clearing_a_field_removes_every_file_that_held_it(publisher, lake, org):
    publisher.sfmirror.settings["lake_deletion_vectors"] = "true"
    publisher.load(30)
    gone = org.create("Account", Name="Deleted yesterday", Phone="555 0100")
    publisher.sfmirror.run("backfill")
    publisher.publish()
    publisher.delete([gone])
    publisher.publish()
    holders = lake.data_files("account")

    publisher.sfmirror.run("backfill", "--clear-excluded", exclude="Account.Phone")
    assert "erased or cleared" in publisher.run("--verify", expect=1).stdout
    publisher.publish()
    assert not set(holders) & set(lake.paths()) and lake.versions("account") == [2]
    assert publisher.publish()["account"]["bytes_written"] == 0


@on("postgres-folder")
def test_every_keeps_up_with_a_running_writer(publisher, org, target, lake):
    ids = publisher.load(3)
    with publisher.sfmirror.start("follow") as follow, publisher.start("--every", "50ms") as running:
        running.wait_for_log("published account: version 0")
        org.update(ids[0], Name="Streamed")
        follow.wait_until(lambda: any(row["name"] == "Streamed" for row in publisher.read()["rows"]))
    publisher.publish()
