"""A schema change beside crashes, long readers and the user's own views."""

from contextlib import closing
from decimal import Decimal

import pytest

from harness import wait_until
from harness.following import (NEXT_PAGE, REPAIR, column_state, findings, following, following_again, on_postgres,
                               on_sqlite, schema_changes)
from org import Field

BOTH_CHANGES = [("Code__c", "retyped"), ("Tier__c", "added")]
LOCK_WAITS = "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'account'::regclass" \
             " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"


@pytest.fixture
def accounts(org):
    org.add_field("Account", Field("Code__c"))
    return org.fill("Account", 5, lambda n: {"Name": f"Account {n}", "Code__c": f"00{n + 1}"})


def add_and_retype(org, accounts):
    with org.lock:
        org.add_field("Account", Field("Tier__c"), dict.fromkeys(accounts, "Gold"))
        org.retype_field("Account", "Code__c", "double", convert=Decimal)
        org.update(accounts[0], Name="Brings the new schema id")


def assert_a_restart_finishes_the_change(sfmirror, org, target, accounts):
    wait_until(target.is_free)
    assert target.count("account") == len(org.ids("Account"))
    assert sorted(schema_changes(target)) in ([], BOTH_CHANGES)
    assert ("tier__c" in target.columns("account")) == bool(schema_changes(target)), "DDL and its record are one commit"

    with following_again(sfmirror, org, target) as follow:
        follow.catch_up()
    assert sorted(schema_changes(target)) == BOTH_CHANGES
    assert [target.row("account", account)["code__c__old1"] for account in accounts[:2]] == ["001", "002"]
    assert {column_state(target, field) for field, _ in BOTH_CHANGES} == {"live"}


@pytest.mark.parametrize("request_in_flight", [
    pytest.param("GRPC GetSchema", id="fetching-the-schema"),
    pytest.param("sobjects/Account/describe", id="describing"),
    pytest.param(r"SELECT Id.*Tier__c", id="after-the-ddl"),
    pytest.param(NEXT_PAGE, id="half-loaded"),
    pytest.param(REPAIR, id="repairing")])
def test_a_kill_at_each_step_of_a_change(sfmirror, org, target, accounts, request_in_flight):
    org.rest.page_size = 3
    with following(sfmirror, org, target) as follow:
        step = org.faults.hold(request_in_flight)
        add_and_retype(org, accounts)
        step.wait()
        if request_in_flight == NEXT_PAGE:
            follow.wait_until(lambda: target.value("SELECT count(tier__c) FROM account") > 1)
        follow.process.kill()
        step.release()
    assert_a_restart_finishes_the_change(sfmirror, org, target, accounts)


@on_postgres
def test_a_kill_after_the_ddl_and_before_its_commit(sfmirror, org, target, accounts):
    with following(sfmirror, org, target) as follow, closing(target.connect()) as connection:
        connection.cursor().execute("BEGIN; LOCK TABLE _sfmirror_schema_change")
        add_and_retype(org, accounts)
        follow.wait_until(lambda: target.value(LOCK_WAITS.replace("'account'", "'_sfmirror_schema_change'")))
        follow.process.kill()
    assert_a_restart_finishes_the_change(sfmirror, org, target, accounts)


@on_postgres
def test_a_long_reader_delays_the_column_and_nothing_else(sfmirror, org, target, accounts):
    def read_behind_the_waiting_ddl():
        has_just_begun = target.value(LOCK_WAITS + " AND waitstart > clock_timestamp() - interval '400 ms'")
        return has_just_begun and target.value("SET lock_timeout = '1s'; SELECT count(*) FROM account")

    with following(sfmirror, org, target) as follow:
        with target.long_reader("account") as reader:
            add_and_retype(org, accounts)
            follow.wait_until(read_behind_the_waiting_ddl)

            org.update(accounts[1], Name="Lands meanwhile", Tier__c="Silver", Code__c=7)
            created = org.create("Account", Name="So does this", Tier__c="Bronze")
            follow.wait_until(lambda: target.row("account", created))
            assert target.row("account", accounts[1])["name"] == "Lands meanwhile"
            assert "tier__c" not in target.columns("account")
            blocked = follow.wait_until(lambda: findings(sfmirror, "warnings")["blocked"])
            assert str(reader.connection.get_backend_pid()) in blocked["message"]
        follow.catch_up()
        assert "blocked" not in findings(sfmirror, "warnings")
    assert target.row("account", accounts[1])["code__c__old1"] == "002", "a value of the new type never reaches it"


@on_sqlite
def test_a_long_reader_of_sqlite_delays_nothing(sfmirror, org, target, accounts):
    with following(sfmirror, org, target) as follow, target.long_reader("account") as reader:
        add_and_retype(org, accounts)
        follow.catch_up()
        assert reader.execute("SELECT min(code__c) FROM account").fetchone() == ("001",)


def test_a_view_keeps_the_old_column_and_status_names_it(sfmirror, org, target, accounts):
    with following(sfmirror, org, target) as follow:
        target.execute("CREATE VIEW codes AS SELECT id, code__c FROM account")
        target.execute("CREATE VIEW names AS SELECT id, name FROM account")
        target.execute("CREATE INDEX by_code ON account (code__c)")
        add_and_retype(org, accounts)
        follow.catch_up()

        assert target.value("SELECT code__c FROM codes WHERE id = ?", accounts[0]) == "001"
        message = findings(sfmirror, "problems")["old_column"]["message"]
        assert "codes" in message and "by_code" in message and "names" not in message

        for statement in ("DROP INDEX by_code", "DROP VIEW codes", "CREATE VIEW codes AS SELECT code__c FROM account"):
            target.execute(statement)
        assert not findings(sfmirror, "problems")


@on_sqlite
def test_a_broken_view_stops_no_change_and_is_left_as_it_was(sfmirror, org, target, accounts):
    definitions = "SELECT sql FROM sqlite_master WHERE name LIKE 'broken%' ORDER BY name"
    with following(sfmirror, org, target) as follow:
        target.execute("CREATE VIEW broken_table AS SELECT * FROM no_such_table")
        target.execute("CREATE VIEW broken_column AS SELECT no_such_column FROM account")
        before = target.query(definitions)
        add_and_retype(org, accounts)
        follow.catch_up()
    assert target.query(definitions) == before


def test_a_column_of_the_user_under_a_new_fields_name_is_kept(sfmirror, org, target, accounts):
    sfmirror.run("backfill", "Account")
    target.execute("ALTER TABLE account ADD COLUMN tier__c text")
    target.execute("UPDATE account SET tier__c = 'Mine'")
    org.add_field("Account", Field("Tier__c"), {accounts[0]: "Gold"})
    sfmirror.run("backfill", "Account")
    row = target.row("account", accounts[0])
    assert (row["tier__c"], row["tier__c__old1"]) == ("Gold", "Mine")
