"""A target that is not this org's mirror is refused with nothing written; `--new-org` moves it on purpose."""

import pytest

from harness import assert_mirror_equals_org
from harness.following import on_sqlite
from harness.mishaps import nothing_written
from harness.recorded import FIRST, json_lines, payload
from harness.streaming import start_streaming, wait_for_events

ONE_EVENT = json_lines([payload(1, "CREATE", FIRST, {"Name": "Recorded"})])


def test_another_org_exits_2(sfmirror, org, target):
    org.fill("Account", 2)
    sfmirror.run("backfill", "Account")
    old_id, new_id = org.id, org.refresh_sandbox()
    with nothing_written(target):
        for command in (["follow"], ["backfill"], ["verify", "--repair"], ["backfill", "--new-org", old_id]):
            said = sfmirror.run(*command, expect=2).stderr
            assert old_id in said and f"--new-org {new_id}" in said


def test_an_org_replaced_under_a_running_follow_ends_it(sfmirror, org, target, transport):
    follow = start_streaming(sfmirror, org, target, objects="Account")
    rows, old_id = target.rows("account"), org.id
    org.refresh_sandbox()
    org.create("Account", Name="Of the new org")
    assert "--new-org" in follow.wait(expect=2).stderr
    assert (target.rows("account"), target.checkpoint()["org_id"]) == (rows, old_id)


def test_new_org_reloads_in_place_and_forgets_versions(sfmirror, org, target):
    kept, *absent = org.fill("Account", 150)
    with start_streaming(sfmirror, org, target, objects="Account") as follow:
        org.advance_clock(3600)
        org.update(kept, Name="A late change in the old org")
        wait_for_events(target, 2, follow)
    target.execute("CREATE VIEW names AS SELECT id, name FROM account")
    org.advance_clock(-3000)
    with org.transaction(silent=True) as transaction:
        transaction.delete(absent, purge=True)
        transaction.update(kept, Name="As copied to the new org")
    new_id = org.refresh_sandbox()

    sfmirror.run("backfill", "--new-org", new_id, objects="Account")

    assert_mirror_equals_org(target, org, all_fields=True)
    assert (target.checkpoint()["org_id"], target.checkpoint()["replay_id"]) == (new_id, None)
    with sfmirror.start("follow", objects="Account") as follow:
        follow.wait_until(lambda: org.live_subscriptions and target.checkpoint()["state"] == "streaming")
        org.update(kept, Name="Earlier than the old org's last change")
        follow.wait_until(lambda: target.value("SELECT name FROM names WHERE id = ?", kept).startswith("Earlier"))


def test_another_api_version_rebuilds_nothing(sfmirror, org, target):
    org.fill("Account", 2)
    sfmirror.run("backfill", "Account", api_version="60.0")
    target.execute("CREATE VIEW names AS SELECT id, name FROM account")
    rows = target.rows("account")
    sfmirror.run("backfill", "Account", api_version="64.0")
    assert (target.rows("account"), target.count("names")) == (rows, 2)
    assert org.requests("/v60.0/query") and org.requests("/v64.0/query")


@pytest.mark.parametrize("definition", [
    'TABLE "case" (id text PRIMARY KEY, subject text)', 'VIEW "case" AS SELECT 1 AS id'])
@pytest.mark.parametrize("mirror_exists", [False, True])
def test_a_table_that_sfmirror_did_not_create_exits_5(sfmirror, org, target, definition, mirror_exists):
    org.fill("Case", 1)
    target.prepare()
    if mirror_exists:
        sfmirror.run("backfill", "Account")
    target.execute("CREATE " + definition)
    with nothing_written(target):
        for command in ("follow", "backfill"):
            said = sfmirror.run(command, objects="Account,Case", expect=5).stderr
            assert '"case"' in said and "did not create" in said


def test_a_mirror_from_a_newer_release_exits_5(sfmirror, org, target):
    sfmirror.run("backfill", "Account")
    target.execute("INSERT INTO _sfmirror_migration SELECT max(version) + 1, max(applied_at) FROM _sfmirror_migration")
    with nothing_written(target):
        for command in (["follow"], ["follow", "--standby"], ["backfill"], ["apply", "-"], ["status"], ["verify"]):
            assert "newer release" in sfmirror.run(*command, stdin=ONE_EVENT, expect=5).stderr


@on_sqlite
@pytest.mark.parametrize("content", [b"x", b"Name,Phone\n" * 1000, b"SQLite format 3\0" + b"\xff" * 5000],
                         ids=["one byte", "text", "only the first bytes"])
def test_a_file_that_is_no_database_exits_5(sfmirror, org, target, content):
    target.path.write_bytes(content)
    for command in (["follow"], ["apply", "-"], ["status"]):
        assert "database" in sfmirror.run(*command, stdin=ONE_EVENT, expect=5).stderr
    assert target.path.read_bytes() == content
    assert list(target.path.parent.iterdir()) == [target.path]
