"""`where`: rows enter and leave as the org judges them, and one that does not match is never stored."""

import re

import pytest

from harness.following import (QUICK_AUDITS, findings, following, following_again, no_reads, on_sqlite, on_two_pairs,
                               prefer_bulk, tombstones)
from harness.streaming import READS, owes_nothing
from org import catalog

GERMAN = "Account(BillingCountry = 'DE')"


@pytest.fixture
def accounts(sfmirror, org):
    """Two that match, and two that do not."""
    sfmirror.settings.update(objects="Account", where=GERMAN)
    return org.fill("Account", 4, lambda n: {"Name": f"Account {n}", "BillingCountry": "DE" if n < 2 else "FR"})


def stored(target, table="account"):
    return set(target.rows(table))


def settle(follow, target, expected):
    __tracebackhide__ = True
    follow.wait_until(lambda: follow.has_applied_every_event() and owes_nothing(target) and stored(target) == expected)


@on_two_pairs
def test_rows_enter_and_leave_as_they_change(sfmirror, org, target, transport, accounts):
    with following(sfmirror, org, target) as follow:
        assert stored(target) == set(accounts[:2])
        made = org.create("Account", Name="Lower case matches too", BillingCountry="de")
        org.create("Account", Name="Elsewhere", BillingCountry="NO")
        org.update(accounts[0], BillingCountry="FR")
        org.update(accounts[2], BillingCountry="DE", Phone="49")
        settle(follow, target, {accounts[1], accounts[2], made})
        assert (target.row("account", accounts[2])["name"], tombstones(target)) == ("Account 2", {accounts[0]})

        org.update(accounts[0], BillingCountry="DE")
        org.delete(made)
        settle(follow, target, set(accounts[:3]))
        org.undelete(made)
        settle(follow, target, {*accounts[:3], made})
    assert not tombstones(target)
    sfmirror.run("verify")


def test_other_updates_cost_no_call_and_store_nothing_of_an_absent_row(sfmirror, org, target, accounts):
    with following(sfmirror, org, target) as follow:
        org.update(accounts[0], BillingCountry="FR")
        settle(follow, target, {accounts[1]})
        with no_reads(org):
            org.update(accounts, Phone="555")
            org.delete(accounts[3])
            settle(follow, target, {accounts[1]})
    assert target.row("account", accounts[1])["phone"] == "555"
    assert tombstones(target) == {accounts[0]}


@on_sqlite
def test_no_byte_of_a_row_that_never_matched_is_written(sfmirror, org, target, accounts):
    with following(sfmirror, org, target) as follow:
        stranger = org.create("Account", Name="Unwanted", BillingCountry="FR")
        org.update(stranger, Name="Unwanted still")
        with org.transaction(corrupt=True) as transaction:
            transaction.update(stranger, Name="Unwanted and garbled")
        org.update(accounts[0], BillingCountry="FR", Name="Unwanted from now on")
        settle(follow, target, {accounts[1]})
        written = b"".join(file.read_bytes() for file in target.path.parent.iterdir())
    assert b"Unwanted" not in written and b"Account 3" not in written
    assert re.fullmatch(r"(sha256:)?[0-9a-f]{64}", target.value("SELECT payload FROM _sfmirror_rejected"))


def test_a_row_that_leaves_is_removed_under_soft_deletes_and_a_deleted_one_is_flagged(sfmirror, org, target, accounts):
    with following(sfmirror, org, target, deletes="soft", history="Account") as follow:
        follow.wait_until(lambda: target.count("account__versions") == 2)
        org.update(accounts[0], BillingCountry="FR")
        org.delete(accounts[1])
        settle(follow, target, {accounts[1]})
        assert target.row("account", accounts[1])["isdeleted"]

        last_change = "SELECT _change FROM account__versions WHERE id = ? AND _valid_to IS NULL"
        org.advance_clock(60)
        follow.wait_until(lambda: [target.value(last_change, each) for each in accounts[:2]] == ["leave", "delete"])
    assert target.value("SELECT count(*) FROM account__versions WHERE billingcountry <> 'DE'") == 0


@pytest.mark.parametrize("how", [{"poll": "Account", "poll_every": "200ms"}, QUICK_AUDITS], ids=["poll", "audit"])
def test_a_window_sees_the_rows_that_stopped_matching(sfmirror, org, target, accounts, how):
    with sfmirror.start("follow", **how) as follow:
        follow.wait_until(lambda: stored(target) == set(accounts[:2]))
        with org.transaction(silent=True) as transaction:
            transaction.update(accounts[0], BillingCountry="FR")
            transaction.update(accounts[2], BillingCountry="DE")
        follow.wait_until(lambda: stored(target) == set(accounts[1:3]))


