"""Set-ups of the org that keep changes from the mirror with no error, and what sfmirror says of them."""

from harness import assert_mirror_equals_org, wait_for_mirror
from harness.following import findings, of_object, on_sqlite, on_two_pairs
from harness.streaming import start_streaming
from org import ConnectProxy, catalog

FILTERED = "/data/Big__chn"


def checks(sfmirror, result, **settings):
    """All that a passing `check` says with that result."""
    return " ".join(f"{check['message']} {check['fix']}"
                    for check in sfmirror.run("check", "--json", **settings).json()["checks"]
                    if check["result"] == result)


@on_two_pairs
def test_an_object_taken_off_the_channel_is_polled_until_it_is_back(sfmirror, org, target, transport):
    case, = org.fill("Case", 1)
    start_streaming(sfmirror, org, target).stop()
    org.bus.deselect("Case")
    sfmirror.run("backfill")
    assert "would retire" not in sfmirror.run("check", expect=1).stdout

    with sfmirror.start("follow", poll_every="300ms") as follow:
        follow.wait_for_log("Case is no longer on /data/ChangeEvents")
        org.update(case, Subject="With no event")
        wait_for_mirror(target, org, "Case", process=follow)
        warning = findings(sfmirror, "warnings")["off_channel"]
        assert warning["object"] == "Case" and "sfmirror enable Case" in warning["hint"]
        assert of_object(target, "Case", "mode") == "poll"

        org.bus.select("Case")
        org.update(case, Subject="With an event")
        follow.wait_until(lambda: of_object(target, "Case", "mode") == "stream")
        assert "off_channel" not in findings(sfmirror, "warnings")


@on_sqlite
def test_the_settings_decide_what_becomes_of_an_object_off_the_channel(sfmirror, org, target):
    sfmirror.run("backfill")
    org.bus.deselect("Case", "Contact")
    sfmirror.run("backfill", poll="Case")
    assert findings(sfmirror, "warnings")["off_channel"]["object"] == "Contact"
    sfmirror.run("backfill")
    assert (target.object_state("Case"), target.object_state("Contact")) == ("retired", "live")

    org.objects["Contact"].readable = False
    sfmirror.run("backfill")
    assert target.object_state("Contact") == "retired" and "off_channel" not in findings(sfmirror, "warnings")

    sfmirror.run("backfill", channel="/data/AccountChangeEvent")
    assert target.object_state("Employee__c") == "retired", "another channel is the user's own choice"


def test_a_filter_on_the_channel_is_a_warning_while_it_lasts(sfmirror, org, target):
    org.bus.select("Case", channel=FILTERED)
    org.bus.select("Account", channel=FILTERED, where="Type = 'Customer'")
    warnings = checks(sfmirror, "warning", channel=FILTERED)
    assert "filter expression for Account" in warnings and "Case" not in warnings
    sfmirror.run("follow", "--until-idle", "100ms", channel=FILTERED)
    assert findings(sfmirror, "warnings")["channel_filtered"]["object"] == "Account"

    sfmirror.run("follow", "--until-idle", "100ms", objects="Account,Case")
    assert "channel_filtered" not in findings(sfmirror, "warnings")


def test_an_api_version_without_filters_still_lists_the_channel(sfmirror, org):
    org.bus.select("Account", channel=FILTERED)
    org.faults.error("FilterExpression", 400, "INVALID_FIELD", "No such column 'FilterExpression'", times=None)
    assert f"{FILTERED} carries Account" in checks(sfmirror, "ok", channel=FILTERED)


@on_sqlite
def test_person_accounts_need_contact_as_well(sfmirror, make_org, target):
    org = make_org(catalog.person_account_objects())
    sfmirror.settings.update(org.settings(), objects="Account")
    org.bus.deselect(*org.objects)
    assert "both Account and Contact" in " ".join(sfmirror.run("enable", "Account").stdout.split())
    assert "sfmirror enable Contact" in checks(sfmirror, "warning")
    sfmirror.run("backfill")
    assert "person_accounts" in findings(sfmirror, "warnings")

    assert "both" not in sfmirror.run("enable", "Account", "Contact").stdout
    assert "Person accounts" not in checks(sfmirror, "warning")
    sfmirror.run("backfill")
    assert "person_accounts" not in findings(sfmirror, "warnings")


def test_the_monthly_entitlement_is_shown_where_the_org_has_one(sfmirror, org, target):
    assert "monthly" not in checks(sfmirror, "ok")
    org.bus.monthly_entitlement, org.bus.used_this_month = 3_750_000, 1_200
    assert "1,200 of the monthly entitlement of 3,750,000" in checks(sfmirror, "ok")
    sfmirror.run("follow", "--until-idle", "100ms", objects="Account")
    status = sfmirror.run("status", "--json").json()
    assert (status["monthly_events_used"], status["monthly_events_max"]) == (1_200, 3_750_000)
    assert "3,750,000 monthly events" in " ".join(sfmirror.run("status").stdout.split())

    org.bus.used_this_month = 4_000_000
    assert "4,000,000 of the monthly entitlement" in checks(sfmirror, "warning")


@on_sqlite
def test_ca_file_vouches_for_an_https_proxy(sfmirror, org, target, transport, cleanup):
    proxy = cleanup.enter_context(ConnectProxy(tls="trusted"))
    start_streaming(sfmirror, org, target, objects="Account", env={"https_proxy": proxy.url}).stop()
    assert_mirror_equals_org(target, org)
    assert proxy.carried(org.web.port) and proxy.carried(org.pubsub.port) == (transport == "pubsub")

    stranger = cleanup.enter_context(ConnectProxy(tls="untrusted"))
    assert "certificate" in sfmirror.run("backfill", env={"https_proxy": stranger.url}, expect=4).stderr
    assert not stranger.tunnels
