"""Choosing objects by pattern: what a glob takes and leaves out, the `objects` command, and a whole org."""

import pytest
from harness import assert_mirror_equals_org, wait_for_mirror, wait_until
from harness.watching import assert_peak_memory
from org import Field, SObject, whole_org

sqlite_only = pytest.mark.parametrize("target", ["sqlite"], indirect=True)
SMALL = 24


@pytest.fixture
def org(make_org):
    return make_org([])


@pytest.fixture
def census(org):
    return whole_org.populate(org, count=SMALL, rows=1)


def mirrored(target, condition="state <> 'retired'"):
    return {name for (name,) in target.query(f"SELECT object FROM _sfmirror_object WHERE {condition}")}


def codes(sfmirror, kind, expect=0):
    return [each["code"] for each in sfmirror.run("status", "--json", expect=expect).json()[kind]]


def add_unknown_oddities(org):
    """Their names give nothing away, so only a query tells."""
    org.add_object(SObject("Ballot", [Field("Name")], "0zB", cdc=False, needs_filter=("Id",)), select=False)
    org.add_object(SObject("Sealed__c", [Field("Name")]), select=False)
    org.faults.error("FROM Sealed__c", 400, "INVALID_TYPE", "sObject type 'Sealed__c' is not supported", times=None)


@pytest.mark.parametrize("count", [SMALL, pytest.param(300, marks=pytest.mark.slow)])
def test_a_whole_org_ends_equal_and_its_output_stays_short(sfmirror, org, target, count):
    census = whole_org.populate(org, count=count)
    add_unknown_oddities(org)
    sfmirror.settings["objects"] = "*"

    with sfmirror.start("follow") as follow:
        follow.wait_until(lambda: target.checkpoint().get("replay_id"), timeout=120)
        org.create("Account", Name="Streamed")
        follow.wait_until(lambda: mirrored(target, "state = 'live'") == set(census.ordinary), timeout=240)
        wait_for_mirror(target, org, census.ordinary, process=follow)
        assert_peak_memory(follow, 64)
    assert mirrored(target) == set(census.ordinary)
    assert mirrored(target, "mode = 'stream'") == set(census.streamed)

    restart = sfmirror.run("follow", "--until-idle", "200ms", timeout=240)
    assert len(restart.stderr.splitlines()) <= 40
    assert_mirror_equals_org(target, org, census.ordinary)
    assert codes(sfmirror, "problems") == []

    calls = org.rest.calls
    check = sfmirror.run("check", timeout=120)
    assert len(check.stdout.splitlines()) <= 40 and max(map(len, check.stdout.splitlines())) < 400
    assert org.rest.calls - calls <= 30 + count // 4


@sqlite_only
def test_what_repeats_is_grouped_and_what_needs_attention_comes_first(sfmirror, org, target):
    census = whole_org.populate(org, count=60, rows=0)
    org.permissions.view_all_data = False
    sfmirror.settings["objects"] = "*__c, Account"

    lines = sfmirror.run("check", expect=1).stdout.splitlines()
    assert lines[0].startswith("FAILED") and len(lines) <= 40
    assert len(org.requests("FROM ObjectPermissions")) == 1
    assert len(sfmirror.run("backfill").stderr.splitlines()) <= 40
    assert codes(sfmirror, "warnings").count("unseen_records") > len(census.polled) // 2


@sqlite_only
def test_companions_and_setup_objects_must_be_asked_for(sfmirror, org, census, target):
    sfmirror.run("backfill", objects="account*, *history, Profile, Apex*", exclude_objects="Lead*, *__History")

    assert mirrored(target) == {"Account", "Profile", "AccountHistory", "ContactHistory", "CaseHistory",
                                "OpportunityFieldHistory"}


@sqlite_only
def test_exclusion_beats_names_the_channel_and_arguments(sfmirror, org, census, target):
    sfmirror.run("backfill", poll="Task")
    assert mirrored(target) == {*census.streamed, "Task"}

    sfmirror.settings.update(exclude_objects="c*, task, Payrol__c", poll="Task")
    with sfmirror.start("follow") as follow:
        follow.wait_until(lambda: target.checkpoint().get("replay_id"))
        contact = org.create("Contact", LastName="Unwanted")
        org.create("Account", Name="Wanted")
        wait_for_mirror(target, org, ["Account"], process=follow)
    assert mirrored(target) == {"Account", "Opportunity", "Lead"}
    assert target.value("SELECT count(*) FROM contact WHERE id = ?", contact) == 0
    assert "objects_unmatched" in codes(sfmirror, "warnings")
    assert "exclude_objects" in sfmirror.run("backfill", "Case", expect=2).stderr


