"""The lake beside history, the other tools' shapes, hashing and erasure."""

import pytest

from harness.publishing import on
from harness.streaming import start_streaming
from org import Field


@on("sqlite-folder", "postgres-folder")
def test_history_tables_are_published_by_id_and_version(publisher, org, target):
    sfmirror = publisher.sfmirror
    sfmirror.settings.update(history="Account", lake_deletion_vectors="true", lake_file_rows=150)
    ids = publisher.load(200)
    with start_streaming(sfmirror, org, target) as follow:
        def publish_after(changes):
            for account, name in changes:
                org.update(account, Name=name)
            follow.wait_until(lambda: target.row("account", account)["name"] == name)
            return publisher.publish()["account__versions"]

        # One record's versions run across the end of a page of rows, and across the place where a file is full.
        assert publish_after([(ids[60], f"Name {n}") for n in range(95)])["rows"] > 280
        publish_after([(ids[60], "Again"), (ids[190], "Once")])
    assert any("deletionVector" in added for added in publisher.lake.actions("account__versions", 1, "add"))
    types = publisher.read("account__versions")["types"]
    assert (types["_version"], types["_valid_to"]) == ("long", "timestamp")
    publisher.run("--verify")


@on("sqlite-folder", "postgres-folder")
def test_a_history_that_is_off_survives_changes_of_its_fields(publisher, org):
    sfmirror = publisher.sfmirror
    org.add_field("Account", Field("Code__c"))
    org.create("Account", Name="Acme", Code__c="seven")
    sfmirror.run("backfill", history="Account")
    publisher.publish()
    org.retype_field("Account", "Code__c", "double", convert=lambda text: "7")
    org.add_field("Account", Field("Tier__c"))
    sfmirror.run("backfill", "--full")
    assert set(publisher.publish()) == {"account", "account__versions"}


@pytest.mark.parametrize("target, tool, own_types", [
    ("sqlite", "fivetran", {"_fivetran_synced": "timestamp", "_fivetran_deleted": "boolean", "is_deleted": "boolean"}),
    ("postgres", "heroku", {"id": "long", "sfid": "string", "systemmodstamp": "timestamp", "_hc_err": "string"})],
    indirect=["target"])
def test_other_shapes_keep_their_names_and_keys(publisher, org, target, tool, own_types):
    publisher.sfmirror.settings.update(shape=tool, history="Account", lake_deletion_vectors="true", lake_file_rows=20)
    ids = publisher.load(50)
    if tool == "heroku":
        target.execute("INSERT INTO account (name) VALUES ('Never sent to Salesforce')")
    assert publisher.publish()["account"]["rows"] == 50
    org.update(ids[3], Name="Changed")
    org.delete(ids[30])
    publisher.sfmirror.run("backfill")
    assert publisher.publish()["account"]["version"] == 1
    assert publisher.read()["types"].items() >= own_types.items()
    publisher.run("--verify")


@on("sqlite-folder")
def test_hashing_a_field_removes_its_clear_past(publisher, lake):
    publisher.sfmirror.settings["history"] = "Account"
    publisher.load(5)
    publisher.publish()
    in_the_clear = {*lake.data_files("account"), *lake.data_files("account__versions")}
    publisher.sfmirror.run("backfill", "--clear-excluded", hash="Account.AnnualRevenue", hash_key="k" * 16)
    publisher.publish()
    assert publisher.read()["types"]["annualrevenue"] == "string"
    assert len(in_the_clear) == 2 and not in_the_clear & set(lake.paths())


@on("sqlite-folder")
def test_erasing_a_record_that_has_no_row_any_more_removes_its_past(publisher, lake):
    publisher.sfmirror.settings["history"] = "Account"
    gone, *_ = publisher.load(5)
    publisher.publish()
    holders = {*lake.data_files("account"), *lake.data_files("account__versions")}
    publisher.delete([gone])
    publisher.publish()
    publisher.sfmirror.run("erase", gone)
    publisher.publish()
    assert len(holders) == 2 and not holders & set(lake.paths())
    publisher.run("--verify")
