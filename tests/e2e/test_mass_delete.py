"""A row's absence from a read is weak evidence, so it deletes little, and only after a whole read."""

import pytest

from harness import assert_mirror_equals_org
from harness.following import NEXT_PAGE, findings, following, no_reads, of_object, on_sqlite, tombstones


def test_it_stops_before_a_mass_delete_until_that_is_allowed(sfmirror, org, target):
    accounts = org.fill("Account", 150)
    sfmirror.run("backfill", "Account")
    org.delete(accounts[:120], purge=True)

    run = sfmirror.run("backfill", "--full", "Account", expect=4)
    assert "--allow-mass-delete" in run.stderr and "120" in run.stderr
    assert (target.count("account"), target.object_state("Account")) == (150, "failed")
    assert "--allow-mass-delete" in str(findings(sfmirror, "problems")["object_failed"])

    sfmirror.run("backfill", "Account", expect=4)
    assert target.count("account") == 150, "a plain run is no consent"

    sfmirror.run("backfill", "--allow-mass-delete", "Account")
    assert_mirror_equals_org(target, org, "Account")
    assert tombstones(target) == set(accounts[:120])
    assert not findings(sfmirror, "problems")


@on_sqlite
@pytest.mark.parametrize("rows, absent, stops", [
    pytest.param(110, 100, False, id="a-hundred-rows"), pytest.param(110, 101, True, id="over-a-hundred"),
    pytest.param(1010, 101, False, id="a-tenth"), pytest.param(1009, 101, True, id="over-a-tenth")])
def test_the_stop_takes_both_a_count_and_a_share(sfmirror, org, target, rows, absent, stops):
    cases = org.fill("Case", rows)
    sfmirror.run("backfill", "Case")
    org.delete(cases[:absent], purge=True)
    sfmirror.run("backfill", "--full", "Case", expect=4 if stops else 0)
    assert target.count("case") == (rows if stops else rows - absent)


@on_sqlite
def test_a_lost_permission_stops_one_object_until_it_is_back(sfmirror, org, target):
    cases = org.fill("Case", 150)
    with following(sfmirror, org, target, "Account,Case", refresh_every="1s") as follow:
        org.objects["Case"].unshared = set(cases[1:])
        follow.wait_until(lambda: target.object_state("Case") == "failed")
        account = org.create("Account", Name="Other objects go on")
        follow.wait_until(lambda: target.row("account", account))
        assert target.count("case") == 150

        org.objects["Case"].unshared = set()
        follow.wait_until(lambda: target.object_state("Case") == "live")
        follow.catch_up()
    assert not tombstones(target)


@on_sqlite
def test_consent_reaches_a_running_follow(sfmirror, org, target):
    accounts = org.fill("Account", 150)
    with following(sfmirror, org, target) as follow:
        with org.transaction(overflow_after=0) as transaction:
            transaction.delete(accounts, purge=True)
        follow.wait_until(lambda: target.object_state("Account") == "failed")
        sfmirror.run("backfill", "--allow-mass-delete")
        follow.catch_up()


@on_sqlite
def test_deletes_that_the_org_states_are_never_stopped(sfmirror, org, target):
    accounts = org.fill("Account", 300)
    with following(sfmirror, org, target) as follow:
        with no_reads(org):
            org.delete(accounts[:150], purge=True)
            follow.catch_up()
        with org.transaction(overflow_after=0) as transaction:
            transaction.delete(accounts[150:])
        follow.catch_up()


@on_sqlite
def test_a_read_that_fails_halfway_deletes_not_even_a_row_that_is_gone(sfmirror, org, target):
    accounts = org.fill("Account", 6)
    sfmirror.run("backfill", "Account")
    org.delete(accounts[0], purge=True)
    org.rest.page_size = 2
    timeouts = org.faults.error(NEXT_PAGE, 400, "QUERY_TIMEOUT", "Your query request was running for too long.",
                                times=None)
    backfill = sfmirror.start("backfill", "--full", "Account")
    backfill.wait_until(lambda: "QUERY_TIMEOUT" in (of_object(target, "Account", "last_error") or ""))
    assert target.count("account") == 6 and target.object_state("Account") != "live"

    timeouts.remove()
    backfill.wait()
    assert_mirror_equals_org(target, org, "Account")


@on_sqlite
def test_a_row_that_a_read_skipped_stays_unless_the_org_denies_it_by_id(sfmirror, org, target):
    skipped, *_ = org.fill("Account", 3)
    sfmirror.run("backfill", "Account")
    unshared = org.objects["Account"].unshared
    unshared.add(skipped)
    org.faults.after(r"SELECT Id,.*FROM Account", unshared.clear)
    sfmirror.run("backfill", "--full", "Account")
    assert target.row("account", skipped) and not tombstones(target)
