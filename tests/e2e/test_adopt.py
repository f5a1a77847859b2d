"""`backfill --adopt` takes over the tables that Heroku Connect or Fivetran left."""

import re
import shlex

import pytest

from harness.following import findings, following, on_postgres, on_sqlite
from harness.runner import REPOSITORY

HEROKU_TABLE = """CREATE TABLE {} (id serial PRIMARY KEY, sfid varchar(18), isdeleted boolean, systemmodstamp timestamp,
                                   _hc_lastop varchar(32), _hc_err text, {})"""
GONE = "001000000000zzzAAA"


def definitions(target):
    return {table: target.columns(table) for table in target.tables()}


@pytest.fixture
def accounts(sfmirror, org, target):
    """Heroku Connect's table of five accounts, numbered backwards from 50, with an application on top."""
    sfmirror.settings.update(shape="heroku", objects="Account", include="Account.Name,Account.SystemModstamp")
    ids = org.fill("Account", 5, lambda n: {"Name": f"Account {n}"}, at="2024-01-02T03:04:05Z")
    target.prepare()
    target.execute(HEROKU_TABLE.format("account", "name varchar(10), note text DEFAULT 'ours'"))
    target.execute("CREATE UNIQUE INDEX hcu_idx_account_sfid ON account (sfid)")
    for n, record_id in enumerate(ids):
        target.execute("INSERT INTO account (id, sfid, isdeleted, systemmodstamp, name, _hc_lastop)"
                       " VALUES (?, ?, false, '2024-01-02 03:04:05', ?, 'SYNCED')", 50 - n, record_id, f"Account {n}")
    target.execute("CREATE TABLE public.basket AS SELECT id AS account_id, sfid AS meant FROM account;"
                   "ALTER TABLE public.basket ADD FOREIGN KEY (account_id) REFERENCES account (id);"
                   "CREATE VIEW public.customers AS SELECT id, sfid FROM account; GRANT SELECT ON account TO PUBLIC")
    return ids


@on_postgres
def test_heroku_tables_are_adopted_in_place(sfmirror, org, target, accounts):
    target.execute("INSERT INTO account (id, sfid, name) VALUES (7, NULL, 'Unsent'), (8, ?, 'Gone')", GONE)
    target.execute("""
        CREATE TABLE public.written (sfid text);
        CREATE FUNCTION public.remember(text) RETURNS void LANGUAGE sql AS 'INSERT INTO public.written VALUES ($1)';
        CREATE FUNCTION public.audit() RETURNS trigger LANGUAGE plpgsql AS
            'BEGIN PERFORM remember(NEW.sfid); RETURN NEW; END';
        CREATE TRIGGER audit AFTER INSERT OR UPDATE ON account FOR EACH ROW EXECUTE FUNCTION public.audit()""")
    org.update(accounts[1], Name="A name that is longer than the column")
    added = org.create("Account", Name="Added")

    assert "--adopt" in sfmirror.run("backfill", expect=5).stderr
    assert "would adopt the table of Account" in sfmirror.run("check", "--adopt", expect=None).stdout
    assert "_synced_at" not in target.columns("account")
    sfmirror.run("backfill", "--adopt")

    assert {row[0] for row in target.query("SELECT sfid FROM public.written")} - {GONE} == {accounts[1], added}
    assert target.value("SELECT count(*) FROM public.basket JOIN public.customers ON id = account_id"
                        " WHERE sfid = meant") == 5
    assert dict(target.query("SELECT id, name FROM account WHERE id NOT BETWEEN 46 AND 50")) == {
        7: "Unsent", 51: "Added"}
    assert target.query("SELECT DISTINCT note, _synced_at IS NULL FROM account") == [("ours", False)]
    assert target.value("SELECT has_table_privilege('public', 'account', 'SELECT')")
    assert "1 row with no sfid" in findings(sfmirror, "warnings")["unsent_rows"]["message"]
    sfmirror.run("verify")

    with following(sfmirror, org, target) as follow:
        org.update(accounts[0], Name="Streamed")
        follow.wait_for_rest()
    sfmirror.run("backfill", "--adopt", "--full")
    assert target.query("SELECT name FROM account WHERE id IN (7, 50) ORDER BY id") == [("Unsent",), ("Streamed",)]
    target.execute("DELETE FROM account WHERE sfid IS NULL")
    sfmirror.run("backfill")
    assert "unsent_rows" not in findings(sfmirror, "warnings")


