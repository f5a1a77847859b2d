"""The org's HTTP APIs refuse what Salesforce refuses."""

import base64
import http.client
import json
import ssl
from urllib.parse import urlencode

import pytest
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding

from . import ConnectProxy, Field, Org, catalog, certificates
from .conftest import HttpClient
from .ids import with_checksum
from .oauth import JWT_GRANT


def log_in(web, **form):
    web.headers["Content-Type"] = "application/x-www-form-urlencoded"
    return web.call("/services/oauth2/token", urlencode(form))


def signed(claims, key_name="app"):
    def encode(data):
        return base64.urlsafe_b64encode(data).decode().rstrip("=")
    text = encode(b'{"alg":"RS256"}') + "." + encode(json.dumps(claims).encode())
    return text + "." + encode(certificates.jwt_key(key_name).sign(text.encode(), padding.PKCS1v15(), hashes.SHA256()))


def test_ids_carry_their_checksum():
    assert with_checksum("001Ab00000CdEfG") == "001Ab00000CdEfGIAV"


def test_logins_check_secret_signature_and_claims(org, web):
    credentials = {"grant_type": "client_credentials", "client_id": org.oauth.client_id}
    assert log_in(web, **credentials, client_secret="wrong")["error"] == "invalid_client"
    assert org.id in log_in(web, **credentials, client_secret=org.oauth.client_secret)["id"]
    claims = {"iss": org.oauth.client_id, "sub": org.username, "aud": org.oauth.jwt_audience, "exp": int(org.time())}
    assert "access_token" in log_in(web, grant_type=JWT_GRANT, assertion=signed(claims))
    for assertion in (signed(claims, "other"), signed({**claims, "aud": org.url}), signed({**claims, "exp": 1})):
        assert log_in(web, grant_type=JWT_GRANT, assertion=assertion)["error"] == "invalid_grant"


def test_a_spent_allowance_and_a_revoked_token_are_refused(org, web):
    org.rest.spend_allowance(leaving=1)
    assert web.call("limits")["DailyApiRequests"]["Remaining"] == 0
    assert web.call("limits")[0]["errorCode"] == "REQUEST_LIMIT_EXCEEDED"
    org.oauth.revoke()
    assert web.call("limits")[0]["errorCode"] == "INVALID_SESSION_ID"


@pytest.mark.parametrize("soql, code", [
    ("SELECT Nope FROM Account", "INVALID_FIELD"),
    ("SELECT Id FROM Nope", "INVALID_TYPE"),
    ("SELECT Id, id FROM Account", "MALFORMED_QUERY"),
    ("SELECT Id FROM Account WHERE Name = 'a' AND Name = 'b' OR Name = 'c'", "MALFORMED_QUERY"),
    ("SELECT Id FROM Account WHERE SystemModstamp > '2026-01-01T00:00:00Z'", "INVALID_FIELD"),
    ("SELECT Id FROM Account WHERE Description = 'a'", "INVALID_FIELD"),
    ("SELECT Id FROM Account WHERE Id IN ('001*')", "INVALID_QUERY_FILTER_OPERATOR"),
    ("SELECT Id FROM Account WHERE Id IN ()", "MALFORMED_QUERY")])
def test_bad_queries_are_refused(web, soql, code):
    assert web.call("query", q=soql)[0]["errorCode"] == code


def test_queries_filter_sort_and_page(org, web):
    ids = sorted(org.create("Account", Name=str(n)) for n in range(4))
    org.delete(ids[3])
    org.rest.page_size = 2
    page = web.call("queryAll", q=f"SELECT Id FROM Account WHERE (Id > '{ids[0]}' OR Name = 'x')"
                                  " AND SystemModstamp >= 2020-01-01T00:00:00.000Z ORDER BY Id")
    assert [record["Id"] for record in page["records"] + web.call(page["nextRecordsUrl"])["records"]] == ids[1:]
    assert web.call("query", q="SELECT COUNT() FROM Account")["totalSize"] == 3
    found = web.call("composite/sobjects/Account", {"ids": ids[2:], "fields": ["Id", "BillingAddress"]})
    assert found[0]["Id"] == ids[2] and found[1] is None


