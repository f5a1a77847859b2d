"""SIGKILL at any moment: no transaction is torn, lost or applied twice."""

import random

import pytest

from harness import assert_mirror_equals_org, wait_until
from harness.shards import SHARD
from harness.streaming import owes_nothing, start_streaming, wait_for_events

KILLS = 15
UNPAIRED = 'SELECT (SELECT count(*) FROM account) - 1 - (SELECT count(*) FROM "case")'


def change_pairs(org, pairs, chance, count):
    """Each transaction creates, changes or deletes an Account together with its Case."""
    for _ in range(count):
        with org.transaction() as transaction:
            action = chance.choice(["create", "create", "update", "delete"]) if pairs else "create"
            label = f"Label {chance.random()}"
            if action == "create":
                account = transaction.create("Account", Name=label)
                pairs.append((account, transaction.create("Case", AccountId=account, Subject=label)))
            elif action == "update":
                account, case = chance.choice(pairs)
                transaction.update(account, Name=label)
                transaction.update(case, Subject=label)
            else:
                for record_id in pairs.pop(chance.randrange(len(pairs))):
                    transaction.delete(record_id)


def assert_whole(target):
    assert target.value(UNPAIRED) == 0
    assert not target.query('SELECT c.id FROM "case" c JOIN account a ON a.id = c.accountid WHERE a.name <> c.subject')


def test_fifteen_kills_under_load(sfmirror, org, target, transport):
    chance, pairs = random.Random(15 + SHARD), []
    org.pubsub.reply_size = org.cometd.reply_size = 7
    sfmirror.settings["objects"] = "Account,Case"
    start_streaming(sfmirror, org, target).stop()

    # With so long a `settle`, a pause of a busy machine between two replies cannot be taken for a transaction's end.
    for _ in range(KILLS):
        change_pairs(org, pairs, chance, 12)
        moment = org.bus.delivered + chance.randrange(1, 24)
        applied = target.checkpoint()["events"]
        follow = sfmirror.start("follow", settle="10m")
        if chance.random() < 0.5:
            follow.wait_until(lambda: org.bus.delivered >= moment)
        else:
            follow.wait_until(lambda: target.checkpoint()["events"] > applied)
        change_pairs(org, pairs, chance, 3)
        follow.kill()
        assert_whole(target)
        wait_until(target.is_free)

    with sfmirror.start("follow", settle="10m") as follow:
        org.create("Contact", LastName="Ends the last transaction")
        wait_for_events(target, org.bus.published - 1, follow)
    assert target.checkpoint()["transactions"] == 1 + KILLS * 15
    assert_mirror_equals_org(target, org, "Account,Case")


@pytest.mark.threaded
def test_a_kill_during_the_load_forgets_no_change_made_during_it(sfmirror, org, target):
    org.rest.page_size = 200
    accounts = org.fill("Account", 500)
    second_page = org.faults.hold(r"GET \S*/query(All)?/\w")
    follow = sfmirror.start("follow", objects="Account")
    second_page.wait()
    follow.wait_until(lambda: org.live_subscriptions)
    org.update([accounts[0], accounts[-1]], Name="Changed during the load")
    org.delete([accounts[1], accounts[-2]])
    wait_for_events(target, 2, follow)
    follow.kill()
    second_page.release()
    wait_until(target.is_free)

    with sfmirror.start("follow", objects="Account") as follow:
        follow.wait_until(lambda: target.object_state("Account") == "live" and owes_nothing(target))
    assert_mirror_equals_org(target, org)
