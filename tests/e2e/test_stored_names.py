"""A mirror's tables and columns are found by the names that its bookkeeping holds, and are not rewritten idly."""

import pytest

from harness.following import following_again, tombstones
from org import Field

on_postgres = pytest.mark.parametrize("target", ["postgres"], indirect=True)


def rename(target, object_name, table, **columns):
    target.execute(f"ALTER TABLE {object_name.lower()} RENAME TO {table}")
    target.execute("UPDATE _sfmirror_object SET table_name = ? WHERE object = ?", table, object_name)
    for field, column in columns.items():
        target.execute(f"ALTER TABLE {table} RENAME COLUMN {field.lower()} TO {column}")
        target.execute("UPDATE _sfmirror_column SET column_name = ? WHERE object = ? AND field = ?",
                       column, object_name, field)


def companies(target):
    return {key: (title, bool(gone)) for key, title, gone in target.query("SELECT sfid, title, gone FROM company")}


@pytest.mark.threaded
def test_every_command_uses_the_stored_names(sfmirror, org, target):
    sfmirror.settings.update(objects="Account", deletes="soft")
    changed, deleted = org.fill("Account", 2, lambda n: {"Name": f"Account {n}"})
    sfmirror.run("backfill")
    rename(target, "Account", "company", Id="sfid", IsDeleted="gone", Name="title")

    with following_again(sfmirror, org, target) as follow:
        follow.send_events_until(changed, lambda: target.checkpoint().get("events"))
        org.update(changed, Name="Changed")
        org.delete(deleted)
        with org.transaction() as transaction:
            added = [transaction.create("Account", Name="Added") for _ in range(100)]
        follow.wait_for_rest()
    live = {changed: ("Changed", False), **dict.fromkeys(added, ("Added", False))}
    assert companies(target) == {**live, deleted: ("Account 1", True)}

    sfmirror.run("backfill", "--full", "--allow-mass-delete", deletes="hard")
    assert companies(target) == live
    assert len(tombstones(target)) == 1
    sfmirror.run("verify", deletes="hard")
    assert "account" not in target.tables()
    assert not {"id", "isdeleted", "name"} & target.columns("company").keys()


def test_a_new_field_leaves_a_stored_name_to_its_owner(sfmirror, org, target):
    sfmirror.settings.update(objects="Account")
    account, = org.fill("Account", 1, lambda n: {"Name": "Acme"})
    sfmirror.run("backfill")
    rename(target, "Account", "company", Name="tier__c")
    org.add_field("Account", Field("Tier__c"), {account: "Gold"})

    sfmirror.run("backfill")

    assert target.query("SELECT tier__c, tier__c_2 FROM company") == [("Acme", "Gold")]


@on_postgres
def test_a_start_leaves_the_column_records_alone(sfmirror, org, target):
    written_by = "SELECT DISTINCT xmin::text FROM _sfmirror_column"
    sfmirror.settings.update(objects="Account")
    org.fill("Account", 1)
    sfmirror.run("backfill")
    before = target.query(written_by)

    sfmirror.run("backfill")

    assert target.query(written_by) == before
