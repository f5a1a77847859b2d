"""A mirror that was restored, rewound or damaged finds its way back to the org."""

import shutil

import pytest

from harness import assert_mirror_equals_org, wait_for_mirror
from harness.following import on_sqlite
from harness.mishaps import Backup, unreachable
from harness.streaming import READS, owes_nothing, start_streaming, wait_for_events
from harness.targets import SqliteTarget

DAMAGE = {
    "dropped": ["DROP TABLE account"],
    "emptied": ["DELETE FROM account"],
    "replaced": ["CREATE TABLE copied (id text, name text)", "INSERT INTO copied SELECT id, 'Wrong' FROM account",
                 "DROP TABLE account", "ALTER TABLE copied RENAME TO account"],
    "lost its column": ["ALTER TABLE account DROP COLUMN name"]}


def change_after_a_backup(org, target, follow, accounts):
    """Returns a backup that lacks three events, which the mirror has."""
    backup = Backup(target)
    org.update(accounts[0], Name="Changed after the backup")
    org.delete(accounts[1], purge=True)
    org.create("Account", Name="Created after the backup")
    wait_for_events(target, 4, follow)
    return backup


def pass_the_retention(org):
    org.advance_clock(4 * 86400)
    org.bus.expire()


@pytest.mark.parametrize("days_later", [False, True])
def test_a_restored_mirror_catches_up(sfmirror, org, target, days_later):
    accounts = org.fill("Account", 3)
    with start_streaming(sfmirror, org, target, objects="Account") as follow:
        backup = change_after_a_backup(org, target, follow, accounts)
    backup.restore()
    assert target.checkpoint()["events"] == 1
    if days_later:
        pass_the_retention(org)
    reads = len(org.requests(f"({READS}).*Account"))

    with sfmirror.start("follow", objects="Account") as follow:
        wait_for_mirror(target, org, process=follow)

    assert "loaded again" not in follow.stderr
    if not days_later:
        assert (target.checkpoint()["events"], len(org.requests(f"({READS}).*Account"))) == (4, reads)


@pytest.mark.parametrize("days_later", [False, True])
def test_a_mirror_rewound_in_mid_run_catches_up(sfmirror, org, target, make_relay, days_later):
    accounts = org.fill("Account", 3)
    if target.kind == "postgres":
        relay = make_relay(target.cluster.port)
        sfmirror.settings["target"] = target.url_at(relay.port)
    with start_streaming(sfmirror, org, target, objects="Account") as follow:
        backup = change_after_a_backup(org, target, follow, accounts)
        if days_later:
            pass_the_retention(org)
        if target.kind == "postgres":
            with unreachable(relay):
                backup.restore()
        else:
            backup.restore()
        org.create("Account", Name="After the failover")
        wait_for_mirror(target, org, process=follow)


@on_sqlite
def test_a_file_removed_in_mid_run_is_made_again(sfmirror, org, target):
    org.fill("Account", 3)
    with start_streaming(sfmirror, org, target, objects="Account") as follow:
        for path in sorted(target.path.parent.iterdir(), reverse=True):
            path.unlink(missing_ok=True)
        org.create("Account", Name="Must not go to the removed file")
        wait_for_mirror(target, org, process=follow)


@on_sqlite
def test_a_copy_of_the_file_goes_on_where_the_original_stopped(sfmirror, org, target, tmp_path):
    start_streaming(sfmirror, org, target, objects="Account").stop()
    moved = SqliteTarget(tmp_path / "moved.db")
    shutil.copy(target.path, moved.path)
    org.create("Account", Name="After the move")
    with sfmirror.start("follow", objects="Account", target=moved.url) as follow:
        wait_for_events(moved, 2, follow)
    assert "loaded again" not in follow.stderr


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_table_damaged_between_runs_is_loaded_again(sfmirror, org, target, damage):
    org.fill("Account", 5)
    org.fill("Case", 2)
    sfmirror.run("backfill", objects="Account,Case")
    cases = target.rows("case")
    for statement in DAMAGE[damage]:
        target.execute(statement)

    assert damage in sfmirror.run("backfill", objects="Account,Case").stderr

    assert_mirror_equals_org(target, org, all_fields=True)
    assert target.rows("case") == cases


@pytest.mark.parametrize("damage", ["dropped", "emptied", "replaced"])
def test_a_table_damaged_under_a_running_follow_is_loaded_again(sfmirror, org, target, damage):
    org.fill("Account", 5)
    with start_streaming(sfmirror, org, target, objects="Account") as follow:
        with target.locked() as cursor:
            for statement in (*DAMAGE[damage], "COMMIT"):
                cursor.execute(statement)
        org.create("Account", Name="After the damage")
        wait_for_mirror(target, org, process=follow)
        follow.wait_until(lambda: owes_nothing(target) and target.object_state("Account") == "live")
    assert "loaded again" in follow.stderr
