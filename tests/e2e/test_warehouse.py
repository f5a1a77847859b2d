"""Settings for a warehouse, and what happens when they change between runs."""

from harness import assert_mirror_equals_org, wait_for_mirror
from harness.following import on_postgres, on_sqlite
from harness.mishaps import nothing_written
from harness.recorded import assert_stored
from harness.streaming import start_streaming
from org import Field


def indexes(target):
    """(table, column) for each index on a mirrored table, other than its key."""
    if target.kind == "sqlite":
        found = target.query("SELECT m.tbl_name, i.name FROM sqlite_master m, pragma_index_info(m.name) i"
                             " WHERE m.type = 'index'")
    else:
        found = target.query("SELECT relname, attname FROM pg_index JOIN pg_class c ON c.oid = indrelid"
                             " JOIN pg_attribute ON attrelid = indrelid AND attnum = indkey[0]"
                             " WHERE relnamespace = current_schema()::regnamespace")
    return sorted((table, column) for table, column in found if table[0] != "_" and column != "id")


def test_soft_deletes_flag_rows_however_the_delete_is_learned(sfmirror, org, target):
    sfmirror.settings.update(objects="Account", deletes="soft")
    by_event, by_gap, by_catch_up, by_absence, _ = org.fill("Account", 5)
    with start_streaming(sfmirror, org, target) as follow:
        before = target.rows("account")
        org.delete(by_event)
        with org.transaction(gap=True) as transaction:
            transaction.delete(by_gap, purge=True)
        wait_for_mirror(target, org, process=follow, soft_deletes=True)
    with org.transaction(silent=True) as transaction:
        transaction.delete(by_catch_up)
        transaction.delete(by_absence, purge=True)
    sfmirror.run("backfill")
    assert target.row("account", by_catch_up)["isdeleted"]
    sfmirror.run("backfill", "--full")

    assert_mirror_equals_org(target, org, soft_deletes=True)
    for record_id in (by_event, by_gap, by_catch_up, by_absence):
        assert_stored(target, "account", record_id, isdeleted=True, name=before[record_id]["name"])
        assert target.row("account", record_id)["_synced_at"] > before[record_id]["_synced_at"]

    rows = target.rows("account")
    sfmirror.run("backfill", "--full")
    assert target.rows("account") == rows
    with org.transaction(silent=True) as transaction:
        transaction.undelete(by_event)
    sfmirror.run("backfill")
    assert_stored(target, "account", by_event, isdeleted=False)


def test_hard_to_soft_applies_to_later_deletes_and_soft_to_hard_needs_consent(sfmirror, org, target):
    sfmirror.settings["objects"] = "Account"
    earlier, later, kept = org.fill("Account", 3)
    sfmirror.run("backfill")
    org.delete(earlier)
    sfmirror.run("backfill")
    org.delete(later)
    sfmirror.run("backfill", deletes="soft")
    assert {key: bool(row["isdeleted"]) for key, row in target.rows("account").items()} == {later: True, kept: False}

    with nothing_written(target):
        assert "--allow-mass-delete" in sfmirror.run("backfill", expect=2).stderr
    sfmirror.run("backfill", "--allow-mass-delete")
    assert set(target.rows("account")) == {kept}
    sfmirror.run("backfill")


def test_an_added_object_loads_while_the_others_stream(sfmirror, org, target):
    org.fill("Case", 3)
    start_streaming(sfmirror, org, target, objects="Account").stop()
    export = org.faults.hold("SELECT Id.*FROM Case")
    with sfmirror.start("follow", objects="Account,Case") as follow:
        export.wait()
        org.create("Account", Name="During the load of Case")
        wait_for_mirror(target, org, "Account", follow)
        assert target.object_state("Case") == "loading"
        export.release()
        wait_for_mirror(target, org, process=follow)


def test_a_removed_object_is_retired_and_can_come_back(sfmirror, org, target):
    changed, deleted = org.fill("Case", 2)
    start_streaming(sfmirror, org, target, objects="Account,Case").stop()
    cases = target.rows("case")
    org.update(changed, Subject="While retired")
    org.delete(deleted, purge=True)
    with sfmirror.start("follow", objects="Account") as follow:
        org.create("Account", Name="Still followed")
        wait_for_mirror(target, org, "Account", follow)
    assert (target.object_state("Case"), target.rows("case")) == ("retired", cases)
    sfmirror.run("status")

    with sfmirror.start("follow", objects="Account,Case") as follow:
        wait_for_mirror(target, org, process=follow)


