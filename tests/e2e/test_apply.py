"""What `apply` makes of each kind of event, in whatever order and grouping they were recorded."""

import hashlib
import json

import pytest

from harness.recorded import (COMMIT_MS, COMMIT_TIME, FIRST, SECOND, THIRD, USER, assert_stored, inner, json_lines,
                              payload)

on_sqlite = pytest.mark.parametrize("target", ["sqlite"], indirect=True)
CREATED = payload(0, "CREATE", FIRST, {
    "Name": "Acme", "Phone": "555", "BillingAddress": {"City": "Oslo", "Street": "1 Quay"},
    "LastModifiedDate": COMMIT_TIME})
PUBSUB = {"nulledFields": [], "diffFields": []}


@pytest.fixture
def apply(sfmirror):
    return lambda *events, **options: sfmirror.run("apply", "-", stdin=json_lines(events), **options)


def repairs(target):
    return {record_id for record_id, in target.query("SELECT id FROM _sfmirror_repair")}


def counts(target):
    checkpoint = target.checkpoint(file=True)
    return checkpoint["events"], checkpoint["transactions"]


def test_each_change_type(apply, target):
    run = apply(*(inner(event, 10 + 3 * number) for number, event in enumerate([
        CREATED,
        payload(1, "CREATE", [SECOND, THIRD], {"Name": "Twin", "Phone": "1"}),
        payload(2, "UPDATE", FIRST, {"Phone": None, "BillingAddress": {"City": "Bergen"}},
                changedFields=["Phone", "BillingAddress.City"]),
        payload(3, "DELETE", [SECOND, THIRD]),
        payload(4, "UNDELETE", THIRD, {"Name": "Back"})])))

    assert_stored(target, "account", FIRST, name="Acme", phone=None, billingcity="Bergen", billingstreet="1 Quay",
                  isdeleted=False, lastmodifieddate=COMMIT_TIME, _transaction_key="key-2", _commit_user=USER,
                  _commit_at="2023-11-14T22:13:22.000Z")
    assert_stored(target, "account", THIRD, name="Back", phone=None)
    assert target.row("account", SECOND) is None
    assert target.query("SELECT id FROM _sfmirror_deleted") == [(SECOND,)]
    assert (target.checkpoint(file=True)["replay_id"], counts(target)) == ("22", (5, 5))
    assert "5 events in 5 transactions" in run.stdout
    assert not repairs(target)


def test_a_file_applied_twice_changes_no_row(apply, target):
    events = [CREATED, payload(1, "UPDATE", FIRST, {"Name": "Later"}), payload(2, "CREATE", SECOND, {"Name": "Gone"}),
              payload(3, "DELETE", SECOND)]
    apply(*events)
    before = target.rows("account")
    apply(*events)
    assert target.rows("account") == before
    assert counts(target) == (4, 4)


def test_values_are_stored_exactly(sfmirror, target):
    fields = ('"Big__c": 1.25E7, "Whole__c": 3.0, "Long__c": 123456789012345678, "Level__c": "1", "Code__c": "007", '
              '"Empty__c": "", "Nul__c": "a\\u0000b", "Lines__c": "a\\r\\nb\\\\N\\t", "Emoji__c": "\\ud83d\\ude42", '
              '"Flag__c": true, "Order": "a reserved word", "Quote__c": "\'); DROP TABLE account; --"')
    sfmirror.run("apply", "-", stdin=json.dumps(payload(0, "CREATE", FIRST))[:-1] + ", " + fields + "}")
    assert_stored(target, "account", FIRST, big__c=12500000, whole__c=3, long__c=123456789012345678, level__c="1",
                  code__c="007", nul__c="ab", lines__c="a\r\nb\\N\t", emoji__c="🙂", flag__c=True,
                  order="a reserved word", quote__c="'); DROP TABLE account; --")
    assert target.row("account", FIRST).get("empty__c") is None


def test_a_field_first_seen_in_an_event_gets_a_column(apply, target):
    apply(CREATED)
    apply(payload(1, "UPDATE", FIRST, {"Score__c": 1.5}))
    assert_stored(target, "account", FIRST, name="Acme", score__c=1.5)


