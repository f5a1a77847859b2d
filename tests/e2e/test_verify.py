"""`verify` finds every real difference, blames none that is on its way, and mends with --repair."""

import threading
from contextlib import contextmanager
from decimal import Decimal

import pytest

from harness import assert_mirror_equals_org, wait_for_mirror
from harness.shapes import in_every_shape
from org import Field, catalog

pytestmark = in_every_shape

FINDINGS = ("missing", "extra", "different", "stale", "pending")
UNKNOWN_ID = "001000000000zzzAAA"
sqlite_only = pytest.mark.parametrize("target", ["sqlite"], indirect=True)


def verdict(process, name="Account"):
    return next(entry for entry in process.json()["objects"] if entry["object"] == name)


def findings(process, name="Account"):
    return {finding: count for finding in FINDINGS if (count := verdict(process, name)[finding])}


def add_row(target, record_id):
    target.execute("INSERT INTO account (id, isdeleted, name, _synced_at) SELECT ?, isdeleted, name, _synced_at"
                   " FROM account LIMIT 1", record_id)


def dump(target):
    return {table: target.query(f'SELECT * FROM "{table}" ORDER BY 1') for table in target.tables()}


@pytest.fixture
def accounts(sfmirror, org, target):
    """Ten mirrored accounts."""
    ids = org.fill("Account", 10, lambda n: {"Name": f"Confidential {n}"})
    sfmirror.settings["objects"] = "Account"
    sfmirror.run("backfill")
    return ids


@contextmanager
def following(sfmirror, org, target, **settings):
    """A `follow` that has caught up, and has applied an event."""
    with sfmirror.start("follow", **settings) as follow:
        follow.wait_until(lambda: org.live_subscriptions and target.checkpoint()["state"] == "streaming")
        org.create("Account", Name="Heard")
        wait_for_mirror(target, org, "Account", process=follow)
        follow.wait_until(lambda: target.checkpoint()["replay_id"])
        follow.wait_until(lambda: target.object_state("Account") == "live" and not target.count("_sfmirror_repair"))
        yield follow


def test_an_equal_mirror_passes_and_is_not_written_to(sfmirror, org, target, accounts):
    before = dump(target)
    run = sfmirror.run("verify")
    assert "Account: 10 rows compared, ok" in run.stdout
    assert dump(target) == before


def test_changed_missing_and_extra_rows_are_found_and_repaired(sfmirror, org, target, accounts):
    target.execute("UPDATE account SET name = 'Tampered', phone = '1' WHERE id = ?", accounts[0])
    target.execute("DELETE FROM account WHERE id = ?", accounts[1])
    add_row(target, UNKNOWN_ID)

    run = sfmirror.run("verify", "--json", expect=1)
    assert verdict(run)["examples"] == [
        {"finding": "missing", "id": accounts[1], "fields": []}, {"finding": "extra", "id": UNKNOWN_ID, "fields": []},
        {"finding": "different", "id": accounts[0], "fields": ["Name", "Phone"]}]
    run = sfmirror.run("verify", expect=1)
    assert "1 missing, 1 extra, 1 different" in run.stdout and f"{accounts[0]}  Name, Phone" in run.stdout
    assert "Confidential" not in run.stdout + run.stderr

    assert "Repaired 3 rows" in sfmirror.run("verify", "--repair").stdout
    assert_mirror_equals_org(target, org, "Account", all_fields=True)
    sfmirror.run("verify")


@pytest.mark.parametrize("change, found", [
    pytest.param(lambda t, record: t.update(record, Industry="Quiet"), "different", id="a field that moves no stamp"),
    pytest.param(lambda t, record: t.delete(record, purge=True), "extra", id="a delete that skips the recycle bin"),
    pytest.param(lambda t, record: t.delete(record), "extra", id="a delete into the recycle bin"),
])
def test_an_unannounced_change_is_found_and_repaired(sfmirror, org, target, accounts, change, found):
    with org.transaction(silent=True, stamp=False) as transaction:
        change(transaction, accounts[0])
    assert findings(sfmirror.run("verify", "--json", expect=1)) == {found: 1}
    sfmirror.run("verify", "--repair")
    assert_mirror_equals_org(target, org, "Account", all_fields=True)


@pytest.mark.parametrize("record_id", ["not an id", "001000000000zzz", "001FAKE00000000AAA", "500000000000zzzAAA"])
@sqlite_only
def test_a_row_whose_id_the_org_could_never_have_is_extra(sfmirror, org, target, accounts, record_id):
    add_row(target, record_id)
    assert findings(sfmirror.run("verify", "--json", expect=1)) == {"extra": 1}
    sfmirror.run("verify", "--repair")
    assert target.row("account", record_id) is None


