"""`erase` and `soft_delete_keep`: records leave the mirror for good, bytes and all."""

import subprocess

import pytest

from harness.following import following, tombstones
from harness.privacy import assert_nowhere
from harness.recorded import FIRST, SECOND, THIRD, inner, json_lines, payload
from org.ids import make_id

SECRET = "forget-me@example.com"
only_sqlite = pytest.mark.parametrize("target", ["sqlite"], indirect=True)


def creates(*ids, start=1):
    return json_lines(inner(payload(number, "CREATE", record, {"Name": f"{record} {SECRET}"}), number)
                      for number, record in enumerate(ids, start))


def erased(target):
    return {record for record, in target.query("SELECT id FROM _sfmirror_erased")}


def test_a_running_follow_erases_and_nothing_brings_the_record_back(sfmirror, org, target):
    org.track_history("Contact", "Email")
    contact, other = (org.create("Contact", LastName=name) for name in ("Gone", "Stays"))
    org.update(contact, Email=SECRET)
    with following(sfmirror, org, target, "Account,Contact,ContactHistory", deletes="soft",
                   history="Contact*") as follow:
        history_rows = set(target.rows("contacthistory"))
        run = sfmirror.run("erase", contact[:15], url=None)
        assert (run.stdout, set(target.rows("contact"))) == ("1 record erased\n", {other})
        assert {row["contactid"] for row in target.rows("contacthistory").values()} == {other}
        assert tombstones(target) == {contact} | history_rows - set(target.rows("contacthistory"))
        assert_nowhere([SECRET], target, run)

        org.update(contact, Email="new " + SECRET)
        with org.transaction(gap=True) as transaction:
            transaction.update(contact, Title=SECRET)
        with org.transaction(corrupt=True) as transaction:
            transaction.update(contact, Phone=SECRET)
        org.update([contact, other], Title="Both")
        follow.wait_for_rest()
    sfmirror.settings.update(deletes="soft", history="Contact*")
    sfmirror.run("backfill", "--full")
    assert target.row("contact", other)["title"] == "Both"
    assert_nowhere([SECRET], target, follow.process, sfmirror.run("verify"))
    counts = {entry["object"]: entry["erased"] for entry in sfmirror.run("status", "--json").json()["objects"]}
    assert counts == {"Account": 0, "Contact": 1, "ContactHistory": 0}

    sfmirror.run("erase", "--undo", contact)
    sfmirror.run("backfill")
    assert target.row("contact", contact)["email"] == "new " + SECRET
    assert (erased(target), tombstones(target), target.count("contacthistory")) == (set(), set(), 4)


@only_sqlite
def test_no_copy_is_left_in_pages_that_rows_have_moved_out_of(sfmirror, target):
    ids = [make_id("001", number) for number in range(1, 3001)]
    updates = json_lines(inner(payload(5000 + n, "UPDATE", ids[n * 7 % 3000], {"Site": "s" * (n * 37 % 400)}), 5000 + n)
                         for n in range(3000))
    sfmirror.run("apply", "-", stdin=creates(*ids))
    sfmirror.run("apply", "-", stdin=updates)
    sfmirror.run("erase", "-", stdin="\n".join(ids[::2]))
    assert target.count("account") == 1500
    assert_nowhere([f"{record} {SECRET}" for record in ids[::2]], target)


def test_rejections_go_and_a_replayed_file_stores_nothing(sfmirror, target):
    events = creates(FIRST) + json_lines([inner(payload(2, "UPDATE", [FIRST, SECOND], {"bad name": SECRET}), 2),
                                          inner(payload(3, "UPDATE", "no id", {"Name": SECRET}), 3)])
    sfmirror.run("apply", "--skip-bad", "-", stdin=events)
    assert "1 had no row" in sfmirror.run("erase", FIRST, THIRD).stdout
    assert_nowhere([SECRET], target)
    assert target.checkpoint() == {}
    sfmirror.run("apply", "--skip-bad", "-", stdin=events + creates(FIRST, THIRD, start=4))
    assert {record for record, in target.query("SELECT id FROM _sfmirror_rejected")} == {SECOND, None}
    assert_nowhere([SECRET], target)


@only_sqlite
def test_an_event_that_waits_in_a_running_apply_is_dropped(sfmirror, target):
    apply = sfmirror.start("apply", "-", stdin=subprocess.PIPE, settle="2s")
    apply.stdin.write(creates(FIRST, SECOND).encode())
    apply.stdin.flush()
    apply.wait_until(lambda: target.count("account") == 1)
    sfmirror.run("erase", SECOND)
    apply.stdin.close()
    apply.wait()
    assert set(target.rows("account")) == {FIRST}


