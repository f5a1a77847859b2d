"""One `follow` meets every fault of Salesforce and of its target, one after another, and loses nothing."""

import pytest

from harness import assert_mirror_equals_org, wait_for_mirror
from harness.mishaps import Backup, no_room, refusing_accounts_named, unreachable
from harness.streaming import owes_nothing, wait_for_events
from harness.watching import logs
from org import Field, SObject

BUSY_OBJECTS = "Account,Contact"
PATIENCE = 90


class Ordeal:
    """Each fault is a method that makes a change while the fault lasts."""

    def __init__(self, org, target, transport, relay):
        self.org, self.target, self.transport, self.relay = org, target, transport, relay
        self.follow = None
        self.account = org.fill("Account", 5)[0]
        self.changes = 0

    def change(self):
        self.changes += 1
        with self.org.transaction() as transaction:
            transaction.update(self.account, NumberOfEmployees=self.changes, Description=f"{self.changes} " * 12000)
            transaction.create("Contact", LastName=f"Change {self.changes}", AccountId=self.account)

    def catch_up(self):
        wait_for_mirror(self.target, self.org, BUSY_OBJECTS, self.follow, PATIENCE)
        self.follow.wait_until(lambda: self.org.live_subscriptions and owes_nothing(self.target), PATIENCE)

    def revoked_token(self):
        self.org.oauth.revoke()
        self.change()

    def reset_stream(self):
        self.org.drop_connections()
        self.change()

    def server_going_away(self):
        if self.transport == "pubsub":
            self.org.pubsub.goaway()
        else:
            self.org.faults.html("meta.?/connect", 502).wait()
        self.change()

    def silent_socket(self):
        with logs(self.follow, "the stream was lost"):
            if self.transport == "pubsub":
                self.org.pubsub.relay.freeze()
            else:
                self.org.faults.hang("meta.?/connect").wait()
            self.change()
        self.org.pubsub.relay.thaw()

    def locked_database(self):
        with self.target.locked():
            self.change()
            self.follow.wait_until(lambda: self.org.bus.delivered >= self.org.bus.published)

    def refused_row(self):
        with refusing_accounts_named(self.target, "Unwanted"):
            refused = self.org.create("Account", Name="Unwanted")
            self.change()
            wait_for_mirror(self.target, self.org, "Contact", self.follow)
            assert (refused,) in self.target.query("SELECT id FROM _sfmirror_rejected")
        self.org.update(refused, Name="Wanted")

    def full_disk(self):
        with no_room(self.target, self.follow), logs(self.follow, "will try again"):
            self.change()

    def rewound_mirror(self):
        backup = Backup(self.target)
        self.change()
        self.catch_up()
        if self.relay:
            with unreachable(self.relay):
                backup.restore()
        else:
            backup.restore()
        self.change()

    def dropped_and_emptied_tables(self):
        self.target.execute("DELETE FROM account")
        self.target.execute("DROP TABLE contact")
        self.change()

    def crashed_server(self):
        self.target.cluster.stop(crash=True)
        self.change()
        self.target.cluster.start()

    def lost_commit_reply(self):
        self.relay.drop_reply_to(b"COMMIT")
        self.change()
        self.follow.wait_until(lambda: self.relay.replies_dropped)


def spoil_the_load(org):
    """Spread over the objects, since each object's waits double. Returns the rules."""
    org.add_object(SObject("Item__c", [Field("Name")], without=["CreatedById", "LastModifiedById", "CreatedDate"]))
    org.fill("Item__c", 10_000)
    org.fill("Contact", 5)
    org.fill("Case", 5)
    org.bulk.page_size = 2500
    org.bulk.fail_next_job("InternalServerError : Retried more than thirty times")
    return [org.faults.error("Contact/describe", 503), org.faults.html("SELECT Id.*FROM Account", 502),
            org.faults.cut("SELECT Id.*FROM Contact"), org.faults.hang("SELECT Id.*FROM Case"),
            org.faults.cut("/results", skip=1)]


@pytest.mark.threaded
@pytest.mark.parametrize("kind, transport", [
    ("sqlite", "cometd"), ("postgres", "pubsub"),
    pytest.param("sqlite", "pubsub", marks=pytest.mark.slow),
    pytest.param("postgres", "cometd", marks=pytest.mark.slow)])
def test_one_follow_survives_every_fault(sfmirror, org, make_target, make_cluster, make_relay, kind, transport):
    is_server = kind == "postgres"
    target = make_target(kind, make_cluster() if is_server else None)
    relay = make_relay(target.cluster.port) if is_server else None
    ordeal = Ordeal(org, target, transport, relay)
    load_faults = spoil_the_load(org)
    faults = [ordeal.full_disk, ordeal.revoked_token, ordeal.reset_stream, ordeal.refused_row, ordeal.rewound_mirror,
              ordeal.silent_socket, ordeal.dropped_and_emptied_tables, ordeal.server_going_away, ordeal.locked_database]
    if is_server:
        faults += [ordeal.crashed_server, ordeal.revoked_token, ordeal.lost_commit_reply]

    with sfmirror.start("follow", target=target.url_at(relay.port) if relay else target.url, stall_after="3s",
                        objects=BUSY_OBJECTS + ",Case,Item__c") as ordeal.follow:
        ordeal.follow.wait_until(lambda: org.live_subscriptions, PATIENCE)
        ordeal.change()
        ordeal.follow.wait_until(lambda: target.object_state("Item__c") == "live", PATIENCE)
        ordeal.catch_up()
        assert all(rule.hits for rule in load_faults) and len(org.bulk.jobs) >= 2
        for fault in faults:
            org.advance_clock(5)
            fault()
            ordeal.catch_up()
        ordeal.change()
        wait_for_events(target, org.bus.published, ordeal.follow, PATIENCE)
        ordeal.catch_up()

    assert_mirror_equals_org(target, org, BUSY_OBJECTS + ",Case,Item__c")
    sfmirror.run("status", target=target.url)
