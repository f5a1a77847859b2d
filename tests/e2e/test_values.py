"""A value is stored the same whether it came as Avro, CometD's JSON, REST's JSON or Bulk's CSV."""

from contextlib import ExitStack
from datetime import date, datetime
from decimal import Decimal

import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from harness import assert_mirror_equals_org
from harness.following import Following, no_reads, on_sqlite, prefer_bulk
from harness.shapes import in_every_shape
from org import Field, SObject, address, catalog, geolocation, person_name
from org.ids import make_id
from org.model import COMPOUND_TYPES, flatten

pytestmark = in_every_shape

GENERATED_ROWS = 60
TEXT_TYPES = ("string", "textarea", "phone", "email", "url", "picklist", "combobox", "encryptedstring",
              "atypeofthefuture")
AWKWARD_TEXTS = [
    "00501", "123456789012345678", "1e5", "3.0", "-0", "NA", "#N/A", "NULL", "null", "true", "2020-02-03", "\\N", "\\.",
    "a\\", '"', '""', 'a,"b",c', "'); --", "a\r\nb", "a\rb", "a\nb", "a\tb", "a\0b", "\0", "\\u0000", "\ufeffa",
    "Grüße 東京 👩‍👩‍👧", "a\u2028b", "\x01\x1f\x7f", '{"diff": "x"}', "--- \n+++ a", "<p>a &amp; b</p>"]

TEXTS = st.sampled_from(AWKWARD_TEXTS) | st.text(max_size=30)
# An event's number is a double, so these are the numbers that every path can carry.
DOUBLES = (st.floats(-1e300, 1e300, allow_subnormal=False) | st.floats(-1e9, 1e9, allow_subnormal=False)).map(repr)
NUMBERS = DOUBLES | st.decimals(-10**12, 10**12, places=2)
STRATEGIES = {
    **dict.fromkeys(TEXT_TYPES, TEXTS), **dict.fromkeys(("double", "currency", "percent"), NUMBERS),
    "multipicklist": st.lists(st.sampled_from(["A", "B c", "1", "é,"]), unique=True).map(";".join),
    "reference": st.integers(1, 10**9).map(lambda number: make_id("001", number)),
    "boolean": st.booleans(), "int": st.integers(-2**31, 2**31 - 1), "long": st.integers(-2**63, 2**63 - 1),
    "date": st.dates(date(1700, 1, 1), date(4000, 12, 31)), "time": st.times(),
    "datetime": st.datetimes(datetime(1700, 1, 1), datetime(4000, 12, 31))}
FIELDS = flatten([*(Field(f"A_{name}__c", name) for name in STRATEGIES),
                  Field("Rich__c", "textarea", extra="richtextarea"), address("Home__c"), address("MailingAddress"),
                  geolocation("Desk__c"), person_name()])
NAME_PARTS = st.text("aZé東🙂' -", max_size=8)

EDGES = [
    *({"A_string__c": text, "Rich__c": text, "MailingStreet": text} for text in AWKWARD_TEXTS),
    *({"A_currency__c": number} for number in (
        "1e30", "1e-12", "12500000", "3.0", "-0.0", "0.1", "9007199254740992", "1.2345678901234568e18",
        "1.7976931348623157e308", "5e-324")),
    *({"A_long__c": number} for number in (2**53 + 1, 2**63 - 1, -2**63)),
    {"A_date__c": "1700-01-01", "A_datetime__c": "1700-01-01T00:00:00", "A_time__c": "00:00:00"},
    {"A_date__c": "1969-12-31", "A_datetime__c": "1969-12-31T23:59:59", "A_time__c": "00:00:00.001"},
    {"A_date__c": "1970-01-01", "A_datetime__c": "1970-01-01T00:00:00"},
    {"A_date__c": "4000-12-31", "A_datetime__c": "4000-12-31T23:59:59", "A_time__c": "23:59:59.999"}]


@pytest.fixture(scope="module")
def rows():
    """The edge cases, and generated rows. Hypothesis only draws them, so that one run of each path takes them all."""
    drawn = list(EDGES)

    @settings(max_examples=GENERATED_ROWS, derandomize=True, database=None, deadline=None, phases=[Phase.generate],
              suppress_health_check=list(HealthCheck))
    @given(st.fixed_dictionaries({
        field.name: (NAME_PARTS if field.compound == "Name" else STRATEGIES[field.type]) | st.none()
        for field in FIELDS if field.type not in COMPOUND_TYPES and field.name != "Name"}))
    def draw(row):
        drawn.append({**row, "LastName": (row["LastName"] or "").strip() or "Required"})
    draw()
    assert len(drawn) >= len(EDGES) + GENERATED_ROWS
    return drawn


