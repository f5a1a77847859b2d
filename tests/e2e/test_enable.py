"""`enable` turns Change Data Capture on, and explains each refusal."""

import pytest

from org import Field, SObject, catalog

STANDARD = "/data/ChangeEvents"


def writes(org):
    return org.requests("POST .*/tooling/")


@pytest.mark.parametrize("channel, joins", [
    pytest.param(STANDARD, STANDARD, id="the standard channel"),
    pytest.param("/data/Mirror__chn", "/data/Mirror__chn", id="a custom channel is created"),
    pytest.param("/data/AccountChangeEvent", STANDARD, id="an object's channel has no members of its own"),
])
@pytest.mark.parametrize("may_list", [True, False])
def test_objects_join_the_channel_once(sfmirror, org, channel, joins, may_list):
    org.add_object(SObject("ns__Invoice__c", [Field("Name")]), select=False)
    org.bus.deselect("Account", "Case", "Contact", "Employee__c")
    org.permissions.view_setup = may_list
    objects = ["Account", "Employee__c", "ns__Invoice__c"]

    assert sfmirror.run("enable", *map(str.lower, objects), channel=channel).stdout.count("Enabled") == 3
    assert sfmirror.run("enable", *objects, channel=channel).stdout.count("already enabled") == 3
    assert org.bus.channels[joins] == objects


def test_what_is_enabled_needs_no_permission_to_write(sfmirror, org):
    org.permissions.customize_application = False
    assert "already" in sfmirror.run("enable", "Account").stdout
    assert not writes(org)


@pytest.mark.parametrize("name, explanation", [("Acount", "no object Acount"), ("Attachment", "polled")])
def test_a_bad_name_changes_nothing(sfmirror, org, name, explanation):
    org.add_object(catalog.attachment(), select=False)
    org.bus.deselect("Case")
    assert explanation in sfmirror.run("enable", "Case", name, expect=2).stderr
    assert not writes(org)


def test_the_sixth_object_is_refused_with_the_allowance_explained(sfmirror, org):
    for name in ("Fifth__c", "Sixth__c"):
        org.add_object(SObject(name, [Field("Name")]), select=False)
    run = sfmirror.run("enable", "Fifth__c", "Sixth__c", expect=4)
    assert "Enabled Fifth__c" in run.stdout
    assert "five objects" in run.stderr and "`poll`" in run.stderr and "Customize" not in run.stderr


@pytest.mark.parametrize("channel", [STANDARD, "/data/Mirror__chn"])
def test_the_missing_permission_is_named(sfmirror, org, channel):
    org.bus.deselect("Case")
    org.permissions.customize_application = False
    assert "Customize Application" in sfmirror.run("enable", "Case", channel=channel, expect=4).stderr


def test_a_refusal_inside_a_successful_reply_is_a_failure(sfmirror, org):
    org.bus.deselect("Case")
    org.faults.reply("POST .*/tooling/", 200, {"success": False, "errors": [{"message": "Not today"}]})
    assert "Not today" in sfmirror.run("enable", "Case", expect=4).stderr
