"""A query leaves out what the user may not see, so only the permissions tell that a mirror is incomplete."""

import pytest

from harness import wait_for_mirror
from harness.following import findings, following
from org import catalog


def permission_checks(sfmirror):
    checks = sfmirror.run("check", "--json").json()["checks"]
    return [check for check in checks if check["check"] == "permission" and check["result"] != "ok"]


@pytest.mark.parametrize("make, attribute, permission", [
    (catalog.content_version, "query_all_files", "Query All Files"),
    (catalog.content_document, "query_all_files", "Query All Files"),
    (catalog.login_history, "view_all_data", "View All Data")])
def test_the_missing_permission_is_named_until_it_is_given(sfmirror, org, target, make, attribute, permission):
    sobject = org.add_object(make(), select=False)
    sobject.private.update(org.fill(sobject.name, 5)[2:])
    setattr(org.permissions, attribute, False)
    sfmirror.settings.update(objects=sobject.name, poll=sobject.name)

    assert permission in sfmirror.run("backfill").stderr
    assert target.count(sobject.name.lower()) == 2
    warning = findings(sfmirror, "warnings")["unseen_records"]
    assert warning["object"] == sobject.name and permission in warning["message"]
    assert permission in " ".join(sfmirror.run("verify").stdout.split())
    [check] = permission_checks(sfmirror)
    assert check["result"] == "warning" and permission in check["fix"] and "View All Records" not in check["fix"]

    setattr(org.permissions, attribute, True)
    sfmirror.run("backfill", "--full")
    assert target.count(sobject.name.lower()) == 5
    assert "unseen_records" not in findings(sfmirror, "warnings") and not permission_checks(sfmirror)


def test_view_all_records_is_enough_where_the_object_has_it(sfmirror, org, target):
    org.permissions.view_all_data = False
    org.permissions.view_all_records = {"Account"}
    sfmirror.run("backfill", objects="Account,Case")
    warnings = sfmirror.run("status", "--json").json()["warnings"]
    [warning] = [warning for warning in warnings if warning["code"] == "unseen_records"]
    assert warning["object"] == "Case" and "View All Records" in warning["message"]


def test_a_running_mirror_learns_of_a_permission_at_the_refresh(sfmirror, org, target):
    documents = org.add_object(catalog.content_document())
    documents.private.update(org.fill("ContentDocument", 3))
    org.permissions.query_all_files = False
    with following(sfmirror, org, target, "Account,ContentDocument", refresh_every="1s") as follow:
        assert "unseen_records" in findings(sfmirror, "warnings")
        org.permissions.query_all_files = True
        wait_for_mirror(target, org, "ContentDocument", process=follow.process)
        follow.wait_until(lambda: "unseen_records" not in findings(sfmirror, "warnings"))