@on_sqlite
def test_another_channel_clears_the_replay_id_and_catches_up(sfmirror, org, target):
    account, = org.fill("Account", 1)
    start_streaming(sfmirror, org, target, objects="Account").stop()
    org.update(account, Name="Before the channel existed")
    org.bus.select("Account", channel="/data/Sales__chn")
    with sfmirror.start("follow", objects="Account", channel="/data/Sales__chn") as follow:
        follow.wait_until(lambda: len(org.pubsub.subscriptions) == 2)
        wait_for_mirror(target, org, process=follow)
    assert (org.pubsub.subscriptions[1].preset, target.checkpoint()["channel"]) == ("LATEST", "/data/Sales__chn")


def test_index_makes_each_index_once_and_drops_none(sfmirror, org, target):
    sfmirror.settings.update(objects="Account,Case", index="*._synced_at, case.accountid, Account.Code__c")
    wanted = [("account", "_synced_at"), ("case", "_synced_at"), ("case", "accountid")]
    sfmirror.run("backfill")
    assert indexes(target) == wanted

    with start_streaming(sfmirror, org, target) as follow:
        org.add_field("Account", Field("Code__c"))
        org.create("Account", Name="With a new field", Code__c="A")
        wanted = sorted(wanted + [("account", "code__c")])
        follow.wait_until(lambda: indexes(target) == wanted)
    target.execute('DROP TABLE "case"')
    sfmirror.run("backfill")
    sfmirror.run("backfill", index=None)
    assert indexes(target) == wanted


@on_postgres
def test_labels_become_comments_and_a_loaded_table_is_analysed(sfmirror, org, target):
    def comment(column):
        return target.value("SELECT col_description(attrelid, attnum) FROM pg_attribute"
                            " WHERE attrelid = 'account'::regclass AND attname = ?", column)
    org.add_field("Account", Field("Tier__c", label="Owner's \\ tier; 等級"))
    org.fill("Account", 40)
    with start_streaming(sfmirror, org, target, objects="Account") as follow:
        follow.wait_until(lambda: comment("tier__c") == "Owner's \\ tier; 等級")
        follow.wait_until(lambda: target.value("SELECT reltuples FROM pg_class WHERE oid = 'account'::regclass") >= 40)
        org.add_field("Account", Field("Later__c", label="Added later"))
        org.create("Account", Name="With a new field", Later__c="A")
        follow.wait_until(lambda: comment("later__c") == "Added later")


@on_postgres
def test_each_db_schema_is_a_mirror_with_a_writer_of_its_own(sfmirror, org, target):
    org.fill("Case", 2)
    with start_streaming(sfmirror, org, target, objects="Account"):
        sfmirror.run("backfill", "Case", db_schema='Odd "name", too')
        assert "case" not in target.tables()
    assert target.value('SELECT count(*) FROM "Odd ""name"", too"."case"') == 2


@on_postgres
def test_a_role_that_owns_only_its_schema_is_enough(sfmirror, org, target):
    target.as_superuser(f"ALTER DATABASE {target.database} OWNER TO postgres;"
                        f" REVOKE ALL ON DATABASE {target.database} FROM PUBLIC, {target.role};"
                        f" REVOKE ALL ON SCHEMA public FROM PUBLIC;"
                        f" GRANT CONNECT ON DATABASE {target.database} TO {target.role}")
    sfmirror.settings.update(objects="Account", index="*._synced_at")
    assert "CREATE SCHEMA" in sfmirror.run("backfill", expect=5).stderr
    target.as_superuser(f"CREATE SCHEMA salesforce AUTHORIZATION {target.role}")
    accounts = org.fill("Account", 500)

    with start_streaming(sfmirror, org, target) as follow:
        org.add_field("Account", Field("Code__c"))
        org.update(accounts, Code__c="Changed")
        org.delete(accounts[0])
        wait_for_mirror(target, org, process=follow)
    for command in (["backfill", "--full"], ["verify"], ["status"]):
        sfmirror.run(*command)