def test_synced_at_rises_with_each_commit(apply, target):
    apply(CREATED, payload(0, "CREATE", SECOND, {"Name": "Same commit"}, sequenceNumber=2))
    apply(payload(1, "CREATE", THIRD, {"Name": "Next commit"}))
    first, second, third = (target.row("account", key)["_synced_at"] for key in (FIRST, SECOND, THIRD))
    assert first == second < third


def test_a_table_of_the_users_own_is_never_touched(apply, target):
    target.prepare()
    target.execute("CREATE TABLE account (id text, note text)")
    target.execute("INSERT INTO account VALUES ('mine', 'kept')")
    run = apply(CREATED, expect=None)
    assert run.returncode != 0 and "account" in run.stderr
    assert target.query("SELECT * FROM account") == [("mine", "kept")]


def update(number, name, **header):
    return payload(number, "UPDATE", FIRST, {"Name": name}, **header)


@on_sqlite
@pytest.mark.parametrize("events, name", [
    pytest.param([payload(1, "UPDATE", [FIRST, SECOND], {"LastModifiedDate": "2023-11-14T22:13:21Z"}),
                  update(1, "right", sequenceNumber=2)], "right", id="an update without LastModifiedDate"),
    pytest.param([payload(1, "UPDATE", FIRST, {"Name": "right", "LastModifiedDate": "2001-01-01T00:00:00Z"})],
                 "right", id="LastModifiedDate never decides"),
    pytest.param([update(1, "right", sequenceNumber=19), update(1, "wrong", sequenceNumber=6)], "right",
                 id="one record twice in a transaction, out of order and with holes"),
    pytest.param([update(1, "wrong", commitTimestamp=COMMIT_MS + 2000), update(1, "right", sequenceNumber=2)],
                 "right", id="commitTimestamp varies within a transaction"),
    pytest.param([update(1, "wrong", commitNumber=2 ** 60, transactionKey="z"),
                  update(1, "right", commitNumber=2 ** 60 + 1, transactionKey="a")], "right",
                 id="keys do not sort in commit order"),
    pytest.param([update(1, "right", commitNumber=str(2 ** 60 + 1), transactionKey="a"),
                  update(1, "wrong", commitNumber=2 ** 60, transactionKey="z")], "right",
                 id="commitNumber is exact beyond 2^53"),
    pytest.param([update(1, "wrong", commitNumber=1.7455007066836173e+18, transactionKey="a"),
                  update(1, "right", commitNumber=1.7455007066836173e+18, transactionKey="b")], "right",
                 id="commitNumber rounded through a double"),
    pytest.param([update(2, "right"), update(1, "wrong")], "right", id="an older event is skipped"),
    pytest.param([update(1, "right", transactionKey="001Aa00000Bb1Cc", changeOrigin="an app/; x")], "right",
                 id="keys and origins are opaque"),
    pytest.param([inner(update(1, "wrong"), 900), inner(update(2, "right"), "7")], "right",
                 id="replay ids never decide"),
    pytest.param([update(1, "wrong", isTransactionEnd=True), update(1, "right", sequenceNumber=2)], "right",
                 id="a late event of a finished transaction"),
    pytest.param([payload(1, "UPDATE", FIRST, {"Name": None, "Phone": "1"}, changedFields=["Phone"], **PUBSUB)],
                 "Acme", id="a padding null is no change"),
    pytest.param([payload(1, "UPDATE", FIRST, {"Name": None}, changedFields=["Name"], nulledFields=["Name"])],
                 None, id="nulledFields clears"),
    pytest.param([update(1, None)], None, id="a null clears where there is no changedFields"),
    pytest.param([payload(1, "UPDATE", FIRST, {"Name": "Acme", "Phone": "1"}, changedFields=["Phone"])], "Acme",
                 id="an enriched field comes unlisted")])
def test_which_value_wins(apply, target, events, name):
    apply(CREATED, *events)
    assert_stored(target, "account", FIRST, name=name)


@on_sqlite
def test_an_enriched_delete_is_a_delete(apply, target):
    apply(CREATED, payload(1, "DELETE", FIRST, {"Name": "Acme"}))
    assert target.count("account") == 0


@on_sqlite
def test_a_gap_only_queues_a_repair(apply, target):
    nulls = {"Name": None, "Phone": None}
    apply(CREATED, payload(1, "GAP_UPDATE", FIRST, nulls, **PUBSUB), payload(2, "GAP_DELETE", FIRST),
          payload(3, "GAP_CREATE", SECOND, nulls), payload(4, "NOT_YET_INVENTED", THIRD))
    assert_stored(target, "account", FIRST, name="Acme", phone="555")
    assert (target.count("account"), repairs(target)) == (1, {FIRST, SECOND, THIRD})


