"""A mirror in another tool's shape is published with that shape's names and columns."""

from harness.publishing import on


@on("sqlite-folder")
def test_fivetrans_columns_are_published(publisher, org):
    publisher.sfmirror.settings["shape"] = "fivetran"
    ids = publisher.load(3)
    publisher.publish()
    org.delete(ids[0])
    publisher.sfmirror.run("backfill")
    publisher.publish()
    assert [row["id"] for row in publisher.read()["rows"] if row["_fivetran_deleted"]] == ids[:1]


@on("postgres-folder")
def test_heroku_connects_columns_are_published_without_unsent_rows(publisher, target):
    publisher.sfmirror.settings["shape"] = "heroku"
    ids = publisher.load(3)
    publisher.publish()
    target.execute("INSERT INTO account (name, _synced_at) VALUES ('Unsent', now())")
    publisher.run()
    assert sorted((row["sfid"], row["id"]) for row in publisher.read()["rows"]) == target.query(
        "SELECT sfid, id FROM account WHERE sfid = ANY (?) ORDER BY 1", ids)
