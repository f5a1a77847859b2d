"""Whatever has changed between two runs, `follow` does what `check` said that it would."""

import re
from dataclasses import dataclass, field

import pytest

from harness.mishaps import nothing_written
from harness.streaming import start_streaming
from org import Field


@dataclass
class Outcome:
    stopped_for: str | None = None  # the flag that would let it go on
    loads: set = field(default_factory=set)
    loads_fields: set = field(default_factory=set)
    retires: set = field(default_factory=set)
    retires_fields: set = field(default_factory=set)
    clears_position: bool = False


def flag_in(text):
    return re.search(r"--[a-z-]+", text).group()


def foretold(checks):
    """The outcome, from the words of `check` alone."""
    failures = [check for check in checks if check["result"] == "failed"]
    if failures:
        failure, = failures
        return Outcome(stopped_for=flag_in(failure["fix"]))

    said = "\n".join(check["message"] for check in checks if check["check"] == "next run")

    def named_after(words):
        lists = re.findall(rf"^would {words} ([A-Z][\w.]*(?:, [A-Z][\w.]*)*)", said, re.MULTILINE)
        return {name for names in lists for name in names.split(", ")}

    outcome = Outcome(None, named_after("load"), named_after("load the fields"), named_after("retire"),
                      named_after("retire the fields"), "would clear the replay id" in said)
    assert ("nothing to load" in said) == (outcome == Outcome()), said
    return outcome


def bookkeeping(target):
    objects = target.dicts("SELECT object, state, loaded_at FROM _sfmirror_object")
    columns = target.query("SELECT object, field, state FROM _sfmirror_column")
    return {row["object"]: row for row in objects}, {f"{name}.{column}": state for name, column, state in columns}


def observed(sfmirror, target, settings):
    """The outcome, from what a `follow` leaves behind."""
    objects_before, fields_before = bookkeeping(target)
    run = sfmirror.run("follow", "--until-idle", "200ms", expect=None, **settings)
    if run.returncode != 0:
        assert run.returncode == 2, run.stderr
        return Outcome(stopped_for=flag_in(run.stderr))

    objects, fields = bookkeeping(target)
    loads = {name for name, row in objects.items() if row["loaded_at"] != objects_before.get(name, {}).get("loaded_at")}
    changed = {name: state for name, state in fields.items()
               if state != fields_before.get(name) and name.split(".")[0] not in loads}
    return Outcome(
        loads=loads,
        loads_fields={name for name, state in changed.items() if state == "live"},
        retires={name for name, row in objects.items()
                 if row["state"] == "retired" and objects_before[name]["state"] != "retired"},
        retires_fields={name for name, state in changed.items() if state == "retired"},
        clears_position="so it is cleared" in run.stderr)


def sql(*statements):
    def change(sfmirror, org, target):
        for statement in statements:
            target.execute(statement)
    return change


def backfill(*arguments, **settings):
    return lambda sfmirror, org, target: sfmirror.run("backfill", *arguments, **settings)


def follow(sfmirror, org, target):
    start_streaming(sfmirror, org, target).stop()


def delete_softly(sfmirror, org, target):
    org.delete(org.ids("Contact")[0])
    sfmirror.run("backfill", deletes="soft")


def case(name, change, expected, **settings):
    return pytest.param(change, settings, expected, id=name)


RELOAD = Outcome(loads={"Contact"})


@pytest.mark.parametrize("transport", ["cometd"], indirect=True)
@pytest.mark.parametrize("change, settings, expected", [
    case("nothing", None, Outcome()),
    case("the org id", lambda sfmirror, org, target: org.refresh_sandbox(), Outcome(stopped_for="--new-org")),
    case("the transport", follow, Outcome(clears_position=True), transport="pubsub"),
    case("the channel", follow, Outcome(clears_position=True), channel="/data/AccountChangeEvent", poll="Contact"),
    case("an object is added", None, Outcome(loads={"Case"}), objects="Account,Contact,Case"),
    case("an object is removed", None, Outcome(retires={"Contact"}), objects="Account"),
    case("a retired object is back", backfill(objects="Account"), RELOAD),
    case("a stored field is excluded", None, Outcome(stopped_for="--clear-excluded"), exclude="Contact.Email"),
    case("a field is no longer excluded", backfill("--clear-excluded", exclude="Contact.Email"),
         Outcome(loads_fields={"Contact.Email"})),
    case("a field is added", lambda sfmirror, org, target: org.add_field("Account", Field("Region__c")),
         Outcome(loads_fields={"Account.Region__c"})),
    case("a field is hidden", lambda sfmirror, org, target: org.hide_field("Account", "Website"),
         Outcome(retires_fields={"Account.Website"})),
    case("a table is dropped", sql("DROP TABLE contact"), RELOAD),
    case("a table is emptied", sql("DELETE FROM contact"), RELOAD),
    case("8 of 10 rows are deleted", sql("DELETE FROM contact WHERE id IN (SELECT id FROM contact LIMIT 8)"), RELOAD),
    case("a column is dropped", sql("ALTER TABLE contact DROP COLUMN email"), RELOAD),
    case("a table is replaced",
         sql("CREATE TABLE contact_copy AS SELECT * FROM contact", "DROP TABLE contact",
             "ALTER TABLE contact_copy RENAME TO contact"), RELOAD),
    case("the org's clock goes back", lambda sfmirror, org, target: org.advance_clock(-7200),
         Outcome(loads={"Account", "Contact"})),
    case("hard deletes become soft", None, Outcome(), deletes="soft"),
    case("soft deletes become hard", delete_softly, Outcome(stopped_for="--allow-mass-delete")),
])
def test_check_and_follow_agree(sfmirror, org, target, transport, change, settings, expected):
    sfmirror.settings["objects"] = "Account,Contact"
    org.fill("Account", 2)
    org.fill("Contact", 10)
    sfmirror.run("backfill")
    if change:
        change(sfmirror, org, target)
    # A second load then has another time than the first.
    org.advance_clock(60)

    with nothing_written(target):
        checks = sfmirror.run("check", "--json", expect=1 if expected.stopped_for else 0, **settings).json()["checks"]

    assert foretold(checks) == observed(sfmirror, target, settings) == expected


def test_a_dropped_column_that_is_being_excluded_is_not_missed(sfmirror, org, target):
    sfmirror.settings["objects"] = "Contact"
    org.fill("Contact", 2)
    sfmirror.run("backfill")
    target.execute("ALTER TABLE contact DROP COLUMN email")

    assert "would load" not in sfmirror.run("check", exclude="Contact.Email", expect=1).stdout
    assert "load started" not in sfmirror.run("backfill", "--clear-excluded", exclude="Contact.Email").stderr