@on_sqlite
@pytest.mark.parametrize("change_type, record_id", [("GAP_OVERFLOW", "000000000000000AAA"), ("UPDATE", "001*")])
def test_an_overflow_or_a_wildcard_only_queues_a_load(sfmirror, apply, org, target, change_type, record_id):
    org.fill("Account", 1)
    sfmirror.run("backfill", "Account")
    before = target.rows("account")
    apply(payload(1, change_type, record_id, {"Name": None}, sequenceNumber=6))
    assert target.rows("account") == before
    assert sfmirror.run("status", "--json").json()["reads_queued"] == 1


@on_sqlite
def test_an_update_never_revives_a_deleted_row(apply, target):
    apply(CREATED, payload(1, "DELETE", FIRST), update(2, "Ghost"), payload(3, "UPDATE", SECOND, {"Name": "Unseen"}))
    assert list(target.rows("account")) == [SECOND]
    assert repairs(target) == {FIRST, SECOND}


@on_sqlite
def test_a_name_does_not_give_a_fields_shape(apply, target):
    apply(CREATED, payload(1, "CREATE", SECOND, {"Name": {"Salutation": "Dr.", "FirstName": "Ana", "LastName": "Lind"},
                                                 "Location": "Room 1", "Preferences": ["A", "B"],
                                                 "ShippingAddress": {"Country": "Norway", "CountryCode": "NO"},
                                                 "Desk__c": {"Latitude": 59.5, "Longitude": 10}}))
    assert_stored(target, "account", FIRST, name="Acme")
    assert_stored(target, "account", SECOND, name="Ana Lind", firstname="Ana", location="Room 1",
                  shippingcountrycode="NO", desk__latitude__s=59.5, preferences="A;B")


@on_sqlite
@pytest.mark.parametrize("form", ["cometd", "pubsub"])
@pytest.mark.parametrize("first_line, patched", [("one", True), ("not what the org had", False)])
def test_a_text_diff_is_patched_or_repaired(apply, target, form, first_line, patched):
    old, new = f"{first_line}\r\ntwo\r\nthree", "one\r\ntwö\r\nthree"
    diff = f"--- \n+++ {hashlib.sha256(new.encode()).hexdigest()}\n@@ -2,1 +2,1 @@\n-two\n+twö"
    value, header = ({"diff": diff}, {}) if form == "cometd" else (diff, {"diffFields": ["Notes"]})
    apply(payload(0, "CREATE", FIRST, {"Notes": old}),
          payload(1, "UPDATE", FIRST, {"Notes": value}, changedFields=["Notes"], **header))
    assert_stored(target, "account", FIRST, notes=new if patched else old)
    assert repairs(target) == (set() if patched else {FIRST})


@on_sqlite
def test_bitmaps_are_read_against_the_order_of_the_keys(apply, target):
    padding = {f"Field{number}__c": None for number in range(3, 80)}
    address = {"Street": None, "City": None}
    apply(payload(0, "CREATE", FIRST, {"Name": "Acme", "BillingAddress": {"Street": "1 Quay", "City": "Oslo"},
                                       "Last__c": "set"}),
          payload(1, "UPDATE", FIRST, {"Name": None, "BillingAddress": address, **padding, "Last__c": None},
                  changedFields=["2-0x02", "0x0100000000000000000000"],
                  nulledFields=["2-0x02", "0x0100000000000000000000"]))
    assert_stored(target, "account", FIRST, name="Acme", billingstreet="1 Quay", billingcity=None, last__c=None)


@on_sqlite
def test_bitmaps_beside_sorted_keys_are_refused(sfmirror, apply, target):
    apply(CREATED)
    cleared = payload(1, "UPDATE", FIRST, {"Phone": None, "Name": None}, changedFields=["0x02"], nulledFields=["0x02"])
    run = sfmirror.run("apply", "-", stdin=json.dumps(cleared, sort_keys=True), expect=3)
    assert "ambiguous" in run.stderr
    assert_stored(target, "account", FIRST, name="Acme", phone="555")