@pytest.mark.parametrize("target", ["postgres"], indirect=True)
def test_a_row_that_the_target_keeps_is_reported_and_not_listed(sfmirror, target):
    sfmirror.run("apply", "-", stdin=creates(FIRST, SECOND))
    target.execute('CREATE TABLE note (account text COLLATE "C" REFERENCES account (id))')
    target.execute("INSERT INTO note VALUES (?)", FIRST)
    assert FIRST in sfmirror.run("erase", FIRST, SECOND, expect=5).stderr
    assert (set(target.rows("account")), erased(target)) == ({FIRST}, {SECOND})


MIXED = "001D000000IqhSLIAZ"


@only_sqlite
@pytest.mark.parametrize("saved", [
    f"{MIXED[:15]}\r\n\r\n'{SECOND}'\r\n".encode("utf-16"),
    f"\ufeffAccount ID\n{MIXED.lower()}\n# asked for twice\n{SECOND}\n{SECOND},".encode(),
    f'["{MIXED}", "{SECOND}"]'.encode(),
    f'Requests\n\nName;ParentId;ID\n"J\xf6;\nrg";{THIRD};{MIXED.upper()}\n;;\nB;;{SECOND}\n'.encode("latin-1")])
def test_a_list_is_read_as_people_save_it(sfmirror, target, saved):
    sfmirror.run("apply", "-", stdin=creates(MIXED, SECOND, THIRD))
    sfmirror.run("erase", "-", stdin=saved)
    assert set(target.rows("account")) == {THIRD}


@only_sqlite
def test_a_list_that_leaves_any_doubt_erases_nothing(sfmirror, target):
    sfmirror.run("apply", "-", stdin=creates(FIRST, SECOND))
    for saved, message in [(f"{FIRST}\n{SECRET}\n", "line 2"), (f"{FIRST}\n{make_id('003', 1)}", "start with 003"),
                           (f"{FIRST}\n{MIXED[:-1]}A", "last three characters"), ("\n", "no id"),
                           (f"{FIRST},{SECOND}\n{THIRD},{SECOND}", "several columns"),
                           (f"Name,AccountId\nAda,{FIRST}", "called Id"),
                           (f'Id,Name\n{FIRST},"Ada\n{SECOND},Bo', "quote is not closed"),
                           ("\n".join(f"001{number:012}" for number in range(100_001)), "at most 100000")]:
        run = sfmirror.run("erase", "-", stdin=saved, expect=3)
        assert message in run.stderr and SECRET not in run.stderr
    assert (target.count("account"), erased(target)) == (2, set())


def test_flagged_rows_go_after_soft_delete_keep(sfmirror, org, target):
    old, recent, live = (org.create("Account", Name=name) for name in "ABC")
    sfmirror.settings.update(objects="Account", deletes="soft", soft_delete_keep="2d")
    sfmirror.run("backfill")
    for record in (old, recent):
        org.delete(record)
        sfmirror.run("backfill")
        org.advance_clock(36 * 3600)
    before = target.value("SELECT _synced_at FROM _sfmirror_deleted WHERE id = ?", old)
    sfmirror.run("backfill", "--full")
    assert set(target.rows("account")) == {recent, live}
    assert target.value("SELECT _synced_at FROM _sfmirror_deleted WHERE id = ?", old) > before


@only_sqlite
def test_a_follow_that_waits_for_the_org_still_erases(sfmirror, org, target):
    account = org.create("Account", Name=SECRET)
    sfmirror.run("backfill", objects="Account")
    org.web.refusing = True
    with sfmirror.start("follow", objects="Account") as follow:
        follow.wait_until(lambda: target.checkpoint()["last_error"])
        assert "waiting for it" in sfmirror.run("erase", account).stderr
        assert_nowhere([SECRET], target)


@only_sqlite
def test_a_record_that_comes_to_match_a_row_filter_stays_erased(sfmirror, org, target):
    contact = org.create("Contact", LastName=SECRET, Title="Out")
    with following(sfmirror, org, target, "Account,Contact", where="Contact(Title = 'In')") as follow:
        sfmirror.run("erase", contact)
        org.update(contact, Title="In")
        follow.wait_for_rest()
    sfmirror.settings["where"] = "Contact(Title = 'In')"
    sfmirror.run("backfill", "--full")
    assert_nowhere([SECRET], target, sfmirror.run("verify"))