@on_postgres
def test_tables_that_do_not_fit_are_all_named_and_nothing_changes(sfmirror, org, target, accounts):
    target.execute(HEROKU_TABLE.format("contact", "birthdate integer, tenant integer NOT NULL"))
    target.execute("INSERT INTO contact (sfid, tenant) VALUES (?, 1), (?, 1), ('short', 1)", GONE, GONE)
    target.execute("""
        CREATE TABLE "case" (subject text); CREATE VIEW employee__c AS SELECT 1 AS one;
        CREATE FUNCTION hc_log() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
        CREATE TRIGGER hc_contact_logtrigger AFTER UPDATE ON contact FOR EACH ROW EXECUTE FUNCTION hc_log()""")
    before = definitions(target)
    sfmirror.settings["objects"] = "Account,Contact,Case,Employee__c"

    told = sfmirror.run("backfill", "--adopt", expect=2).stderr
    for fault in ('"birthdate" as integer', 'needs a value in "tenant"', "repeats a value", "not 18 characters",
                  'no column "sfid"', 'no column "id"', "is a view",
                  'DROP TRIGGER "hc_contact_logtrigger" ON "salesforce"."contact";'):
        assert fault in told
    assert '"account"' not in told
    assert definitions(target) == before
    assert "birthdate" in sfmirror.run("check", "--adopt", expect=1).stdout


@on_postgres
def test_an_excluded_column_needs_leave_to_be_cleared(sfmirror, org, target, accounts):
    sfmirror.settings.update(include=None, exclude="Account.Name")
    assert "--clear-excluded" in sfmirror.run("backfill", "--adopt", expect=2).stderr
    assert target.value("SELECT count(name) FROM account") == 5
    sfmirror.run("backfill", "--adopt", "--clear-excluded")
    assert target.query("SELECT count(name), count(createddate) FROM account") == [(0, 5)]


@on_postgres
def test_a_column_that_is_to_be_hashed_needs_the_same_leave(sfmirror, org, target, accounts):
    sfmirror.settings.update(hash="Account.Name", hash_key="a key of sixteen bytes or more")
    target.execute("INSERT INTO account (id, name) VALUES (7, 'Unsent')")
    assert "--clear-excluded" in sfmirror.run("backfill", "--adopt", expect=2).stderr
    sfmirror.run("backfill", "--adopt", "--clear-excluded")
    assert target.query("SELECT length(name), count(*) FROM account GROUP BY 1 ORDER BY 1") == [(64, 5), (None, 1)]
    sfmirror.run("verify")


@on_postgres
def test_the_manual_compares_two_mirrors_and_adopts(sfmirror, org, target, accounts):
    org.update(accounts[0], Name="Newer")
    trial, *adoption, _ = [shlex.split(line)[1:] for line in re.findall(
        r"^ {3}(sfmirror .*)", (REPOSITORY / "docs/moving.md").read_text(), re.M)]
    sfmirror.run(*trial, "--until-idle", "200ms")
    comparison = re.search(r"```sql\n(.*?)```", (REPOSITORY / "docs/moving.md").read_text(), re.S)[1]
    assert target.query(comparison) == [("old", accounts[0], "Account 0"), ("new", accounts[0], "Newer")]
    for arguments in adoption:
        sfmirror.run(*arguments)
    assert target.query(comparison) == []


@on_postgres
def test_the_adoption_waits_for_a_reader_and_history_starts_with_it(sfmirror, org, target, accounts):
    target.execute(HEROKU_TABLE.format("contact", "lastname varchar(80)"))
    sfmirror.settings.update(objects="Account,Contact", history="Account")
    org.update(accounts[0], Name="Newer")
    with target.long_reader("contact"):
        adoption = sfmirror.start("backfill", "--adopt")
        adoption.wait_for_log("locked by pid")
        assert "_synced_at" not in target.columns("account")
    adoption.wait()
    assert target.query("SELECT sfid, name FROM account__versions WHERE _valid_to IS NULL ORDER BY 1") == target.query(
        "SELECT sfid, name FROM account ORDER BY 1")


def test_fivetran_tables_are_adopted_in_place(sfmirror, org, target):
    sfmirror.settings.update(shape="fivetran", objects="Account", include="Account.Name,Account.AnnualRevenue")
    same, changed = org.fill("Account", 2, lambda n: {"Name": "Acme", "AnnualRevenue": "1.5"})
    org.drift(changed, AnnualRevenue="1.255")
    target.prepare()
    target.execute("CREATE TABLE account (id varchar(18) PRIMARY KEY, name varchar(765), annual_revenue numeric(18, 2),"
                   " is_deleted boolean, _fivetran_deleted boolean, _fivetran_synced timestamptz)")
    for record_id in (same, changed, GONE):
        target.execute("INSERT INTO account VALUES (?, 'Acme', 1.5, false, ?, '2024-01-02T03:04:05.000Z')",
                       record_id, record_id == GONE)
    sfmirror.run("backfill", "--adopt")

    rows = target.rows("account")
    assert [float(rows[record_id]["annual_revenue"]) for record_id in (same, changed)] == [1.5, 1.255]
    assert [bool(rows[record_id]["is_deleted"]) for record_id in (same, changed, GONE)] == [False, False, True]
    assert all(row["_synced_at"] and row["_synced_at"] == row["_fivetran_synced"] for row in rows.values())
    assert rows[same]["_synced_at"] < rows[changed]["_synced_at"]
    sfmirror.run("verify")


@on_sqlite
def test_only_another_tools_shape_is_adopted(sfmirror, org, target):
    assert "shape = fivetran" in sfmirror.run("backfill", "--adopt", objects="Account", expect=2).stderr
