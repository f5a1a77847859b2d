"""An org that lacks every resource that a mirror can do without, however it words that."""

import pytest
from harness import wait_for_mirror
from harness.following import on_sqlite
from org import Field, SObject, whole_org

OPTIONAL = "|".join([
    r"/limits/recordCount", r"/limits$", r"^POST \S+/composite", r"/eventSchema", r"/oauth2/userinfo", r"/tooling/",
    r"/jobs/query", r"COUNT\(\)",
    r"FROM (UserPermissionAccess|PermissionSetAssignment|ObjectPermissions|TenantSecret)"])


@pytest.fixture
def org(make_org):
    return make_org([])


@on_sqlite
@pytest.mark.parametrize("status, code", [(404, "NOT_FOUND"), (400, "MALFORMED_QUERY"), (501, "NOT_IMPLEMENTED")])
def test_every_command_does_without_them(sfmirror, org, target, status, code):
    census = whole_org.populate(org, count=18, rows=1)
    org.faults.error(OPTIONAL, status, code, "Not here", times=None)
    sfmirror.settings.update(objects="*", poll_every="300ms", refresh_every="2s", audit_every="300ms", audit_delay="1s")

    listed = {entry["name"]: entry for entry in sfmirror.run("objects", "--json").json()["objects"]}
    assert {name for name, entry in listed.items() if entry["selected"]} == set(census.ordinary)
    assert all(entry["rows"] is None for entry in listed.values())
    assert "FAILED" not in sfmirror.run("check").stdout

    with sfmirror.start("follow") as follow:
        wait_for_mirror(target, org, census.ordinary, process=follow)
        org.add_object(SObject("Later__c", [Field("Name")]), select=False)
        for name in ("Account", census.polled[-1], "Later__c"):
            org.create(name, Name="Afterwards")
        wait_for_mirror(target, org, [*census.ordinary, "Later__c"], process=follow)
        assert sfmirror.run("status", "--json").json()["problems"] == []
    sfmirror.run("verify")
