"""`init --from-heroku` turns an exported mapping into settings."""

import json

import pytest

from harness.following import on_postgres
from harness.runner import REPOSITORY

EXAMPLE = REPOSITORY / "examples" / "heroku-mapping.json"


def written_settings(directory):
    lines = (directory / "sfmirror.ini").read_text().splitlines()
    return dict(line.split(" = ") for line in lines if line[:1].isalpha())


def mapping(object_name="Account", **config):
    return {"object_name": object_name, "config": {"fields": {"Name": {}}, **config}}


@on_postgres
def test_the_settings_mirror_what_was_mapped(sfmirror, org, target, tmp_path):
    told = sfmirror.run("init", "--from-heroku", EXAMPLE).stderr
    assert written_settings(tmp_path) == {
        "shape": "heroku", "objects": "Account, Contact", "index": "Account.Name, Contact.Email", "poll_every": "120s",
        "include": "Account.SystemModstamp, Account.CreatedDate, Account.Name, Account.BillingCity, "
                   "Contact.SystemModstamp, Contact.Name, Contact.Email, Contact.AccountId"}
    for left_behind in ("Contact is mapped read_write", "Contact.Account__r__Number__c is not mirrored",
                        "Contact.Email will not be unique", "different intervals"):
        assert left_behind in told

    org.create("Contact", FirstName="Ana", LastName="Lind", Email="ana@example.com", Title="Unmapped")
    sfmirror.run("backfill")
    assert target.query("SELECT id, name, email FROM contact") == [(1, "Ana Lind", "ana@example.com")]
    assert "title" not in target.columns("contact")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_is_read_and_a_flag_wins(sfmirror, tmp_path, encoding):
    (tmp_path / "export.json").write_text(EXAMPLE.read_text(), encoding=encoding, newline="\r\n")
    sfmirror.run("init", "--from-heroku", "export.json", "--poll-every", "1m")
    assert written_settings(tmp_path).items() >= {"objects": "Account, Contact", "poll_every": "1m"}.items()


@pytest.mark.parametrize("contents, cause", [
    pytest.param('{"mappings":\n[,]}', "line 2", id="broken"),
    pytest.param(" " * (5 << 20), "export.json", id="too large"),
    ([], "no list of mappings"),
    ([mapping(), mapping("account")], "mapped twice"),
    ([mapping("Account\ntoken_command = x")], "not an API name"),
    ([mapping(fields={"*": {}})], "not an API name"),
    ([mapping(fields=["Name"])], "config.fields"),
    ([mapping(access="write")], "config.access"),
    ([mapping(sf_polling_seconds=0.5)], "sf_polling_seconds"),
    ([mapping("A" * 200, fields={f"F{n}": {} for n in range(5000)})], "too much for a settings file"),
])
def test_a_bad_mapping_is_refused_and_nothing_is_written(sfmirror, tmp_path, contents, cause):
    (tmp_path / "export.json").write_text(contents if isinstance(contents, str) else json.dumps({"mappings": contents}))
    assert cause in sfmirror.run("init", "--from-heroku", "export.json", expect=3).stderr
    assert not (tmp_path / "sfmirror.ini").exists()
