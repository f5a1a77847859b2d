"""Fivetran's history tables, as views of the versions."""

from datetime import datetime, timedelta

from harness.following import findings, following, on_postgres
from harness.recorded import COMMIT_TIME, FIRST, inner, json_lines, payload, plain
from org import Field

END_OF_TIME = "9999-12-31T23:59:59.999Z"


def view_of(target):
    return "account_fivetran_history" if target.kind == "sqlite" else "salesforce_history.account"


def test_versions_follow_one_another_by_a_millisecond(sfmirror, target):
    start = datetime.fromisoformat(COMMIT_TIME)

    def at(seconds, less_ms=0):
        return plain(start + timedelta(seconds=seconds, milliseconds=-less_ms))

    changes = [("CREATE", 0, "First"), ("UPDATE", 10, "Fleeting"), ("UPDATE", 10, "Second"), ("DELETE", 20, None),
               ("UNDELETE", 30, "Back")]
    events = [
        inner(payload(seconds, change, FIRST, name and {"Name": name}, transactionKey=f"key-{n}", commitNumber=n), n)
        for n, (change, seconds, name) in enumerate(changes, 1)]
    sfmirror.run("apply", "-", stdin=json_lines(events), shape="fivetran", history="Account")

    rows = target.query(f"SELECT name, _fivetran_start, _fivetran_end, _fivetran_active FROM {view_of(target)}"
                        " WHERE id = ? AND _fivetran_synced IS NOT NULL ORDER BY 2", FIRST)
    assert [tuple(map(plain, row)) for row in rows] == [
        ("First", at(0), at(10, less_ms=1), False), ("Second", at(10), at(20, less_ms=1), False),
        ("Back", at(30), END_OF_TIME, True)]


def test_the_view_follows_new_and_retyped_fields(sfmirror, org, target):
    org.add_field("Account", Field("Size__c"))
    account, = org.fill("Account", 1, lambda n: {"Name": "Acme", "Size__c": "7"})
    sfmirror.settings.update(shape="fivetran", history="Account")
    with following(sfmirror, org, target) as follow:
        target.execute(f"CREATE VIEW names AS SELECT name FROM {view_of(target)}")
        org.add_field("Account", Field("NickName__c"))
        org.retype_field("Account", "Size__c", "double", int)
        org.update(account, NickName__c="Ace", Size__c=8)
        follow.wait_for_rest()
        org.advance_clock(5)
        follow.wait_until(lambda: target.query(
            f"SELECT nick_name_c, size_c FROM {view_of(target)} WHERE id = ? AND _fivetran_active", account
        ) == [("Ace", 8)])
    assert ("Acme",) in target.query("SELECT name FROM names")
    sfmirror.run("backfill")
    assert not findings(sfmirror, "problems")


@on_postgres
def test_a_table_of_fivetrans_own_or_a_missing_right_is_reported(sfmirror, org, target):
    org.fill("Account", 1)
    sfmirror.settings.update(shape="fivetran", history="Account", objects="Account")
    target.execute("CREATE SCHEMA salesforce_history; CREATE TABLE salesforce_history.account AS SELECT 'kept' AS id")
    sfmirror.run("backfill")
    assert "did not create" in findings(sfmirror, "problems")["history_view"]["message"]
    assert target.query("SELECT * FROM salesforce_history.account") == [("kept",)]

    target.execute("DROP SCHEMA salesforce_history CASCADE")
    target.as_superuser(f"REVOKE CREATE ON DATABASE {target.database} FROM {target.role}")
    sfmirror.run("backfill")
    assert "CREATE SCHEMA" in findings(sfmirror, "problems")["history_view"]["hint"]

    target.as_superuser(f"CREATE SCHEMA salesforce_history AUTHORIZATION {target.role}")
    sfmirror.run("backfill")
    assert not findings(sfmirror, "problems")
    assert target.value("SELECT count(*) FROM salesforce_history.account") == 1