def spelled(target, table):
    """Each value's spelling, which tells 3 from 3.0."""
    return {record_id: {column: repr(value) for column, value in row.items()
                        if column[0] != "_" and column != "systemmodstamp"}
            for record_id, row in target.rows(table).items()}


def by_all_four_paths(sfmirror, org, make_target, kind, object_name, change, suits_bulk=True):
    """Returns a mirror for each path, after checking it against the org. `change` makes the rows."""
    targets = {path: make_target(kind) for path in ("pubsub", "cometd", "rest", "bulk")}
    sfmirror.settings["objects"] = object_name
    with ExitStack() as stack:
        follows = [Following(stack.enter_context(sfmirror.start("follow", transport=path, target=targets[path].url)),
                             org, targets[path], object_name) for path in ("pubsub", "cometd")]
        follows[0].wait_until(lambda: org.live_subscriptions == 2)
        org.create(object_name, LastName="The first event")
        for follow in follows:
            follow.catch_up()
        org.advance_clock(60)
        with no_reads(org):
            change()
            org.bus.encode_all()
            for follow in follows:
                follow.catch_up()

    sfmirror.run("backfill", target=targets["rest"].url)
    assert not org.bulk.jobs
    prefer_bulk(org)
    sfmirror.run("backfill", target=targets["bulk"].url)
    assert bool(org.bulk.jobs) == suits_bulk
    for target in targets.values():
        assert_mirror_equals_org(target, org, object_name)
    return targets


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_text_in_a_field_of_any_type_is_equal_by_every_path_that_can_tell_it(sfmirror, org, make_target, kind):
    org.add_object(SObject("Sample__c", [person_name(), Field("Any__c", "anyType")]))

    def create():
        for text in AWKWARD_TEXTS:
            org.create("Sample__c", LastName="Any", Any__c=text)

    targets = by_all_four_paths(sfmirror, org, make_target, kind, "Sample__c", create, suits_bulk=False)
    for path, target in targets.items():
        assert spelled(target, "sample__c") == spelled(targets["rest"], "sample__c"), path


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_generated_values_of_every_type_are_equal_by_all_four_paths(sfmirror, org, make_target, rows, kind):
    org.add_object(SObject("Sample__c", FIELDS))

    def create_and_update():
        with org.transaction(fold=False) as transaction:
            for row, other in zip(rows, reversed(rows)):
                transaction.create("Sample__c", **row)
                transaction.update(transaction.create("Sample__c", **other), **row)

    targets = by_all_four_paths(sfmirror, org, make_target, kind, "Sample__c", create_and_update)
    by_rest = spelled(targets["rest"], "sample__c")
    for path, target in targets.items():
        assert spelled(target, "sample__c") == by_rest, path
    sfmirror.run("verify", target=targets["pubsub"].url)


def test_person_and_business_accounts_are_equal_by_all_four_paths(sfmirror, org, make_target):
    org.add_object(catalog.account(person_accounts=True))

    def change():
        org.update(org.create("Account", Name="A business"), Name="Renamed")
        person = org.create("Account", Salutation="Dr.", FirstName="Ana", LastName="Lind", Nickname__pc="Annie",
                            PersonBirthdate="1960-05-06", PersonMailingCity="Oslo")
        org.update(person, LastName="Berg", PersonMailingCity=None, PersonMailingStreet="1 Quay")

    for target in by_all_four_paths(sfmirror, org, make_target, "sqlite", "Account", change).values():
        assert sorted(target.query("SELECT name FROM account")) == [("Ana Berg",), ("Renamed",), ("The first event",)]


@pytest.mark.parametrize("read", ["rest", "bulk"])
def test_a_read_keeps_digits_that_a_double_cannot_hold(sfmirror, org, make_target, read):
    target = make_target("postgres")
    org.fill("Account", 1, lambda n: {"AnnualRevenue": "1234567890123456.78"})
    if read == "bulk":
        prefer_bulk(org)
    sfmirror.run("backfill", "Account", target=target.url)
    assert target.value("SELECT annualrevenue FROM account") == Decimal("1234567890123456.78")


@on_sqlite
@pytest.mark.parametrize("read", ["rest", "bulk"])
def test_characters_split_across_network_reads_arrive_whole(sfmirror, org, target, read):
    org.fill("Case", 1, lambda n: {"Subject": "Grüße 東京 🙂" * 5})
    org.bulk.gzip = False
    if read == "bulk":
        prefer_bulk(org)
    trickle = org.faults.trickle(r"queryAll\?q=SELECT Id|/results", size=1)
    sfmirror.run("backfill", "Case")
    assert trickle.hits and target.value('SELECT subject FROM "case"') == "Grüße 東京 🙂" * 5
