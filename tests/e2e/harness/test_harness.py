"""The harness notices what it is there to notice."""

import psycopg2
import pytest

from org import Field, SObject

from . import assert_mirror_equals_org, wait_until
from .compare import COLUMN_TYPES


def test_the_comparison_finds_wrong_missing_and_extra_rows(make_org, target):
    fields = [Field("Size__c", "double"), Field("Seen__c", "datetime"), Field("At__c", "time"), Field("Code__c")]
    audit = ["CreatedDate", "CreatedById", "LastModifiedDate", "LastModifiedById"]
    org = make_org([SObject("Thing__c", fields, without=audit)])
    thing = org.create("Thing__c", Size__c=3, Seen__c="2026-01-02T03:04:05Z", At__c="08:15", Code__c="00\x00501")
    columns = [f"{field.name} {COLUMN_TYPES[target.kind].get(field.type, 'text')}".lower()
               for field in [*fields, Field("Id"), Field("IsDeleted", "boolean")]]
    target.prepare()
    target.execute(f"CREATE TABLE thing__c ({', '.join(columns)})")
    target.execute("INSERT INTO thing__c VALUES (3, '2026-01-02T03:04:05.000Z', '08:15:00.000', '00501', ?, false)",
                   thing)
    assert_mirror_equals_org(target, org)
    org.update(thing, Size__c=4)
    with pytest.raises(AssertionError, match="size__c: the org has"):
        assert_mirror_equals_org(target, org)
    org.delete(thing)
    org.create("Thing__c")
    with pytest.raises(AssertionError, match="not in the org\n.*not in the mirror"):
        assert_mirror_equals_org(target, org)


def test_a_relay_can_lose_the_reply_to_a_commit(make_target, make_relay):
    target = make_target("postgres")
    relay = make_relay(target.cluster.port, delay=0.001)
    connection = psycopg2.connect(target.url_at(relay.port))
    connection.cursor().execute("CREATE SCHEMA salesforce CREATE TABLE landed (id text)")
    relay.drop_reply_to(b"COMMIT")
    with pytest.raises(psycopg2.Error):
        connection.commit()
    assert wait_until(target.tables) == ["landed"]


def test_a_cluster_keeps_its_data_through_a_crash(make_cluster):
    cluster = make_cluster()
    cluster.execute("CREATE TABLE kept AS SELECT 1")
    cluster.restart(crash=True)
    assert cluster.execute("SELECT * FROM kept") == [(1,)]
