"""A commit that gives versions to more records than either database looks up at a time."""

from harness.following import following
from harness.versions import assert_history_is_sound, doubts_nothing, versions_by_record


def test_each_of_many_records_gets_its_own_versions(sfmirror, org, target):
    accounts = org.fill("Account", 300)
    sfmirror.settings["history"] = "Account"
    with following(sfmirror, org, target) as follow:
        follow.wait_for_rest()
        for phone in (None, "1", "2"):
            if phone:
                org.update(accounts, Phone=phone)
            org.advance_clock(5)
            follow.wait_until(lambda: follow.has_applied_every_event() and doubts_nothing(target))
    chains = versions_by_record(target, "Account")
    for account in accounts:
        assert [(version["_change"], version["phone"]) for version in chains[account][1:]] == [
            ("update", "1"), ("update", "2")]
    assert_history_is_sound(target, org)
