"""Settings and leftovers that could undo hashing or erasure unnoticed."""

from harness.following import on_sqlite
from harness.privacy import KEY, assert_nowhere, hashed
from harness.recorded import FIRST, inner, json_lines, payload

EMAIL = "ada.secret@example.com"
pytestmark = on_sqlite


def test_a_run_without_its_hashing_settings_is_refused(sfmirror, org, target):
    contact = org.create("Contact", LastName="Lovelace", Email=EMAIL)
    sfmirror.settings["objects"] = "Contact"
    sfmirror.run("backfill", hash="Contact.Email", hash_key=KEY)
    run = sfmirror.run("backfill", expect=2)
    assert "Contact.Email hashed" in run.stderr and "hash_key" in run.stderr
    assert target.row("contact", contact)["email"] == hashed(EMAIL)
    assert_nowhere([EMAIL], target, run)

    sfmirror.run("backfill", "--clear-excluded")
    assert target.row("contact", contact)["email"] == EMAIL
    sfmirror.run("backfill")


def test_so_is_an_apply(sfmirror, target):
    def event(number, change):
        return json_lines([inner(payload(number, change, FIRST, {"Site": EMAIL}), number)])

    sfmirror.run("apply", "-", stdin=event(1, "CREATE"), hash="Account.Site", hash_key=KEY)
    assert_nowhere([EMAIL], target, sfmirror.run("apply", "-", stdin=event(2, "UPDATE"), expect=2))
    sfmirror.run("apply", "--clear-excluded", "-", stdin=event(2, "UPDATE"))
    assert target.row("account", FIRST)["site"] == EMAIL
    sfmirror.run("apply", "-", stdin=event(3, "UPDATE"))


def test_erase_tells_of_field_history_that_it_cannot_find_and_leaves_no_temporary_file(sfmirror, org, target, tmp_path):
    org.track_history("Contact", "Email")
    contact = org.create("Contact", LastName="Lovelace", Email=EMAIL)
    org.update(contact, Email="another@example.com")
    folder = tmp_path / "temporary"
    folder.mkdir()
    env = {"TMPDIR": str(folder), "SQLITE_TMPDIR": str(folder)}
    sfmirror.settings["objects"] = "Contact,ContactHistory"
    sfmirror.run("backfill", exclude="ContactHistory.ContactId", env=env)
    assert "rows of ContactHistory may keep" in sfmirror.run("erase", contact, env=env).stderr

    sfmirror.run("backfill", env=env)
    run = sfmirror.run("erase", contact, env=env)
    assert "may keep" not in run.stderr
    assert_nowhere([EMAIL], target, run)
    assert not list(folder.iterdir())
