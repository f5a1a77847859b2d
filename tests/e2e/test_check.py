"""`check` changes nothing, and for each thing that is broken names the fix."""

import pytest

from org import Field, catalog

sqlite_only = pytest.mark.parametrize("target", ["sqlite"], indirect=True)


def said(process, result):
    """The messages and fixes of the checks with this result, by check."""
    texts = {}
    for check in process.json()["checks"]:
        if check["result"] == result:
            texts[check["check"]] = f"{texts.get(check['check'], '')} {check['message']} {check['fix'] or ''}"
    return texts


def deny(*permissions):
    def breaks(org):
        for permission in permissions:
            setattr(org.permissions, permission, False)
    return breaks


def add_users(org):
    org.add_object(catalog.user())
    org.permissions.view_all_users = False


def encrypt_a_field(org):
    org.add_field("Account", Field("Secret__c", encrypted=True))


def test_a_good_set_up_passes_and_nothing_changes(sfmirror, org, target, transport):
    run = sfmirror.run("check")
    assert "would load Account, Case, Contact, Employee__c" in run.stdout
    assert not any(word in run.stdout for word in ("warning", "FAILED", "skipped"))
    assert target.tables() == [] and not org.requests("(POST|PATCH|DELETE) /services/data")
    assert getattr(org, transport).subscriptions


@pytest.mark.parametrize("breaks, settings, check, fix", [
    pytest.param(None, {"client_id": None, "client_secret": None}, "settings", "client_id", id="no credentials"),
    pytest.param(None, {"pubsub_url": None}, "settings", "pubsub_url", id="no address for Pub/Sub"),
    pytest.param(None, {"client_secret": "wrong"}, "login", "Setup", id="a wrong secret"),
    pytest.param(lambda org: setattr(org.web, "refusing", True), {}, "login", "url", id="an unreachable org"),
    pytest.param(deny("api_enabled"), {}, "api", "API Enabled", id="no API"),
    pytest.param(None, {"objects": "Account,Acount"}, "object", "Object Manager", id="a misspelt object"),
    pytest.param(lambda org: org.bus.deselect(*org.objects), {}, "object", "sfmirror enable", id="an empty channel"),
    pytest.param(deny("view_all_data"), {}, "permission", "View All Records on Case", id="no View All"),
    pytest.param(add_users, {}, "permission", "View All Users", id="no View All Users"),
    pytest.param(lambda org: org.bus.deselect("Case"), {"objects": "Account,Case"}, "selection",
                 "`sfmirror enable Case`, or select it in Setup", id="an unselected object"),
    pytest.param(lambda org: org.bus.deselect("Case"), {"channel": "/data/CaseChangeEvent"}, "selection",
                 "sfmirror enable Case", id="the channel of an unselected object"),
    pytest.param(lambda org: org.faults.grpc_error("Subscribe", "service.tenant.license", times=None), {},
                 "subscription", "licen", id="Pub/Sub refuses"),
    pytest.param(lambda org: setattr(org.pubsub.relay, "refusing", True), {}, "subscription", "cometd",
                 id="Pub/Sub is out of reach"),
    pytest.param(lambda org: org.rest.spend_allowance(leaving=500), {}, "allowance", "api_reserve", id="few calls"),
    pytest.param(lambda org: org.bus.spend_allowance(leaving=5), {}, "allowance", "event_reserve", id="few events"),
    pytest.param(None, {"exclude": "Contact.Emial"}, "patterns", "Contact.Emial", id="a misspelt exclusion"),
    pytest.param(None, {"include": "Acount.*"}, "patterns", "Acount.*", id="a misspelt inclusion"),
    pytest.param(None, {"index": "Case.Subject", "exclude": "Case.Subject"}, "patterns", "`index`",
                 id="an index on an excluded field"),
    pytest.param(None, {"target": "absent/mirror.db"}, "target", "absent", id="no such folder"),
    pytest.param(lambda org: org.add_object(catalog.wide(2100)), {}, "target", "exclude = Wide__c", id="too wide"),
])
def test_each_failure_names_its_fix(sfmirror, org, breaks, settings, check, fix):
    if breaks:
        breaks(org)
    failures = said(sfmirror.run("check", "--json", expect=1, **settings), "failed")
    assert fix in failures.get(check, ""), failures


