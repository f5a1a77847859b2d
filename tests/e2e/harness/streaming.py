"""Brings a `follow` to the point where events alone keep the mirror current."""

from .waiting import TIMEOUT, wait_until

READS = r"\.0/(query|jobs/query|composite/sobjects)"


def owes_nothing(target):
    """Reads that come round by the clock do not count: at short intervals on a busy machine, one always runs."""
    return not target.value("SELECT (SELECT count(*) FROM _sfmirror_repair) + count(*) FROM _sfmirror_read"
                            " WHERE kind NOT IN ('audit', 'poll', 'refresh')")


def wait_for_events(target, count, process=None, timeout=TIMEOUT):
    """Waits until the checkpoint counts that many events, and fails if it counts more."""
    __tracebackhide__ = True
    wait_until(lambda: target.checkpoint().get("events", 0) >= count, timeout, process)
    assert target.checkpoint()["events"] == count


def start_streaming(sfmirror, org, target, *arguments, **settings):
    """Starts a first `follow`, and returns it once it has a position and has no read left to make.

    CometD names no position before an event, so one Account is created, and no keepalive of Pub/Sub's comes before it.
    The org's clock then moves on, because events from the same second as the first position are read again.
    """
    __tracebackhide__ = True
    keepalive_every, org.pubsub.keepalive_every = org.pubsub.keepalive_every, 3600
    follow = sfmirror.start("follow", *arguments, **settings)
    follow.wait_until(lambda: org.live_subscriptions)
    org.create("Account", Name="The first event")
    org.pubsub.keepalive_every = keepalive_every
    wait_for_events(target, 1, follow)
    follow.wait_until(lambda: owes_nothing(target))
    org.advance_clock(60)
    return follow


def replay_id_text(org, transport, position):
    """A position as the checkpoint and --from spell it."""
    return org.bus.replay_id(position).hex() if transport == "pubsub" else str(position)
