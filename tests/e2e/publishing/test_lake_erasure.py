"""An erased record leaves the lake, past versions and all."""

from harness.publishing import on
from org import catalog


@on("sqlite-folder", "postgres-s3")
def test_an_erasure_removes_every_file_that_held_the_record(publisher, lake, org):
    org.add_object(catalog.account_history(), select=False)
    sfmirror, tables = publisher.sfmirror, ["account", "account__versions", "accounthistory"]
    sfmirror.settings.update(objects="Account,AccountHistory", history="Account", lake_deletion_vectors="true")
    ids = publisher.load(20)
    org.fill("AccountHistory", 20, lambda n: {"AccountId": ids[n], "Field": "Name", "OldValue": f"Was {n}"})
    sfmirror.run("backfill", "--full")
    publisher.publish()
    holders = {path for table in tables for path in lake.data_files(table)}

    # Deleted yesterday: the record is only marked in its file, and the erasure changes no row of that table.
    org.delete(ids[5])
    sfmirror.run("backfill")
    publisher.publish()
    assert set(lake.data_files("account")) <= holders

    sfmirror.run("erase", ids[5])
    publisher.publish()
    assert len(holders) == 3 and not holders & set(lake.paths())
    assert [len(lake.versions(table)) for table in tables] == [1, 1, 1]
    assert not any(outcome["bytes_written"] for outcome in publisher.publish().values())