@on_sqlite
def test_a_row_that_leaves_while_the_load_runs_is_not_stored(sfmirror, org, target, accounts):
    export = org.faults.hold(r"SELECT Id,.*FROM Account")
    with sfmirror.start("follow") as follow:
        export.wait()
        follow.wait_until(lambda: org.live_subscriptions)
        org.update(accounts[1], Phone="Dropped, as the row is absent")
        org.update(accounts[0], BillingCountry="FR")
        follow.wait_until(lambda: target.checkpoint().get("events") == 2)
        export.release()
        follow.wait_until(lambda: owes_nothing(target) and stored(target) == {accounts[1]})
    assert target.row("account", accounts[1])["phone"] == "Dropped, as the row is absent"


def test_a_refresh_judges_every_row_again_and_leaving_is_no_mass_delete(sfmirror, org, target):
    sfmirror.settings.update(objects="Contact", where="Contact(Account.Name = 'Chosen')")
    chosen, other = org.fill("Account", 2, lambda n: {"Name": ["Chosen", "Other"][n]})
    contacts = org.fill("Contact", 151, lambda n: {"LastName": "Lind", "AccountId": chosen if n else other})
    sfmirror.run("backfill")
    assert stored(target, "contact") == set(contacts[1:])

    org.update(chosen, Name="No longer")
    org.update(other, Name="Chosen")
    org.advance_clock(25 * 3600)
    sfmirror.run("backfill")

    assert stored(target, "contact") == {contacts[0]}


@on_sqlite
def test_a_lost_permission_still_stops_a_mass_delete(sfmirror, org, target, accounts):
    hidden = org.fill("Account", 150, lambda n: {"Name": "Hidden", "BillingCountry": "DE"})
    sfmirror.run("backfill")
    org.objects["Account"].unshared.update(hidden)
    org.advance_clock(25 * 3600)

    assert "mass delete" in sfmirror.run("backfill", expect=4).stderr
    assert target.count("account") == 152


def test_a_changed_condition_loads_again_and_minds_the_mass_delete_stop(sfmirror, org, target, accounts):
    many = org.fill("Account", 150, lambda n: {"Name": "Many", "BillingCountry": "DE"})
    sfmirror.run("backfill")
    sfmirror.settings["where"] = r"account (BillingCountry IN ('FR', 'it\'s :)'))"

    assert "condition in `where` has changed" in " ".join(sfmirror.run("check").stdout.split())
    assert "mass delete" in sfmirror.run("backfill", expect=4).stderr
    assert stored(target) >= set(many)
    sfmirror.run("backfill", "--allow-mass-delete")
    assert stored(target) == set(accounts[2:])

    sfmirror.run("backfill", where=None)
    assert target.count("account") == 154


@on_sqlite
def test_a_condition_that_is_only_spaced_otherwise_has_not_changed(sfmirror, org, target, accounts):
    sfmirror.run("backfill")
    again = sfmirror.run("backfill", where="ACCOUNT( BillingCountry   =\n'DE' ),")
    assert "load started" not in again.stderr
    assert sfmirror.run("status", "--json").json()["objects"][0]["where"] == "BillingCountry = 'DE'"


@on_sqlite
def test_bulk_and_ranges_keep_to_the_condition(sfmirror, org, target, make_target, accounts):
    sfmirror.settings["where"] = "Account(BillingCountry = 'DE' OR Name = 'Account 3')"
    expected = {*accounts[:2], accounts[3]}
    prefer_bulk(org)
    sfmirror.run("backfill")
    assert org.bulk.jobs and stored(target) == expected

    by_ranges = make_target("sqlite")
    org.bulk.spend_allowance()
    org.refusals.large_queries("Account", 2)
    sfmirror.run("backfill", target=by_ranges.url)
    assert stored(by_ranges) == expected


@on_sqlite
@pytest.mark.parametrize("deletes", ["hard", "soft"])
def test_a_backlog_costs_at_most_a_call_for_each_200_rows_in_doubt(sfmirror, org, target, accounts, deletes):
    leaving = org.fill("Account", 600, lambda n: {"Name": "Leaves", "BillingCountry": "DE"})
    entering = org.fill("Account", 600, lambda n: {"Name": "Enters", "BillingCountry": "FR"})
    with following(sfmirror, org, target, deletes=deletes) as follow:
        before = len(org.requests(READS))
        with org.transaction() as transaction:
            transaction.update(leaving, BillingCountry="FR")
            transaction.update(entering, BillingCountry="DE")
        settle(follow, target, {*accounts[:2], *entering})
    assert len(org.requests(READS)) - before <= 1200 / 200


