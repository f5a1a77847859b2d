"""Columns and tables that are kept but no longer written: what `status` says of them, and dropping them."""

import re
import sqlite3
from contextlib import closing

import pytest

from harness import assert_mirror_equals_org
from harness.following import findings, following, of_object, on_postgres
from org import Field, SObject

FIXED_COLUMNS = 8


def column_limit(target):
    if target.kind == "postgres":
        return 1600
    with closing(sqlite3.connect(":memory:")) as database:
        return database.getlimit(sqlite3.SQLITE_LIMIT_COLUMN) - 1


def fill_the_table(sfmirror, org, target):
    """Leaves a full table, of which two columns are no longer written, and two new fields that wait for room."""
    sfmirror.settings["objects"] = "Full__c"
    fields = [Field(f"F{n}__c") for n in range(column_limit(target) - FIXED_COLUMNS - 6)]
    org.add_object(SObject("Full__c", fields))
    record = org.create("Full__c", F0__c="Gone", F1__c="1", F2__c="Kept")
    sfmirror.run("backfill")
    org.remove_field("Full__c", "F0__c")
    org.retype_field("Full__c", "F1__c", "double", convert=lambda text: text and int(text))
    sfmirror.run("backfill")
    assert len(target.columns("full__c")) == column_limit(target)
    for name in ("New__c", "Newer__c"):
        org.add_field("Full__c", Field(name), {record: "Loaded"})
    return sfmirror.run("backfill", expect=None).stderr


def drop_what_is_named(target, message):
    names = re.search(r"no longer written: ([\w, ]+)", message)[1].split(", ")
    assert names == ["f0__c", "f1__c__old1"]
    for name in names:
        target.execute(f"ALTER TABLE full__c DROP COLUMN {name}")


def test_a_hidden_field_is_a_warning_that_names_its_views(sfmirror, org, target):
    sfmirror.settings["objects"] = "Account"
    org.create("Account", Name="Acme", Phone="1")
    sfmirror.run("backfill")
    target.execute("CREATE VIEW calls AS SELECT id, phone AS number FROM account")
    target.execute("CREATE VIEW dialled AS SELECT number FROM calls")
    target.execute("CREATE VIEW everything AS SELECT * FROM account")
    target.execute("CREATE VIEW titles AS SELECT name FROM account")
    org.hide_field("Account", "Phone")
    sfmirror.run("backfill")

    message = findings(sfmirror, "warnings")["retired_field"]["message"]
    assert "Account.Phone" in message and message.endswith("views calls, dialled, everything")
    assert not findings(sfmirror, "problems")

    org.restore_field("Account", "Phone")
    sfmirror.run("backfill")
    assert "retired_field" not in findings(sfmirror, "warnings")


def test_a_dropped_column_stays_away_until_its_field_is_back(sfmirror, org, target):
    sfmirror.settings["objects"] = "Account"
    org.create("Account", Name="Acme", Phone="1")
    sfmirror.run("backfill")
    org.hide_field("Account", "Phone")
    sfmirror.run("backfill")
    target.execute("ALTER TABLE account DROP COLUMN phone")
    org.add_field("Account", Field("Tier__c"))
    sfmirror.run("backfill")
    assert "phone" not in target.columns("account") and "retired_field" not in findings(sfmirror, "warnings")

    org.restore_field("Account", "Phone")
    assert "loaded again" not in sfmirror.run("backfill").stderr
    assert_mirror_equals_org(target, org, "Account", all_fields=True)


def test_a_retired_object_is_a_warning_until_its_table_is_dropped(sfmirror, org, target):
    sfmirror.run("backfill", objects="Account,Case")
    target.execute('CREATE VIEW workload AS SELECT count(*) AS cases FROM "case"')
    sfmirror.run("backfill", objects="Account")
    warning = findings(sfmirror, "warnings")["retired_object"]
    assert warning["object"] == "Case" and warning["message"].endswith("view workload")

    target.execute("DROP VIEW workload")
    target.execute('DROP TABLE "case"')
    assert "retired_object" not in findings(sfmirror, "warnings")


def test_dropping_the_named_columns_makes_room_in_a_full_table(sfmirror, org, target):
    log = fill_the_table(sfmirror, org, target)
    assert "f0__c, f1__c__old1" in sfmirror.run("status", "--json", expect=None).stdout
    assert "f0__c, f1__c__old1" in sfmirror.run("check", "--json", expect=1).stdout

    drop_what_is_named(target, log)
    sfmirror.run("check")
    sfmirror.run("backfill")
    assert_mirror_equals_org(target, org, "Full__c", all_fields=True)
    assert not findings(sfmirror, "problems")
    assert not findings(sfmirror, "warnings").keys() & {"blocked", "retired_field"}
    org.create("Full__c", New__c="Later")
    assert "loaded again" not in sfmirror.run("backfill", "--full").stderr
    sfmirror.run("verify")


@pytest.mark.slow
def test_a_running_mirror_takes_the_room_that_is_made(sfmirror, org, target):
    log = fill_the_table(sfmirror, org, target)
    with following(sfmirror, org, target, "Account,Full__c", poll_every="1s") as follow:
        assert of_object(target, "Full__c", "blocked_by")
        drop_what_is_named(target, log)
        follow.wait_until(lambda: "newer__c" in target.columns("full__c"))
        org.update(org.ids("Full__c"), F2__c="Changed")
        org.create("Full__c", New__c="Streamed")
        follow.catch_up()
    assert "loaded again" not in follow.process.stderr


@on_postgres
def test_a_rebuild_loses_nothing_of_the_users(sfmirror, org, target):
    drop_what_is_named(target, fill_the_table(sfmirror, org, target))
    for statement in ("CREATE VIEW report AS SELECT f2__c FROM full__c", "CREATE INDEX mine ON full__c (lower(f2__c))",
                      "ALTER TABLE full__c ADD CONSTRAINT short CHECK (length(f2__c) < 9), ADD UNIQUE (f3__c)",
                      "GRANT SELECT, UPDATE (f2__c) ON full__c TO PUBLIC", "COMMENT ON TABLE full__c IS 'Ours'"):
        target.execute(statement)

    def trimmings():
        return [target.query(sql) for sql in (
            "SELECT indexdef FROM pg_indexes WHERE tablename = 'full__c' ORDER BY 1",
            "SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint WHERE conrelid = 'full__c'::regclass "
            "ORDER BY 1",
            "SELECT relacl::text, reloptions::text, obj_description(oid) FROM pg_class WHERE oid = 'full__c'::regclass",
            "SELECT attacl::text FROM pg_attribute WHERE attrelid = 'full__c'::regclass AND attname = 'f2__c'",
            "SELECT id, f2__c FROM full__c")]
    before = trimmings()

    assert "would lose: view report" in sfmirror.run("backfill", expect=None).stderr
    assert target.value("SELECT f2__c FROM report") == "Kept"
    target.execute("DROP VIEW report")
    assert "rebuilt" in sfmirror.run("backfill").stderr
    assert trimmings() == before and target.value("SELECT new__c FROM full__c") == "Loaded"
