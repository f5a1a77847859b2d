"""`synced_until` moves only while the mirror is known to be in step."""

from harness.following import findings, following, following_again, of_object, on_sqlite
from harness.recorded import plain
from org.values import as_text

pytestmark = on_sqlite


def synced_until(target):
    return plain(target.checkpoint()["synced_until"]) or ""


def test_it_advances_on_a_quiet_org_and_stands_still_on_a_stalled_one(sfmirror, org, target, transport):
    # The polled object's reads show that time passes, in the org and for sfmirror, while the stream is stalled.
    with following(sfmirror, org, target, "Account,Case", poll="Case", poll_every="200ms") as follow:
        def pass_an_hour():
            org.advance_clock(3600)
            return as_text("datetime", org.now())

        quiet_hour = pass_an_hour()
        follow.wait_until(lambda: synced_until(target) >= quiet_hour)

        org.bus.hold()
        last = org.create("Account", Name="The last to arrive")
        account = org.create("Account", Name="Held back")
        # A keepalive counts for the time of its arrival. Any on its way comes before this event, and none after.
        org.bus.hold(after=1)
        follow.wait_until(lambda: target.row("account", last))
        stalled_hour = pass_an_hour()
        pass_an_hour()
        polled_hour = pass_an_hour()
        follow.wait_until(lambda: of_object(target, "Case", "synced_until") >= polled_hour)
        assert synced_until(target) < stalled_hour
        assert of_object(target, "Account", "synced_until") < stalled_hour

        org.bus.release()
        follow.wait_until(lambda: synced_until(target) >= polled_hour)
        assert target.row("account", account)


def test_a_mirror_that_is_still_catching_up_does_not_pass_for_current(sfmirror, org, target):
    org.clock_offset = -3600
    with following(sfmirror, org, target):
        pass
    org.clock_offset = 0
    org.bus.expire()
    reads = org.faults.hold("FROM Account", times=None)
    with following_again(sfmirror, org, target) as follow:
        keepalives = org.pubsub.keepalives
        reads.wait()
        follow.wait_until(lambda: org.pubsub.keepalives > keepalives + 1 and target.checkpoint()["replay_id"])
        assert "lag" in findings(sfmirror, "problems", "--max-lag", "10m")
        reads.release()
        follow.wait_until(lambda: not findings(sfmirror, "problems", "--max-lag", "10m"))


def test_an_object_that_can_no_longer_be_read_shows_as_failed_until_it_can(sfmirror, org, target):
    case, = org.fill("Case", 1)
    with following(sfmirror, org, target, "Account,Case", poll="Case", poll_every="200ms") as follow:
        org.objects["Case"].readable = False
        problem = follow.wait_until(lambda: findings(sfmirror, "problems")["object_failed"])
        assert problem["object"] == "Case" and problem["hint"]
        account = org.create("Account", Name="Other objects go on")
        follow.wait_until(lambda: target.row("account", account))
        assert target.row("case", case)

        org.objects["Case"].readable = True
        org.update(case, Subject="Readable again")
        follow.catch_up()
        follow.wait_until(lambda: not findings(sfmirror, "problems"))