@pytest.mark.parametrize("column, value, found", [
    pytest.param("account_name__c", "Old", "stale", id="a formula"),
    pytest.param("name", "Ada Byron", "stale", id="a name that was joined from its parts"),
    pytest.param("name", "Someone Else", "different", id="any other name"),
])
@sqlite_only
def test_fields_that_events_do_not_keep_current_are_stale(sfmirror, org, target, column, value, found):
    contact = org.create("Contact", FirstName="Ada", LastName="Byron")
    org.objects["Contact"].rows[contact]["Name"] = "Byron Ada"  # as some locales order it
    sfmirror.run("backfill", objects="Contact")
    target.execute(f"UPDATE contact SET {column} = ?", value)
    run = sfmirror.run("verify", "--json", expect=int(found == "different"))
    assert findings(run, "Contact") == {found: 1}
    sfmirror.run("verify", "--repair", objects="Contact")
    assert findings(sfmirror.run("verify", "--json"), "Contact") == {}


def test_awkward_values_that_came_by_events_agree(sfmirror, org, target, transport):
    sfmirror.settings["objects"] = "Account,Employee__c"
    with following(sfmirror, org, target) as follow:
        for number in ("1e30", "1e-12", "1234567890123456.78"):
            org.create("Employee__c", Tenure__c=Decimal(number), Notes__c="a\0b\r\nc", Shift__c="08:15:30.250")
        wait_for_mirror(target, org, "Employee__c", process=follow)
    assert verdict(sfmirror.run("verify", "--json"), "Employee__c")["compared"] == 3


def test_rows_flagged_as_deleted_count_as_absent(sfmirror, org, target, accounts):
    org.delete(accounts[0])
    sfmirror.run("backfill", deletes="soft")
    assert target.row("account", accounts[0])["isdeleted"]
    assert verdict(sfmirror.run("verify", "--json"))["compared"] == 9
    target.execute("UPDATE account SET isdeleted = true WHERE id = ?", accounts[1])
    assert findings(sfmirror.run("verify", "--json", expect=1)) == {"missing": 1}


def test_a_large_object_is_compared_to_its_last_row(sfmirror, org, target):
    ids = org.fill("Case", 12_000)
    sfmirror.run("backfill", objects="Case")
    with org.transaction(silent=True) as transaction:
        transaction.delete(max(ids), purge=True)
    target.execute('DELETE FROM "case" WHERE id <= ?', sorted(ids)[2499])
    run = sfmirror.run("verify", "--json", expect=1)
    assert (verdict(run, "Case")["compared"], findings(run, "Case")) == (11_999, {"missing": 2500, "extra": 1})


def test_changes_in_flight_are_not_blamed_and_a_real_one_is(sfmirror, org, target, accounts):
    done = threading.Event()

    def keep_changing():
        for turn in range(1_000_000):
            org.update(accounts[turn % 3], Name=f"Turn {turn}")
            org.delete(org.create("Account", Name="Brief"))
            if done.wait(0.05):
                break

    with following(sfmirror, org, target):
        changer = threading.Thread(target=keep_changing)
        changer.start()
        try:
            sfmirror.run("verify")
            target.execute("UPDATE account SET name = 'Tampered' WHERE id = ?", accounts[9])
            run = sfmirror.run("verify", "--json", expect=1)
        finally:
            done.set()
            changer.join()
    assert {key: findings(run).get(key) for key in FINDINGS[:3]} == {"missing": None, "extra": None, "different": 1}


@sqlite_only
def test_a_change_that_arrives_while_verify_waits_is_cleared(sfmirror, org, target, accounts):
    with following(sfmirror, org, target):
        org.bus.hold()
        org.update(accounts[0], Name="Late")
        verify = sfmirror.start("verify", "--json", settle="10s")
        verify.wait_for_log("waiting up to")
        org.bus.release()
        assert findings(verify.wait()).keys() <= {"stale"}


@sqlite_only
def test_a_change_since_the_last_poll_is_pending(sfmirror, org, target, accounts):
    org.add_object(catalog.attachment(), select=False)
    with following(sfmirror, org, target, objects="Account,Attachment") as follow:
        follow.wait_until(lambda: target.object_state("Attachment") == "live")
        org.create("Attachment", Name="New")
        assert findings(sfmirror.run("verify", "--json", "Attachment"), "Attachment") == {"pending": 1}
    assert findings(sfmirror.run("verify", "--json", "Attachment", expect=1), "Attachment") == {"missing": 1}


