"""SIGKILL at any moment: each transaction still gives one version, and every version is true."""

import random

from harness import wait_until
from harness.following import on_two_pairs
from harness.streaming import start_streaming, wait_for_events
from harness.versions import assert_history_is_sound, doubts_nothing, versions

KILLS = 8


def change_accounts(org, live, binned, chance, count):
    for _ in range(count):
        action = chance.choice(["create", "update", "update", "update", "delete", "undelete"]) if live else "create"
        with org.transaction(fold=False) as transaction:
            if action == "create":
                live.append(transaction.create("Account", Name="New"))
            elif action == "delete":
                binned.append(live.pop(chance.randrange(len(live))))
                transaction.delete(binned[-1])
            elif action == "undelete" and binned:
                live.append(binned.pop())
                transaction.undelete(live[-1])
            else:
                account = chance.choice(live)
                transaction.update(account, Name=f"Name {chance.random()}")
                transaction.update(account, Phone=str(chance.randrange(10 ** 9)))


@on_two_pairs
def test_kills_lose_and_repeat_no_version(sfmirror, org, target, transport):
    chance, live, binned = random.Random(8), [], []
    org.pubsub.reply_size = org.cometd.reply_size = 5
    sfmirror.settings.update(objects="Account", history="Account")
    with start_streaming(sfmirror, org, target) as follow:
        follow.wait_until(lambda: doubts_nothing(target))
    org.advance_clock(5)

    # With so long a `settle`, a pause of a busy machine between two replies cannot be taken for a transaction's end.
    for _ in range(KILLS):
        change_accounts(org, live, binned, chance, 12)
        moment = org.bus.delivered + chance.randrange(1, 12)
        applied = target.checkpoint()["events"]
        follow = sfmirror.start("follow", settle="10m")
        if chance.random() < 0.5:
            follow.wait_until(lambda: org.bus.delivered >= moment)
        else:
            follow.wait_until(lambda: target.checkpoint()["events"] > applied)
        change_accounts(org, live, binned, chance, 3)
        follow.kill()
        wait_until(target.is_free)
        assert_history_is_sound(target, org)

    with sfmirror.start("follow", settle="10m") as follow:
        org.create("Contact", LastName="Ends the last transaction")
        wait_for_events(target, org.bus.published - 1, follow)
    assert_history_is_sound(target, org)
    for account in live + binned:
        assert versions(target, account, "_transaction_key") == [state.transaction_key for state in org.past(account)]