@pytest.mark.parametrize("breaks, settings, check, text", [
    pytest.param(None, {"objects": "Account,Case"}, "channel", "Contact, Employee__c", id="events nobody mirrors"),
    pytest.param(deny("view_setup", "view_all_data"), {"objects": "Account"}, "permission", "could not be checked",
                 id="permissions that cannot be listed"),
    pytest.param(deny("view_setup"), {"objects": "Account"}, "selection", "View Setup", id="hidden channel members"),
    pytest.param(deny("view_all_data"), {"objects": "Case", "poll": "Case"}, "permission", "only shared",
                 id="a polled object obeys sharing"),
    pytest.param(lambda org: setattr(org, "tenant_secrets", ["Data"]), {}, "shield", "clear text", id="no bus secret"),
    pytest.param(encrypt_a_field, {}, "shield", "Event Bus", id="encrypted fields and hidden secrets"),
])
def test_doubts_are_warnings(sfmirror, org, breaks, settings, check, text):
    if breaks:
        breaks(org)
    assert text in said(sfmirror.run("check", "--json", **settings), "warning")[check]


def test_unusual_but_sound_set_ups_pass(sfmirror, org):
    org.add_object(catalog.attachment(), select=False)
    org.bus.deselect("Case", "Contact", "Employee__c")
    org.permissions.view_all_data = False
    org.permissions.view_all_records = {"Account", "Case", "Attachment"}
    org.tenant_secrets = ["Data", "EventBus"]
    run = sfmirror.run("check", "--json", objects="Account,Case,Attachment", poll="Case",
                       exclude="account.billingaddress", index="*._synced_at")
    assert said(run, "warning") == {}
    assert said(run, "ok")["object"].count("polled") == 2


def test_it_goes_on_past_failures(sfmirror, org, cluster, make_relay):
    relay = make_relay(cluster.port)
    relay.refusing = True
    org.permissions.view_all_data = False
    run = sfmirror.run("check", expect=1, target=f"postgresql://me:hunter2@127.0.0.1:{relay.port}/mirror")
    assert "FAILED  target" in run.stdout and "FAILED  permission" in run.stdout and "fix: " in run.stdout
    assert "hunter2" not in run.stdout + run.stderr


@pytest.mark.parametrize("target", ["postgres"], indirect=True)
def test_missing_rights_come_with_their_sql(sfmirror, org, target):
    target.as_superuser(f"REVOKE CREATE ON DATABASE {target.database} FROM {target.role}")
    failure = said(sfmirror.run("check", "--json", expect=1), "failed")["target"]
    assert "GRANT" in failure or "CREATE SCHEMA" in failure


def test_a_table_of_the_user_is_in_the_way(sfmirror, org, target):
    target.prepare()
    target.execute("CREATE TABLE account (id text)")
    assert "ALTER TABLE" in said(sfmirror.run("check", "--json", expect=1), "failed")["target"]


@pytest.mark.parametrize("breaks, fix", [
    pytest.param(lambda org, target: org.refresh_sandbox(), "--new-org", id="another org"),
    pytest.param(lambda org, target: target.execute("UPDATE _sfmirror_migration SET version = version + 1000"),
                 "newer", id="a newer format"),
])
def test_a_mirror_that_is_not_ours_to_continue(sfmirror, org, target, breaks, fix):
    sfmirror.run("backfill")
    breaks(org, target)
    assert fix in said(sfmirror.run("check", "--json", expect=1), "failed")["target"]


def test_it_says_what_the_next_run_would_do(sfmirror, org, target):
    org.create("Account", Name="Kept", Phone="1")
    sfmirror.run("backfill", objects="Account,Case,Contact")
    assert "nothing to load" in sfmirror.run("check", objects="Account,Case,Contact").stdout

    org.add_field("Account", Field("Region__c"))
    org.hide_field("Account", "Website")
    target.execute("DROP TABLE contact")
    run = sfmirror.run("check", "--json", expect=1, objects="Account,Contact,Employee__c", exclude="Account.Phone")
    for result, texts in {"ok": ["load Employee__c", "load the fields Account.Region__c"],
                          "warning": ["load Contact again", "retire Case", "retire the fields Account.Website"],
                          "failed": ["clear Account.Phone", "--clear-excluded"]}.items():
        assert all(text in said(run, result)["next run"] for text in texts), said(run, result)


@sqlite_only
def test_ending_soft_deletes_needs_consent(sfmirror, org, target):
    account = org.create("Account", Name="Doomed")
    sfmirror.run("backfill", deletes="soft")
    org.delete(account)
    sfmirror.run("backfill", deletes="soft")
    assert "--allow-mass-delete" in said(sfmirror.run("check", "--json", expect=1), "failed")["next run"]
