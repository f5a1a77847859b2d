"""Watching a mirror and acting on it, in a real browser."""

from datetime import datetime, timedelta, timezone

import pytest

from harness import assert_mirror_equals_org, wait_for_mirror
from harness.mishaps import refusing_accounts_named
from harness.page import Ui
from harness.streaming import owes_nothing, start_streaming
from org import Field, catalog

MARKUP = "<img src=/none onerror=alert(1)><b>x</b>"
SCREENS = {"/": "Trends", "/objects": "in the mirror", "/objects/Account": "BillingCity",
           "/rejections": "Nothing has been rejected", "/checks": "No checks have been run", "/writer": "follow"}
sqlite_only = pytest.mark.parametrize("target", ["sqlite"], indirect=True)
TAB, ENTER, ESCAPE, LEFT = "\ue004", "\ue007", "\ue00c", "\ue012"


@pytest.fixture
def accounts(sfmirror, org, target):
    """Loaded, with no writer left running."""
    ids = org.fill("Account", 5, lambda n: {"Name": f"Account {n}"})
    sfmirror.settings["objects"] = "Account,Case"
    sfmirror.run("backfill")
    return ids


def test_a_load_shows_its_progress_and_then_the_verdict(sfmirror, org, target, page):
    org.fill("Account", 30)
    org.rest.page_size = 10
    second_page = org.faults.hold(r"/query(All)?/")
    page.open(Ui(sfmirror, objects="Account"))
    page.click("Start")
    page.wait_for("The mirror is loading")
    page.wait_for("10 of 30 rows", "[aria-label='In progress']")
    second_page.release()
    page.wait_for("The mirror is healthy")
    page.wait_until(lambda: page.rows()[0][:3] == ["Account", "Live", "30"])


def test_a_difference_is_found_kept_and_repaired(sfmirror, org, target, accounts, page):
    target.execute("UPDATE account SET name = 'Wrong' WHERE id = ?", accounts[0])
    target.execute("DELETE FROM account WHERE id = ?", accounts[1])
    ui = Ui(sfmirror)
    assert ui.post("/api/verify") == sfmirror.run("verify", "--json", expect=1).json()

    page.open(ui)
    page.wait_for("The mirror failed its last verification")
    assert page.rows()[0][-1] == "5 / 4"
    page.click("Open")
    page.wait_for("1 missing, 0 extra and 1 different")
    assert [accounts[0], "Different", "Name"] in page.rows("[aria-label='Last verification']")
    page.click("Repair…")
    page.click("Cancel")
    assert len(ui.get("/api/site")["jobs"]) == 1
    page.click("Repair…")
    page.click("Repair")
    page.wait_for("Repaired 2 rows")
    assert_mirror_equals_org(target, org, ["Account"])
    page.click("Verify")
    page.wait_for("5 rows matched Salesforce")

    org.oauth.refusal = "client_secret"
    assert ui.post("/api/verify", expect=502)["error"]["code"] == "salesforce"
    page.wait_for("The last verification failed")


@pytest.mark.parametrize("target", ["postgres"], indirect=True)
def test_a_result_that_cannot_be_recorded_still_stands(sfmirror, target, accounts):
    target.execute("REVOKE INSERT ON _sfmirror_verification FROM CURRENT_USER")
    verify = sfmirror.run("verify", "--record")
    assert "matches" in verify.stdout and "not stored" in verify.stderr


def test_a_mass_delete_is_asked_about_by_itself(sfmirror, org, target, page):
    ids = org.fill("Account", 150)
    sfmirror.run("backfill", objects="Account")
    org.objects["Account"].unshared.update(ids[10:])
    sfmirror.run("verify", "--record", expect=1)
    page.open(Ui(sfmirror, objects="Account"), "/objects/Account")
    page.click("Repair…")
    page.click("Repair")
    page.wait_for("Remove 140 rows?", "dialog")
    assert target.count("account") == 150
    page.click("Remove the rows")
    page.wait_until(lambda: target.count("account") == 10)


def test_beside_another_follow_an_object_is_loaded_again_and_changes(sfmirror, org, target, page):
    with start_streaming(sfmirror, org, target, objects="Account") as follow:
        [account] = org.ids("Account")
        page.open(Ui(sfmirror, objects="Account"), "/writer")
        page.wait_for("something else started")
        org.add_field("Account", Field("Tier__c", label=MARKUP))
        org.update(account, Tier__c="Gold")
        wait_for_mirror(target, org, ["Account"], process=follow)

        page.go("/objects/Account")
        page.wait_until(lambda: page.rows("[aria-label='Schema changes']")[0][:2] == ["Tier__c", "Added"])
        page.press("/")
        page.press("tier")
        page.wait_until(lambda: page.rows("[aria-label=Columns]") == [["Tier__c", MARKUP, "tier__c", "string"]])
        follow.wait_until(lambda: owes_nothing(target))
        org.advance_clock(60)
        target.execute("UPDATE account SET name = 'Wrong'")
        page.click("Verify")
        page.wait_for("1 wrong")
        page.click("Load again…")
        page.click("Load again")
        page.wait_for("Account was loaded again")
        page.wait_for("Outdated")
        assert target.row("account", account)["name"] == "The first event"


def test_a_rejection_is_a_problem_with_its_fix(sfmirror, org, target, accounts, page):
    with refusing_accounts_named(target, "Refused"):
        org.update(accounts[0], Name="Refused")
        sfmirror.run("backfill", expect=None)
    page.open(Ui(sfmirror))
    page.wait_for("The mirror has 1 problem")
    page.wait_for("sfmirror backfill --full Account", "code")
    page.click("See rejections")
    page.wait_until(lambda: accounts[0] in page.rows()[0][0] and page.rows()[0][-1] == "Open")
    assert "Refused" not in page.text()


