"""What set-up may write, and what it never gives away."""

import stat

import pytest

from harness.page import Ui


def connect(ui, org, expect=200, **changes):
    body = {"method": "client_credentials", "url": org.url, "client_id": org.oauth.client_id,
            "client_secret": org.oauth.client_secret}
    return ui.post("/api/setup/credentials", {**body, **changes}, expect)


def files_of(sfmirror):
    return sorted(path.name for path in sfmirror.directory.glob("sfmirror.*"))


def test_saving_keeps_comments_line_endings_mode_and_a_hands_edit(blank, ui):
    path, real = blank.directory / "sfmirror.ini", blank.directory / "real.ini"
    real.write_bytes(b"# Ours\r\n[what]\r\n  Objects: Account\r\n# exclude = X.Y\r\npoll = Task\r\n")
    real.chmod(0o640)
    path.symlink_to(real)
    ui.post("/api/setup", {"objects": "Account, Case", "exclude": "Case.Subject", "poll": None})
    real.write_bytes(real.read_bytes() + b"; later\r\nsettle = 2s\r\n")
    assert b"Case" not in real.read_bytes()

    assert ui.post("/api/setup/save")["changed"] == []

    assert real.read_bytes() == (b"# Ours\r\n[what]\r\n  Objects: Account, Case\r\n# exclude = X.Y\r\n"
                                 b"exclude = Case.Subject\r\n; later\r\nsettle = 2s\r\n")
    assert path.is_symlink() and stat.S_IMODE(real.stat().st_mode) == 0o640
    assert files_of(blank) == ["sfmirror.ini"]


def test_it_runs_no_program_and_names_no_file(blank, ui):
    for name in "token_command", "sf_org", "ca_file", "jwt_key_file", "target_file", "login_file", "url", "pubsub_url":
        assert ui.post("/api/setup", {name: "x"}, expect=403)["error"]["code"] == "not_offered"
    for body in [{"target": "../other.db"}, {"target": "sfmirror.ini"}, {"lake": ".."}, {"lake": "a/b"},
                 {"target": "postgresql://127.0.0.1/a?passfile=x"}, {"target": "postgresql://127.0.0.1/a?service=x"},
                 {"db_schema": "a\ntoken_command = x"}, {"objects": "No such"}, {"objects": 1}, {"shape": "heroku"},
                 {"db_schema": "a" * 70_000}, {"hash": "Contact.Email", "deletes": "sometimes"}]:
        assert ui.post("/api/setup", body, expect=400)["error"]["message"]
    assert files_of(blank) == []

    ui.post("/api/setup", {"db_schema": "a ; token_command = x"})
    assert ui.post("/api/setup/save")["settings"]["db_schema"]["saved"] == "a ; token_command = x"


def test_secrets_go_to_private_files_and_never_come_back(blank, ui, org):
    replies = [connect(ui, org),
               ui.post("/api/setup", {"target": "postgresql://me:sesame@127.0.0.1:1/crm?sslmode=require",
                                      "hash": "Contact.Email"}),
               ui.post("/api/setup/check/destination"), ui.post("/api/setup/save"), ui.get("/api/site"),
               ui.get("/api/writer")]

    secrets = {name: blank.directory / f"sfmirror.{name}" for name in ("client_secret", "target", "hash_key")}
    settings = (blank.directory / "sfmirror.ini").read_text()
    for name, path in secrets.items():
        assert stat.S_IMODE(path.stat().st_mode) == 0o600 and f"{name}_file = {path}\n" in settings
    for secret in org.oauth.client_secret, "sesame", secrets["hash_key"].read_text():
        assert secret not in repr(replies) + settings + ui.process.stderr
    assert replies[3]["settings"]["target"]["value"] == "postgresql://me@127.0.0.1:1/crm"
    assert replies[3]["settings"]["target"]["sslmode"] == "require"


def test_a_stored_secret_is_not_sent_to_a_new_address(blank, ui, org, make_org):
    other = make_org()
    connect(ui, org)
    ui.post("/api/setup/save")
    saved = files_of(blank)

    assert connect(ui, other, 409, client_secret=None)["error"]["code"] == "type_again"
    assert connect(ui, org, client_secret=None)["changed"] == []
    connect(ui, other, method="browser")
    assert not ui.post("/api/setup/check/login")["ok"] and other.requests() == []

    connect(ui, other, client_secret="typed again")
    assert (blank.directory / "sfmirror.client_secret").read_text() == org.oauth.client_secret
    ui.call("DELETE", "/api/setup")
    assert files_of(blank) == saved and ui.post("/api/setup/check/login")["ok"]


def test_what_a_variable_or_a_flag_gives_is_named_and_goes_nowhere_new(blank, org):
    with Ui(blank, "--objects", "Case", client_secret=org.oauth.client_secret, env={"PGPASSWORD": "sesame"}) as ui:
        settings = ui.get("/api/setup")["settings"]
        assert settings["objects"]["overridden_by"] == "--objects"
        assert settings["client_secret"]["overridden_by"] == "SFMIRROR_CLIENT_SECRET"
        assert settings["client_secret"]["value"] is None
        assert "--objects" in ui.post("/api/setup", {"objects": "Account"}, expect=409)["error"]["message"]
        assert "SFMIRROR_CLIENT_SECRET" in connect(ui, org, 400)["error"]["message"]
        assert "not sent" in ui.post("/api/setup", {"target": "postgresql://me@127.0.0.1:1/a"}, 400)["error"]["message"]


def test_a_jwt_key_is_checked_and_a_draft_outlives_the_server(blank, org):
    jwt = {"method": "jwt", "username": org.username}
    with Ui(blank, jwt_audience=org.oauth.jwt_audience) as ui:
        connect(ui, org, 400, **jwt, jwt_key="no key")
        assert files_of(blank) == []
        with open(org.oauth.jwt_key_file) as key:
            connect(ui, org, **jwt, jwt_key=key.read())
    with Ui(blank, jwt_audience=org.oauth.jwt_audience) as ui:
        assert ui.get("/api/setup")["method"] == "jwt" and ui.post("/api/setup/check/login")["ok"]


@pytest.mark.parametrize("objects", [None, "*__c, Case"])
def test_the_list_is_the_document_of_the_objects_command(blank, ui, org, objects):
    connect(ui, org)
    ui.post("/api/setup", {"objects": objects})
    listed = ui.post("/api/setup/objects")
    ui.post("/api/setup/save")
    assert listed == blank.run("objects", "--json").json()
