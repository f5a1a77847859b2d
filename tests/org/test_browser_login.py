"""The web server flow, refresh tokens and revoking."""

from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

from .browser_login import AUTHORIZE_PATH

# The example of RFC 7636, appendix B.
VERIFIER, CHALLENGE = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk", "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM"
CALLBACK = "http://localhost:1717/OauthRedirect"


class App:
    def __init__(self, org, web):
        self.org, self.web = org, web
        self.asked = {"response_type": "code", "client_id": org.oauth.client_id, "redirect_uri": CALLBACK,
                      "state": "a b&c", "scope": "api refresh_token", "code_challenge": CHALLENGE}
        self.identity = {"client_id": org.oauth.client_id, "client_secret": org.oauth.client_secret}
        web.headers["Content-Type"] = "application/x-www-form-urlencoded"

    def authorize(self, **changes):
        page = self.web.call(AUTHORIZE_PATH, **{**self.asked, **changes})
        return dict(parse_qsl(urlsplit(self.web.response.getheader("Location", "?" + page)).query))

    def token(self, **form):
        return self.web.call("/services/oauth2/token", urlencode({**self.identity, **form}))

    def log_in(self, **changes):
        return self.token(**{"grant_type": "authorization_code", "code": self.authorize()["code"],
                             "redirect_uri": CALLBACK, "code_verifier": VERIFIER, **changes})

    def renew(self, login):
        return self.token(grant_type="refresh_token", refresh_token=login["refresh_token"])


@pytest.fixture
def app(org, web):
    return App(org, web)


def test_an_approval_redirects_with_the_state_and_a_code_that_works_once(org, app):
    ended_at = org.browser.visit(f"{org.url}{AUTHORIZE_PATH}?{urlencode(app.asked)}")
    answer = dict(parse_qsl(urlsplit(ended_at).query))
    assert ended_at.startswith(CALLBACK + "?") and answer["state"] == "a b&c"
    login = app.log_in(code=answer["code"])
    assert org.oauth.is_valid(login["access_token"]) and login["instance_url"] == org.url
    assert app.log_in(code=answer["code"])["error"] == "invalid_grant"


def test_what_is_wrong_with_an_approval_is_refused(org, app, web):
    assert (app.authorize(redirect_uri="http://localhost:1/")["error"], web.response.status) == (
        "redirect_uri_mismatch", 400)
    assert (app.authorize(code_challenge="")["error"], web.response.status) == ("invalid_request", 302)
    assert app.authorize(scope="full")["error"] == "invalid_scope"
    assert app.log_in(code_verifier=CHALLENGE)["error_description"] == "invalid code verifier"
    assert app.log_in(redirect_uri=CALLBACK + "x")["error"] == "redirect_uri_mismatch"
    code = app.authorize()["code"]
    org.advance_clock(901)
    assert app.log_in(code=code)["error"] == "invalid_grant"
    org.browser.denies = True
    assert app.authorize()["error"] == "access_denied"


def test_an_app_can_waive_its_secret_but_a_wrong_one_is_refused(org, app):
    del app.identity["client_secret"]
    assert app.log_in()["error"] == "invalid_client"
    org.browser.requires_secret = False
    assert "access_token" in app.log_in()
    assert app.log_in(client_secret="wrong")["error"] == "invalid_client"


def test_a_refresh_token_lasts_until_it_is_idle_too_long_or_displaced(org, app):
    first = app.log_in()
    assert ["refresh_token" in app.renew(first), "access_token" in app.renew(first)] == [False, True]
    later = [app.log_in() for _ in range(5)]
    assert ["error" in app.renew(login) for login in (first, later[0])] == [True, False]
    org.browser.idle_limit = 60
    org.advance_clock(61)
    assert app.renew(later[0])["error_description"] == "expired access/refresh token"


def test_reusing_a_rotated_token_revokes_its_whole_family(org, app):
    org.browser.rotates = True
    other, first = app.log_in(), app.log_in()
    second = app.renew(first)
    assert second["refresh_token"] != first["refresh_token"]
    assert [app.renew(login)["error"] for login in (first, second)] == ["invalid_grant"] * 2
    assert not org.oauth.is_valid(second["access_token"]) and org.browser.reuses == 1
    assert "access_token" in app.renew(other)


def test_revoking_a_refresh_token_ends_its_access_tokens(org, app, web):
    def revoke(token):
        web.call("/services/oauth2/revoke", urlencode({"token": token}))
        return web.response.status
    login = app.log_in()
    assert revoke(login["access_token"]) == 200 and not org.oauth.is_valid(login["access_token"])
    renewed = app.renew(login)
    assert [revoke(login["refresh_token"]), revoke(login["refresh_token"])] == [200, 400]
    assert not org.oauth.is_valid(renewed["access_token"]) and "error" in app.renew(login)