def test_a_timeline_says_what_changed_and_who_did_it(sfmirror, org, target, page):
    org.add_object(catalog.user())
    [user] = org.fill("User", 1, lambda n: {"LastName": MARKUP})
    with start_streaming(sfmirror, org, target, objects="Account,User", history="Account") as follow:
        account = org.create("Account", Name="Before", BillingCity="Oslo")
        with org.transaction(user=user) as transaction:
            transaction.update(account, Name=MARKUP, BillingCity=None)
        org.delete(account)
        follow.wait_until(lambda: target.value("SELECT count(*) FROM account__versions WHERE id = ?", account) == 3)
    ui = Ui(sfmirror)
    page.open(ui, "/objects/Account")
    page.click("Latest changes")
    page.wait_until(lambda: page.rows("[aria-label=History]")[0][:2] == [MARKUP, "Deleted"])
    page.type("Record id", account[:15] + ENTER)
    page.wait_for("Created", ".timeline")
    assert page.text(".timeline .badge").split() == ["Deleted", "Updated", "Created"]
    update = page.text(".timeline > :nth-child(2)")
    assert f"by {MARKUP}" in update and f"Before → {MARKUP}" in update and "Oslo → empty" in update

    assert [step["version"] for step in ui.get(f"/api/timeline/Account?id={account}&before=3")["versions"]] == [2, 1]
    assert ui.get("/api/timeline/Account?id=1'--", expect=400)["error"]["code"] == "input"
    assert ui.get(f"/api/timeline/User?id={user}", expect=404)["error"]["code"] == "no_history"
    assert ui.get("/api/tables/Nothing", expect=404)["error"]["code"] == "no_object"


def test_the_charts_show_a_bad_night(sfmirror, target, accounts, page):
    now = datetime.now(timezone.utc).replace(second=0, microsecond=0)
    for hours, lag, events in ((9, 1000, 0), (8, 7_200_000, 6000)):
        target.execute("INSERT INTO _sfmirror_sample VALUES (?, ?, ?, 0, 0, 45, 100, 10, 100, 0, 0)",
                       f"{now - timedelta(hours=hours):%Y-%m-%dT%H:%M:%S}.000Z", lag, events)
    page.open(Ui(sfmirror))
    page.wait_for("No samples in this time")
    page.click("Day")
    page.wait_for("2h behind", "[aria-label=Lag]")
    assert "100 events" in page.text("figure") and "45% API calls" in page.text("figure")
    page.press(TAB, TAB, *[LEFT] * 6)
    page.wait_for("1s behind", "[aria-label=Lag]")


@sqlite_only
def test_every_screen_fits_a_phone_and_none_calls_salesforce(sfmirror, org, target, accounts, page):
    requests = len(org.requests("."))
    page.emulate(width=360, height=740, scheme="dark")
    page.open(Ui(sfmirror))
    for path, words in SCREENS.items():
        page.go(path)
        page.wait_for(words, "main")
        assert page.script("return document.documentElement.scrollWidth") <= 360, path
    assert len(org.requests(".")) == requests


@sqlite_only
def test_a_question_can_be_answered_by_keyboard(sfmirror, org, target, accounts, page):
    ui = Ui(sfmirror)
    page.open(ui, "/objects/Account")
    page.find("Load again…").send_keys(ENTER)
    page.wait_for("Load Account again?", "dialog")
    page.press(ESCAPE)
    page.wait_until(lambda: not page.text("dialog"))
    assert ui.get("/api/site")["jobs"] == []
    page.press(ENTER)
    page.wait_for("Load Account again?", "dialog")
    page.press(TAB, ENTER)
    page.wait_for("Account was loaded again")


def test_an_unreachable_target_and_an_error_with_markup(sfmirror, org, cluster, make_relay, page):
    relay = make_relay(cluster.port)
    relay.refusing = True
    org.faults.reply("oauth2/token", 400, {"error": "invalid_grant", "error_description": MARKUP}, times=None)
    page.open(Ui(sfmirror, target=f"postgresql://mirror@127.0.0.1:{relay.port}/mirror"))
    page.wait_for("The mirror cannot be read")
    page.click("Objects")
    page.wait_for("This could not be read")
    page.click("Checks")
    page.click("Run checks")
    page.wait_for("2 checks failed")
    assert MARKUP in page.text("main") and page.text("main b") == ""


def test_the_browser_lets_no_other_site_in(sfmirror, org, page):
    with Ui(sfmirror) as ui, Ui(sfmirror) as neighbour:
        page.open(ui)
        page.wait_for("There is no mirror yet")
        # Another port of the same host is sent the cookie. Its reply's policy would stop the request itself.
        page.driver.execute_cdp_cmd("Page.setBypassCSP", {"enabled": True})
        page.driver.get(f"{neighbour.url}/style/tokens.css")
        page.script("return fetch(arguments[0], {method: 'POST', mode: 'no-cors', credentials: 'include'})"
                    ".then(() => 0, () => 0)", f"{ui.url}/api/writer/start")
        page.driver.execute_cdp_cmd("Page.setBypassCSP", {"enabled": False})
        assert ui.get("/api/writer")["started_at"] is None

        page.driver.get(neighbour.url)
        page.type("Token", neighbour.token + ENTER)
        page.wait_for("There is no mirror yet")
        assert [error for error in page.errors() if "/api/writer/start" in error]
    page.wait_for("does not answer")
    page.leave()