@on_sqlite
def test_an_object_too_wide_for_one_query_is_judged_first(sfmirror, org, target):
    wide = org.add_object(catalog.wide())
    field = "A_Rather_Long_Field_Name_0799__c"
    sfmirror.settings["where"] = f"{wide.name}({field} LIKE 'In%')"
    first, second = org.fill(wide.name, 2, lambda n: {field: ["In", "Out"][n]})
    with following(sfmirror, org, target, f"Account,{wide.name}") as follow:
        assert stored(target, wide.name.lower()) == {first}
        org.update(first, **{field: "Out now"})
        org.update(second, **{field: "In now"})
        follow.wait_until(lambda: stored(target, wide.name.lower()) == {second})
    sfmirror.run("verify", objects=f"Account,{wide.name}")


@on_sqlite
def test_a_condition_may_name_a_field_that_is_excluded(sfmirror, org, target, accounts):
    with following(sfmirror, org, target, exclude="Account.BillingAddress") as follow:
        org.update(accounts[0], BillingCountry="FR")
        settle(follow, target, {accounts[1]})
    assert "billingcountry" not in target.columns("account")


def test_verify_finds_a_row_that_should_have_left_and_one_that_should_have_entered(sfmirror, org, target, accounts):
    sfmirror.run("backfill")
    with org.transaction(silent=True, stamp=False) as transaction:
        transaction.update(accounts[0], BillingCountry="FR")
        transaction.update(accounts[2], BillingCountry="DE")

    found = sfmirror.run("verify", "--json", expect=1).json()["objects"][0]
    assert (found["missing"], found["extra"]) == (1, 1)
    sfmirror.run("verify", "--repair")
    assert stored(target) == set(accounts[1:3])


@on_sqlite
@pytest.mark.parametrize("condition, cause", [
    ("Country = 'DE'", "Country"), ("Name = = 1", "MALFORMED_QUERY"),
    ("Name != 'x' AND Id IN (SELECT AccountId FROM Contact)", "MALFORMED_QUERY")])
def test_check_names_a_condition_that_the_org_refuses(sfmirror, org, target, accounts, condition, cause):
    checks = sfmirror.run("check", "--json", where=f"Account({condition})", expect=1).json()["checks"]
    failed, = (check for check in checks if check["check"] == "where")
    assert cause in failed["message"] and "`where`" in failed["fix"]


@on_sqlite
def test_a_refused_condition_fails_its_object_alone_and_removes_nothing(sfmirror, org, target, accounts):
    case = org.create("Case", Subject="Goes on")
    sfmirror.run("backfill")

    sfmirror.run("backfill", objects="Account,Case", where="Account(Name = = 1)", expect=4)

    assert (stored(target), stored(target, "case")) == (set(accounts[:2]), {case})
    assert "`where`" in findings(sfmirror, "problems")["object_failed"]["message"]


@on_sqlite
def test_a_mistyped_object_stores_nothing_and_an_unrelated_one_is_a_warning(sfmirror, org, target, accounts):
    assert "did you mean Account?" in sfmirror.run("backfill", where="Acount(BillingCountry = 'DE')", expect=2).stderr
    assert "account" not in target.tables()

    sfmirror.run("backfill", where=f"{GERMAN}, Lead(IsConverted = false)")
    assert "Lead" in findings(sfmirror, "warnings")["where_unmatched"]["message"]
    sfmirror.run("backfill")
    assert "where_unmatched" not in findings(sfmirror, "warnings")


@pytest.mark.parametrize("where, cause", [
    ("BillingCountry = 'DE'", "must follow one object's API name"), ("Account(Name = 'a)", "quote that is not closed"),
    ("Account((Name = 'a')", "parenthesis that is not closed"), ("Account( )", "is empty"),
    ("Account(Name = 'a') OR (Name != 'a')", "something follows"), ("Case(a = 1), case(b = 2)", "two conditions"),
    (f"Account(Name = '{'x' * 1992}')", "limit of 2000 bytes"), (f"Account(Name = '{'x' * 1991}')", "only the org")])
def test_a_bad_setting_is_refused_with_its_cause_and_apply_refuses_a_good_one(sfmirror, where, cause):
    assert cause in sfmirror.run("apply", "-", stdin="", where=where, expect=2).stderr


@on_sqlite
@pytest.mark.parametrize("restarts", [False, True])
def test_an_event_that_was_kept_out_does_no_harm_if_it_comes_again(sfmirror, org, target, accounts, restarts):
    with following(sfmirror, org, target) as follow:
        with org.transaction() as old:
            old.update(accounts[2], Name="Older")
            old.delete(accounts[3])
        org.undelete(accounts[3])
        org.update(accounts[2:], Name="Newer", BillingCountry="DE")
        settle(follow, target, set(accounts))
        if not restarts:
            org.bus.duplicate(*old.events)
            follow.wait_for_rest()
    if restarts:
        org.bus.duplicate(*old.events)
        with following_again(sfmirror, org, target) as follow:
            follow.wait_for_rest()
    assert [target.row("account", account)["name"] for account in accounts[2:]] == ["Newer", "Newer"]
