"""Later backfills and polls read only what changed, and miss nothing."""

from datetime import timedelta

import pytest

from harness import assert_mirror_equals_org, wait_for_mirror, wait_until
from harness.following import NEXT_PAGE, following, following_again, of_object, on_sqlite, on_two_pairs, tombstones
from org import Field, catalog


@pytest.fixture
def accounts(org):
    return org.fill("Account", 5)


@on_sqlite
def test_a_first_load_has_no_start_date(sfmirror, org, target):
    ancient, = org.fill("Account", 1, at="2005-01-01T00:00:00")
    sfmirror.run("backfill", "Account")
    assert target.row("account", ancient)["lastmodifieddate"] == "2005-01-01T00:00:00.000Z"


@on_sqlite
def test_a_later_backfill_asks_only_for_changes_until_a_refresh_is_due(sfmirror, org, target, accounts):
    sfmirror.run("backfill", "Account")
    org.update(accounts[0], Name="Changed")
    org.delete(accounts[1], purge=True)
    before = len(org.requests("FROM Account"))
    sfmirror.run("backfill", "Account")
    assert ["WHERE SystemModstamp >=" in request.text for request in org.requests("FROM Account")[before:]] == [True]
    assert target.row("account", accounts[0])["name"] == "Changed"

    org.advance_clock(25 * 3600)
    sfmirror.run("backfill", "Account")
    assert_mirror_equals_org(target, org, "Account", all_fields=True)


@on_sqlite
@pytest.mark.parametrize("clock_offset", [pytest.param(0, id="in-step"), pytest.param(-7200, id="org-clock-behind")])
def test_a_row_that_shows_after_its_stamp_has_been_passed(sfmirror, org, target, clock_offset):
    org.clock_offset = clock_offset
    sfmirror.run("backfill", "Account")
    org.advance_clock(3600)
    org.faults.after("FROM Account", lambda: org.fill("Account", 1, at=org.now() - timedelta(seconds=30)))
    sfmirror.run("backfill", "Account")
    assert target.count("account") == 0
    sfmirror.run("backfill", "Account")
    assert target.count("account") == 1


@on_sqlite
@pytest.mark.parametrize("cursor_expires", [False, True])
def test_rows_with_one_stamp_survive_a_kill_between_pages(sfmirror, org, target, cursor_expires):
    sfmirror.run("backfill", "Account")
    org.fill("Account", 3, at=org.now())
    org.rest.page_size = 2
    second_page = org.faults.hold(NEXT_PAGE)
    backfill = sfmirror.start("backfill", "Account")
    second_page.wait()
    backfill.wait_until(lambda: target.count("account") == 2)
    backfill.kill()
    second_page.release()
    org.advance_clock(3600)
    if cursor_expires:
        org.rest.expire_cursors()
    sfmirror.run("backfill", "Account")
    assert_mirror_equals_org(target, org, "Account")


def test_full_rereads_in_place_with_the_table_readable_throughout(sfmirror, org, target, accounts):
    sfmirror.run("backfill", "Account")
    target.execute("CREATE VIEW names AS SELECT name FROM account")
    untouched = target.row("account", accounts[2])
    with org.transaction(silent=True, stamp=False) as unheard:
        unheard.update(accounts[0], Name="Changed with no trace")
        unheard.delete(accounts[1], purge=True)
    org.rest.page_size = 2
    second_page = org.faults.hold(NEXT_PAGE)
    backfill = sfmirror.start("backfill", "--full", "Account")
    second_page.wait()
    wait_until(lambda: target.row("account", accounts[0])["name"] == "Changed with no trace")
    assert target.count("names") == len(accounts)
    second_page.release()
    backfill.wait()
    assert_mirror_equals_org(target, org, "Account", all_fields=True)
    assert target.row("account", accounts[2]) == untouched


@on_two_pairs
def test_polled_objects_beside_streamed_ones(sfmirror, org, target, transport, accounts):
    org.add_object(catalog.attachment())
    org.bus.deselect("Contact")
    polled = {name: org.fill(name, 2) for name in ("Attachment", "Contact", "Case")}
    with following(sfmirror, org, target, "Account,Attachment,Contact,Case", poll="Case", poll_every="200ms") as follow:
        org.update(accounts[0], Name="Streamed")
        org.update(polled["Attachment"][0], Name="Has no CDC")
        org.update(polled["Contact"][0], Title="Is not selected")
        org.update(polled["Case"][0], Subject="Is polled on request")
        for name, (_, deleted) in polled.items():
            org.delete(deleted)
            org.create(name)
        follow.catch_up()
        assert target.checkpoint()["state"] == "streaming"
    assert dict(target.query("SELECT object, mode FROM _sfmirror_object")) == {
        "Account": "stream", **dict.fromkeys(polled, "poll")}
    assert tombstones(target) == {deleted for _, deleted in polled.values()}
    assert target.row("case", polled["Case"][0])["_transaction_key"] is None, "its events are not applied"


@on_sqlite
def test_a_mirror_of_polled_objects_alone_spends_no_events(sfmirror, org, target, accounts):
    sfmirror.settings.update(objects="Account", poll="Account", poll_every="200ms", refresh_every="1s")
    with following_again(sfmirror, org, target) as follow:
        follow.wait_until(lambda: target.value("SELECT state FROM _sfmirror_checkpoint") == "polling")
        synced_until = of_object(target, "Account", "synced_until")
        org.update(accounts[0], Name="Polled")
        org.delete(accounts[1], purge=True)
        org.add_field("Account", Field("Tier__c"), {accounts[2]: "Gold"})
        org.advance_clock(5)
        wait_for_mirror(target, org, "Account", follow.process, all_fields=True)
        follow.wait_until(lambda: of_object(target, "Account", "synced_until") > synced_until)
    assert not org.bus.delivered


@on_sqlite
def test_cometd_with_no_event_yet_misses_nothing_across_a_restart(sfmirror, org, target, accounts):
    sfmirror.settings.update(objects="Account", transport="cometd")
    sfmirror.run("follow", "--until-idle", "300ms")
    assert target.checkpoint()["replay_id"] is None
    org.update(accounts[0], Name="While it was stopped")
    org.delete(accounts[1])
    sfmirror.run("follow", "--until-idle", "300ms")
    assert_mirror_equals_org(target, org, "Account")
