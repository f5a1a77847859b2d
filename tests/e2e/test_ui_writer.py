"""The `follow` that the page starts, and the settings that both go by."""

import os
import signal
import subprocess
from pathlib import Path

from harness import wait_for_mirror, wait_until
from harness.page import Ui
from harness.streaming import start_streaming
from harness.targets import SqliteTarget


def writer_in(ui, state):
    return ui.wait_until(lambda: (writer := ui.get("/api/writer"))["state"] == state and writer)


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()[0] == "Z"
    except OSError:
        return True


def test_the_writer_ends_with_ui_and_starts_again_with_it(sfmirror, org, target):
    account = org.create("Account", Name="First")
    ui = Ui(sfmirror, "--objects", "Account")
    pid = ui.post("/api/writer/start")["pid"]
    assert ui.post("/api/writer/start")["pid"] == pid
    wait_for_mirror(target, org, ["Account"], process=ui.process)
    assert "contact" not in target.tables()
    ui.process.kill()
    wait_until(lambda: is_gone(pid))

    org.update(account, Name="Second")
    with Ui(sfmirror, "--objects", "Account") as ui:
        wait_for_mirror(target, org, ["Account"], process=ui.process)
        assert ui.post("/api/writer/stop")["state"] == "stopped"
        assert target.checkpoint()["state"] == "stopped"
    with Ui(sfmirror) as ui:
        assert ui.get("/api/writer")["started_at"] is None


def test_a_reload_keeps_the_process_and_an_exclusion_asks_first(sfmirror, org, tmp_path, page):
    file = tmp_path / "sfmirror.ini"
    file.write_text("objects = Account\n")
    org.create("Account", Name="First", Phone="555")
    target = SqliteTarget(tmp_path / "mirror.db")
    ui = Ui(sfmirror)
    pid = ui.post("/api/writer/start")["pid"]
    wait_for_mirror(target, org, ["Account"], process=ui.process)
    file.write_text("objects = Account, Case\n")
    page.open(ui, "/writer")
    page.click("Reload settings")
    wait_for_mirror(target, org, ["Case"], process=ui.process)
    assert ui.get("/api/writer")["pid"] == pid

    ui.post("/api/writer/stop")
    file.write_text("objects = Account\nexclude = Account.Phone\n")
    page.click("Start")
    page.click("Clear them…")
    assert target.value("SELECT phone FROM account") == "555"
    page.click("Clear the values")
    ui.wait_until(lambda: target.value("SELECT count(phone) FROM account") == 0)


def test_a_writer_that_dies_leaves_its_last_words(sfmirror, org, target, page):
    org.oauth.refusal = "client_secret"
    ui = Ui(sfmirror)
    page.open(ui)
    page.wait_for("There is no mirror yet")
    assert ui.token not in page.driver.current_url and page.script("return document.cookie") == ""
    page.click("Start")
    page.wait_for("The writer has died")
    died = writer_in(ui, "died")
    assert died["exit_status"] == 4 and "invalid_client" in died["last_words"]["message"]
    page.wait_for("invalid_client")

    org.oauth.refusal = None
    page.click("Start again")
    page.wait_for("The mirror is healthy")
    os.kill(ui.get("/api/writer")["pid"], signal.SIGKILL)
    page.wait_for("ended by signal 9")
    wait_until(target.is_free)
    page.click("Start again")
    page.click("Writer")
    page.wait_for("target: ", ".log")
    page.click("Stop")
    page.click("Stop")
    page.wait_for("No writer is running")


def test_beside_a_follow_that_something_else_started(sfmirror, org, target):
    with start_streaming(sfmirror, org, target) as follow:
        with Ui(sfmirror) as ui:
            shown, printed = ui.get("/api/status"), sfmirror.run("status", "--json").json()
            assert shown["writer_alive"] and list(shown) == list(printed) and shown["holder"] == printed["holder"]
            ui.post("/api/writer/reload", expect=409)
            ui.post("/api/writer/start")
            assert writer_in(ui, "died")["exit_status"] == 6
            ui.post("/api/writer/stop")
        assert follow.running


def test_the_settings_file_is_read_as_it_stands(sfmirror, tmp_path):
    file = tmp_path / "later.ini"
    with Ui(sfmirror, "--config", file) as ui:
        assert not ui.get("/api/site")["settings"]["file_exists"]
        assert ui.get("/api/status", expect=404)["error"]["code"] == "no_mirror"
        file.write_text("tagret = other.db\n")
        assert "later.ini:1" in ui.get("/api/site")["settings"]["error"]["message"]
        assert ui.post("/api/writer/start", expect=400)["error"]["code"] == "settings"
        file.write_text("target = other.db\n")
        assert ui.get("/api/site")["settings"]["target"].endswith("other.db")
    assert not (tmp_path / "other.db").exists()


def test_the_line_runs_the_same_mirror_without_the_page(sfmirror, org, tmp_path):
    name = "it's $HOME 100%.db"
    with Ui(sfmirror, "--target", name, "--objects", "Account") as ui:
        service = ui.get("/api/writer")["service"]
    assert '''"--target=it's $$HOME 100%%.db" --objects=Account\n''' in service["unit"]
    needed = {variable: sfmirror.environment()[variable] for variable in service["variables"]}
    subprocess.run(f"{service['command']} --until-idle 0", shell=True, check=True, env=needed, cwd="/", timeout=60)
    assert [row["object"] for row in sfmirror.run("status", "--json", target=name).json()["objects"]] == ["Account"]
