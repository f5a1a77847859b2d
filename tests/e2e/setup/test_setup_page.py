"""Set-up in a real browser: from nothing to a running mirror, and changing one."""

import re
from urllib.parse import urlsplit

import pytest

from harness import wait_for_mirror
from harness.page import Ui
from harness.signing_in import request
from harness.targets import SqliteTarget
from org import Field, SObject
from org.ports import free_port

MARKUP = "<img src=x onerror=alert(1)>"
ENTER = "\ue007"


def type_app(page, org):
    page.type("My Domain URL", org.url)
    page.type("Consumer key", org.oauth.client_id)


def choose_target(page, target):
    if target.kind == "sqlite":
        page.type("File name", "../elsewhere.db" + ENTER)
        page.wait_for("needs a plain name", ".failures")
        page.type("File name", "crm.db" + ENTER)
        return
    url = urlsplit(target.url)
    page.click("PostgreSQL")
    for label, text in {"Host": "127.0.0.1", "Port": str(free_port()), "Database": target.database, "User": target.role,
                        "Password": url.password or "sesame"}.items():
        page.type(label, text)
    page.click("Continue")
    page.wait_for("Connection refused", ".failures")
    assert page.text(".failures .muted")
    page.type("Port", f"{url.port}{ENTER}")


def test_from_nothing_to_a_running_mirror(blank, ui, org, target, page):
    org.add_object(SObject("Note__c", [Field("Text__c", "string", label=MARKUP)], label=MARKUP), select=False)
    org.add_object(SObject("Tag__c", [Field("Text__c", "string")]), select=False)
    org.fill("Account", 3)
    org.create("Contact", LastName="Filtered")
    contact = org.create("Contact", LastName="Ng", Email="ng@example.com", Phone="555")
    page.open(ui)
    page.click("Set up the mirror")

    page.click("Client credentials")
    type_app(page, org)
    page.driver.refresh()
    page.type("Consumer secret", "wrong" + ENTER)
    page.wait_for("invalid_client", ".failures")
    assert page.text(".failures .muted")
    page.type("Consumer secret", org.oauth.client_secret + ENTER)

    page.click("Case")
    page.click("Employee__c")
    page.click("Tag__c")
    page.type("Search objects", "note")
    page.click("Note__c")
    assert MARKUP in page.text("table")
    page.click("Stream Note__c")
    page.click("Cancel")
    assert org.requests("POST .*tooling") == []
    page.click("Stream Note__c")
    page.click("Turn on")
    page.wait_for("Streamed", "table")
    page.driver.refresh()
    page.wait_for("4 objects ·")
    page.click("Continue")

    page.click("Keep the history of Account")
    page.click("Fields of Note__c")
    page.wait_for(MARKUP, "table")
    page.click("Done")
    page.click("Fields of Contact")
    page.type("Only rows where", "Email != null AND LastName != 'a), b #c'" + ENTER)
    page.click("Hash Email")
    page.click("Hash FirstName")
    page.wait_for("it would give FirstName away")
    page.click("Leave out Phone")
    page.wait_for("Hashes are made with the key")
    page.click("Done")
    page.click("Continue")

    if target.kind == "sqlite":
        target = SqliteTarget(blank.directory / "crm.db")
    choose_target(page, target)
    page.wait_for("Everything is ready")
    assert not (blank.directory / "sfmirror.ini").exists()
    page.click("Save and start")

    page.wait_for("following 4 objects")
    account = org.create("Account", Name="Streamed")
    wait_for_mirror(target, org, ["Account"])
    ui.wait_until(lambda: target.value("SELECT count(*) FROM account__versions WHERE id = ?", account))
    assert re.fullmatch("[0-9a-f]{64}", ui.wait_until(lambda: target.row("contact", contact))["email"])
    assert target.count("contact") == 1 and not {"phone", "name"} & set(target.columns("contact"))
    assert blank.run("status", "--json").json()["writer_alive"]

    page.go("/setup/connect")
    assert page.find("Consumer secret").get_property("value") == ""
    kept = page.script("return JSON.stringify([sessionStorage, localStorage]) + document.body.outerHTML")
    assert org.oauth.client_secret not in kept and "sesame" not in kept
    assert page.leave() == []