def test_a_long_url_gets_html(web):
    assert web.call("query", q="x" * 17000).startswith("<html>")
    assert web.response.status == 414


def test_a_describe_can_lag(org, web):
    org.lag_describe("Case")
    org.add_field("Case", Field("Tier__c"))
    assert ["Tier__c" in str(web.call("sobjects/Case/describe")) for _ in range(2)] == [False, True]


def test_permissions_can_be_queried(org, web):
    org.permissions.view_all_data = False
    org.permissions.view_all_records = {"Case"}
    found = web.call("query", q="SELECT SobjectType FROM ObjectPermissions WHERE PermissionsViewAllRecords = true AND "
                     f"ParentId IN (SELECT PermissionSetId FROM PermissionSetAssignment WHERE AssigneeId = "
                     f"'{org.user_id}')")
    assert [record["SobjectType"] for record in found["records"]] == ["Case"]
    assert web.call("query", q="SELECT Id, IsSandbox FROM Organization")["records"][0]["Id"] == org.id


def test_only_five_objects_can_be_selected(org, web):
    def select(name):
        return web.call("tooling/sobjects/PlatformEventChannelMember", {
            "FullName": f"Mirror_chn_{name}_ChangeEvent",
            "Metadata": {"eventChannel": "Mirror__chn", "selectedEntity": f"{name}__ChangeEvent"}})
    for name in ("Fifth__c", "Sixth__c"):
        org.add_object(catalog.wide(1, name), select=False)
    web.call("tooling/sobjects/PlatformEventChannel",
             {"FullName": "Mirror__chn", "Metadata": {"channelType": "data", "label": "Mirror"}})
    assert select("Fifth")["success"]
    assert select("Fifth")[0]["errorCode"] == "DUPLICATE_DEVELOPER_NAME"
    assert select("Sixth")[0]["errorCode"] == "LIMIT_EXCEEDED"
    channel = web.call("tooling/query", q="SELECT Id FROM PlatformEventChannel")["records"][0]["Id"]
    members = web.call("tooling/query", q=f"SELECT Id FROM PlatformEventChannelMember WHERE EventChannel = '{channel}'")
    assert members["totalSize"] == 1


def test_bulk_results_are_frozen_and_paged(org, web):
    ids = org.fill("Account", 3, lambda n: {"Name": f'"{n}"', "AnnualRevenue": 12_500_000})
    refused = web.call("jobs/query", {"operation": "query", "query": "SELECT BillingAddress FROM Account"})
    assert "compound" in refused[0]["message"]
    job = "jobs/query/" + web.call(
        "jobs/query", {"operation": "query", "query": "SELECT Name, AnnualRevenue, Phone FROM Account"})["id"]
    org.update(ids[2], Name="later")
    assert web.call(job)["state"] == "JobComplete"
    web.call(job + "/results", maxRecords=2)
    last = web.call(job + "/results", locator=web.response.getheader("Sforce-Locator"))
    assert last == '"Name","AnnualRevenue","Phone"\n"""2""","1.25E7",""\n'
    assert web.response.getheader("Sforce-Locator") == "null"
    web.call(f"/services/data/v65.0/{job}/results")
    assert web.response.status == 409


def test_faults_strike_the_chosen_requests(org, web):
    org.faults.html("limits", 502, skip=1)
    org.faults.cut("describe")
    assert [(web.call("limits"), web.response.status)[1] for _ in range(3)] == [200, 502, 200]
    with pytest.raises(http.client.IncompleteRead):
        web.call("sobjects/Account/describe")


@pytest.mark.parametrize("tls", ["wrong_host", "untrusted"])
def test_bad_certificates_fail_verification(tls):
    with Org(tls=tls) as org, pytest.raises(ssl.SSLCertVerificationError):
        HttpClient(org).call("limits")


def test_the_proxy_records_its_tunnels(org, web):
    with ConnectProxy() as proxy:
        web.connection.port = proxy.port
        web.connection.set_tunnel("127.0.0.1", org.web.port)
        assert web.call("sobjects")["sobjects"]
        assert proxy.carried(org.web.port)