@sqlite_only
@pytest.mark.parametrize("objects, complaint", [
    ("Acount, *__c", "no object Acount"), ("Zebra*", "nothing to mirror"), ("Account.*", "not a glob")])
def test_a_choice_that_makes_no_sense_is_refused(sfmirror, org, census, target, objects, complaint):
    assert complaint in sfmirror.run("backfill", objects=objects, expect=2).stderr


@sqlite_only
def test_a_match_whose_table_name_is_taken_fails_alone(sfmirror, org, census, target):
    target.prepare()
    target.execute("CREATE TABLE contact (mine text)")

    assert "Contact is not mirrored" in sfmirror.run("backfill", objects="Co*, Account", expect=5).stderr
    assert mirrored(target) == {"Account"}
    assert "object_left_out" in codes(sfmirror, "problems", expect=1)


@sqlite_only
def test_an_org_that_refuses_composite_calls_is_asked_singly(sfmirror, org, census, target):
    refusal = org.faults.error(r"POST \S+/composite( |$)", 404, "NOT_FOUND", times=None)
    sfmirror.run("backfill", objects="*__c")

    assert refusal.hits and mirrored(target) == {name for name in census.ordinary if name.endswith("__c")}


@sqlite_only
def test_objects_come_and_go_with_no_restart(sfmirror, org, census, target):
    with sfmirror.start("follow", objects="Account, Late*", refresh_every="300ms") as follow:
        follow.wait_until(lambda: any(request.status == 304 for request in org.requests("GET .*/sobjects$")))
        org.add_object(SObject("Latecomer__c", [Field("Name")]), select=False)
        org.create("Latecomer__c", Name="Polled")
        wait_for_mirror(target, org, ["Latecomer__c"], process=follow)

        org.remove_object("Latecomer__c")
        wait_until(lambda: mirrored(target) == {"Account"}, process=follow)
    assert target.count("latecomer__c") == 1


@sqlite_only
def test_an_event_brings_a_new_match_at_once(sfmirror, org, census, target):
    with sfmirror.start("follow", objects="Account, Late*") as follow:
        follow.wait_until(lambda: target.checkpoint().get("replay_id"))
        org.add_object(SObject("Latecomer__c", [Field("Name")]))
        org.create("Lead", LastName="Unwanted", Company="Acme")
        org.create("Latecomer__c", Name="Streamed")
        wait_for_mirror(target, org, ["Latecomer__c"], process=follow)
    assert mirrored(target) == {"Account", "Latecomer__c"}


def test_the_objects_command_says_how_or_why_not(sfmirror, org, census):
    add_unknown_oddities(org)
    document = sfmirror.run("objects", "--json", objects="*").json()
    listed = {each["name"]: each for each in document["objects"]}

    def modes(*groups):
        return {listed[name]["mode"] for group in groups for name in group}

    assert {name for name, each in listed.items() if each["selected"]} == set(census.ordinary)
    assert modes(census.streamed) == {"stream"}
    assert modes(census.polled, census.setup, census.shares, census.feeds, census.histories) == {"poll"}
    assert modes(census.not_queryable, census.needs_filter, census.without_ids, census.platform_events,
                 census.change_events, census.external, census.big, ["Ballot", "Sealed__c"]) == {None}
    assert all((each["mode"] is None) == bool(each["reason"]) for each in listed.values())
    assert (listed["Account"]["label"], listed["Account"]["rows"]) == ("Account", 1)
    assert listed["AccountShare"]["rows"] is None
    assert len(org.requests("recordCount")) == 1
    shares = sum(listed[name]["calls_per_day"] for name in census.ordinary)
    assert document["calls_per_day"] == pytest.approx(shares, rel=0.2)


def test_the_objects_command_filters_and_does_without_counts(sfmirror, org, census):
    org.permissions.view_setup = False
    org.objects["Account"].label = "Kunde\x1b[2J"
    listed = sfmirror.run("objects", "account", "*__x", "--json").json()["objects"]
    text = sfmirror.run("objects", "Account*").stdout

    assert [(each["name"], each["rows"]) for each in listed] == [("Account", None), ("Shipment__x", None)]
    assert "Kunde" in text and "\x1b" not in text and "end a glob in History" in text and "Contact" not in text