@pytest.mark.parametrize("how", ["redirect", "paste"])
def test_signing_in_survives_a_reload(blank, ui, org, page, how):
    port = free_port()
    org.browser.callback_urls.append(f"http://localhost:{port}/OauthRedirect")
    page.open(ui, "/setup")
    type_app(page, org)
    page.type("Consumer secret", org.oauth.client_secret)
    page.type("Callback port", f"{port}{ENTER}")
    if how == "paste":
        page.click("Cancel")
        page.find("Sign in")
        assert not (blank.directory / "sfmirror.login").exists()
        page.click("Sign in")
    page.find("Open Salesforce")
    page.driver.refresh()

    ended_at = org.browser.visit(page.find("Open Salesforce").get_attribute("href"))
    if how == "redirect":
        request(ended_at)
    else:
        page.click("Is sfmirror on another machine?")
        page.type("The address that your browser ended at", ended_at + ENTER)

    page.wait_for("4 objects ·")
    ui.post("/api/setup/save")
    assert "client_secret" not in (blank.directory / "sfmirror.ini").read_text()
    assert blank.run("objects", "--json").json()["objects"]
    assert page.leave() == []


@pytest.mark.parametrize("target", ["sqlite"], indirect=True)
def test_changing_the_selection_reloads_the_writer_and_asks_before_removing(sfmirror, org, target, page):
    account = org.create("Account", Name="Acme", Phone="555")
    org.create("Case", Subject="Help")
    org.create("Account", Name="Other")
    (sfmirror.directory / "sfmirror.ini").write_text("# Ours\nobjects = Account\n")
    with Ui(sfmirror, transport="cometd") as ui:
        pid = ui.post("/api/writer/start")["pid"]
        wait_for_mirror(target, org, ["Account"])
        page.open(ui, "/setup/destination")
        page.wait_for("SFMIRROR_TARGET sets target")

        page.go("/objects")
        page.click("Change the selection")
        page.click("Case")
        page.click("Review step")
        page.click("Save and apply")
        wait_for_mirror(target, org, ["Account", "Case"])
        assert ui.get("/api/writer")["pid"] == pid

        page.wait_for("following 2 objects")
        page.go("/setup/privacy/Account")
        page.click("Leave out Phone")
        page.type("Only rows where", "Name = 'Acme'" + ENTER)
        page.click("Review step")
        page.click("Save and apply")
        page.wait_for("Phone", "dialog")
        assert "fail the new filter" in page.text("dialog")
        page.click("Cancel")
        assert (sfmirror.directory / "sfmirror.ini").read_text() == "# Ours\nobjects = Account, Case\n"
        assert target.row("account", account)["phone"] == "555"
        page.click("Save and apply")
        page.click("Remove and save")
        ui.wait_until(lambda: target.row("account", account).get("phone") is None and target.count("account") == 1)
        assert page.leave() == []


def test_a_jwt_key_globs_a_pasted_url_and_discarding(blank, org, page):
    settings = blank.directory / "sfmirror.ini"
    settings.write_text("objects = C*\n")
    with Ui(blank, jwt_audience=org.oauth.jwt_audience) as ui:
        def chosen(name):
            return ui.get("/api/setup")["settings"][name]["value"]

        page.open(ui, "/setup")
        page.click("JWT bearer")
        type_app(page, org)
        page.find("Private key").send_keys(str(org.oauth.jwt_key_file))
        page.type("Username", org.username + ENTER)
        page.click("Case")
        page.click("Contact")
        page.wait_for("Choose at least one object")
        page.click("Account")
        ui.wait_until(lambda: (chosen("objects"), chosen("exclude_objects")) == ("C*, Account", "Case, Contact"))

        page.click("Destination step")
        page.click("PostgreSQL")
        page.script("arguments[0].value = arguments[1]; arguments[0].dispatchEvent(new Event('input'))",
                    page.find("Host"), f"postgres://me:se%40same@127.0.0.1:{free_port()}/crm?sslmode=require")
        page.click("Heroku Connect")
        page.type("Folder or S3 address", "lake" + ENTER)
        page.wait_for("Connection refused", ".failures")
        assert (chosen("shape"), chosen("lake")) == ("heroku", str(blank.directory / "lake"))
        assert re.fullmatch(r"postgresql://me:se%40same@127.0.0.1:\d+/crm\?sslmode=require",
                            (blank.directory / "sfmirror.target").read_text())
        assert "same" not in page.script("return JSON.stringify(sessionStorage)")

        page.click("Discard…")
        page.click("Discard")
        page.wait_for("The changes were discarded")
        assert list(blank.directory.glob("sfmirror.*")) == [settings] and settings.read_text() == "objects = C*\n"
        assert page.leave() == []