def test_repairs_are_left_to_a_running_follow(sfmirror, org, target, accounts):
    with following(sfmirror, org, target) as follow:
        target.execute("DELETE FROM account WHERE id = ?", accounts[0])
        assert "Queued" in sfmirror.run("verify", "--repair").stdout
        wait_for_mirror(target, org, "Account", process=follow)


@sqlite_only
def test_repair_does_not_queue_for_another_kind_of_writer(sfmirror, org, target, accounts):
    target.execute("DELETE FROM account WHERE id = ?", accounts[0])
    export = org.faults.hold("SELECT Id.*FROM Case")
    backfill = sfmirror.start("backfill", objects="Account,Case")
    export.wait()
    backfill.wait_until(lambda: target.object_state("Account") == "live")
    sfmirror.run("verify", "--repair", "Account", expect=6)
    export.release()
    backfill.wait()


@sqlite_only
def test_repair_keeps_rows_that_a_lost_permission_could_explain(sfmirror, org, target):
    ids = org.fill("Account", 300)
    sfmirror.run("backfill")
    org.objects["Account"].unshared = set(ids[:150])
    assert "--allow-mass-delete" in sfmirror.run("verify", "--repair", expect=1).stdout
    assert target.count("account") == 300
    sfmirror.run("verify", "--repair", "--allow-mass-delete")
    assert target.count("account") == 150


@sqlite_only
def test_a_row_that_the_target_refuses_is_not_called_repaired(sfmirror, org, target, accounts):
    target.execute("DELETE FROM account WHERE id = ?", accounts[0])
    target.execute("CREATE TRIGGER veto BEFORE INSERT ON account BEGIN SELECT RAISE(ABORT, 'no'); END")
    assert "_sfmirror_rejected" in sfmirror.run("verify", "--repair", expect=1).stdout


@pytest.mark.parametrize("damage", ["DROP TABLE account", "ALTER TABLE account DROP COLUMN phone"])
def test_a_damaged_table_is_a_problem_that_repair_mends(sfmirror, org, target, accounts, damage):
    target.execute(damage)
    assert "sfmirror backfill" in verdict(sfmirror.run("verify", "--json", expect=1))["problems"][0]
    sfmirror.run("verify", "--repair")
    assert_mirror_equals_org(target, org, "Account")


@sqlite_only
def test_an_emptied_table_is_live_again_after_a_repair(sfmirror, org, target, accounts):
    target.execute("DELETE FROM account")
    sfmirror.run("verify", "--repair")
    assert (target.count("account"), target.object_state("Account")) == (10, "live")


@sqlite_only
def test_a_new_field_is_noted_and_an_excluded_one_is_never_read(sfmirror, org, target, accounts):
    org.add_field("Account", Field("Region__c"))
    org.rest.queries.clear()
    assert "Region__c" in verdict(sfmirror.run("verify", "--json", exclude="Account.Phone"))["notes"][0]
    assert not any("Phone" in query for query in org.rest.queries)


@sqlite_only
def test_a_partial_object_says_why_rows_are_missing(sfmirror, org, target):
    org.fill("Account", 2)
    sfmirror.run("follow", "--no-backfill", "--until-idle", "100ms")
    run = sfmirror.run("verify", "--json", "account", expect=1)
    assert findings(run) == {"missing": 2} and "--no-backfill" in verdict(run)["notes"][0]


@sqlite_only
def test_passing_faults_are_outlasted_and_lasting_ones_give_no_verdict(sfmirror, org, target, accounts):
    org.rest.page_size = 3
    fault = org.faults.error(r"query(All)?/", 503, "SERVER_UNAVAILABLE", "down", times=2, skip=1)
    assert verdict(sfmirror.run("verify", "--json"))["compared"] == 10
    assert fault.hits
    org.faults.error(r"query(All)?/", 400, "INSUFFICIENT_ACCESS", "no", times=None)
    assert sfmirror.run("verify", "--repair", expect=4).stdout == ""
    assert target.count("account") == 10


@sqlite_only
def test_what_is_not_this_mirror_is_refused(sfmirror, org, target, accounts):
    assert "Case is not mirrored" in sfmirror.run("verify", "Case", expect=2).stderr
    assert "no mirror" in sfmirror.run("verify", target="absent.db", expect=2).stderr
    assert not (sfmirror.directory / "absent.db").exists()
    org.refresh_sandbox()
    assert f"--new-org {org.id}" in sfmirror.run("verify", expect=2).stderr
