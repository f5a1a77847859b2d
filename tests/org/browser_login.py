"""OAuth's web server flow: a person approves the app in a browser, and the app keeps a refresh token."""

import base64
import dataclasses
import hashlib
import re
import secrets
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from .web import Request, Response, json_response

AUTHORIZE_PATH = "/services/oauth2/authorize"
CODE_SECONDS = 900
MAX_APPROVALS = 5


@dataclasses.dataclass
class Approval:
    """One consent, and every token that descends from it."""
    scope: str
    used_at: float
    refresh_tokens: list = dataclasses.field(default_factory=list)  # only the last one works
    access_tokens: list = dataclasses.field(default_factory=list)
    is_revoked: bool = False


def challenge_of(verifier):
    return base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")


def _error_page(error, description):
    return Response(400, urlencode({"error": error, "error_description": description}, quote_via=quote).encode(),
                    {"Content-Type": "text/html;charset=UTF-8"})


class BrowserLogin:
    def __init__(self, org):
        self._org = org
        self.callback_urls = ["http://localhost:1717/OauthRedirect"]
        self.scopes = {"api", "refresh_token", "offline_access"}
        self.denies = False
        self.requires_secret = True
        self.rotates = False
        self.idle_limit = None
        self.approvals = []
        self.renewals = 0
        self.reuses = 0
        self._codes = {}

    @property
    def refresh_tokens(self):
        return [token for approval in self.approvals for token in approval.refresh_tokens]

    def visit(self, url):
        """Plays the person who opens `url`. Returns the address at which the browser ends, without going there."""
        parts = urlsplit(url)
        if f"{parts.scheme}://{parts.netloc}{parts.path}" != self._org.url + AUTHORIZE_PATH:
            raise ValueError(f"{url} is not this org's page of approval")
        response = self.authorize(Request("GET", f"{parts.path}?{parts.query}"))
        if response.status != 302:
            raise ValueError(response.body.decode())
        return response.headers["Location"]

    def revoke_all(self):
        for approval in self.approvals:
            self._end(approval)

    def authorize(self, request):
        """An app or a callback that is not known gets a page; any other refusal goes to the callback."""
        asked = request.parameters
        if asked.get("client_id") != self._org.oauth.client_id:
            return _error_page("invalid_client_id", "client identifier invalid")
        if asked.get("redirect_uri") not in self.callback_urls:
            return _error_page("redirect_uri_mismatch", "redirect_uri must match configuration")
        if refusal := self._refuse_approval(asked):
            answer = dict(zip(("error", "error_description"), refusal))
        else:
            answer = {"code": f"aPrx{secrets.token_urlsafe(48)}=="}  # fails unless it is decoded and encoded again
            self._codes[answer["code"]] = asked, self._org.time()
        state = {"state": asked["state"]} if "state" in asked else {}
        return Response(302, headers={"Location": f"{asked['redirect_uri']}?{urlencode({**answer, **state})}"})

    def grant(self, form):
        """The name of the error that a code or a refresh token earns; else the token reply's own keys."""
        oauth = self._org.oauth
        if form.get("client_id") != oauth.client_id:
            return "client_id"
        if (self.requires_secret or "client_secret" in form) and form.get("client_secret") != oauth.client_secret:
            return "client_secret"
        with self._org.lock:
            return self._exchange(form) if form["grant_type"] == "authorization_code" else self._renew(form)

    def revoke(self, request):
        """A refresh token takes its access tokens along."""
        token = dict(parse_qsl(request.body.decode())).get("token") or request.parameters.get("token")
        approval = self._approval_of(token)
        if approval:
            self._end(approval)
        elif self._org.oauth.is_valid(token):
            self._org.oauth.revoke(token)
        else:
            return json_response({"error": "unsupported_token_type",
                                  "error_description": "this token type is not supported"}, 400)
        return Response(200)

    def _refuse_approval(self, asked):
        if asked.get("response_type") != "code":
            return "unsupported_response_type", "response type not supported"
        if (not re.fullmatch(r"[\w-]{43}", asked.get("code_challenge", ""), re.ASCII)
                or asked.get("code_challenge_method", "S256") != "S256"):
            return "invalid_request", "missing required code challenge"
        if not self.scopes.issuperset(asked.get("scope", "").split()):
            return "invalid_scope", "the requested scope is not allowed"
        return ("access_denied", "end-user denied authorization") if self.denies else None

    def _exchange(self, form):
        asked, issued_at = self._codes.pop(form.get("code"), (None, None))
        if asked is None or self._org.time() > issued_at + CODE_SECONDS:
            return "code"
        if form.get("redirect_uri") != asked["redirect_uri"]:
            return "redirect_uri"
        verifier = form.get("code_verifier", "")
        if not re.fullmatch(r"[\w.~-]{43,}", verifier, re.ASCII) or challenge_of(verifier) != asked["code_challenge"]:
            return "verifier"
        approval = Approval(asked.get("scope") or " ".join(sorted(self.scopes)), self._org.time())
        self.approvals.append(approval)
        for oldest in [each for each in self.approvals if not each.is_revoked][:-MAX_APPROVALS]:
            self._end(oldest)
        return self._issue(approval, not {"refresh_token", "offline_access"}.isdisjoint(approval.scope.split()))

    def _renew(self, form):
        approval = self._approval_of(form.get("refresh_token"))
        if approval is None:
            return "expired"
        is_reused = form["refresh_token"] != approval.refresh_tokens[-1]
        self.reuses += is_reused
        if is_reused or (self.idle_limit is not None and self._org.time() > approval.used_at + self.idle_limit):
            self._end(approval)
            return "expired"
        self.renewals += 1
        approval.used_at = self._org.time()
        return self._issue(approval, self.rotates)

    def _issue(self, approval, with_refresh_token):
        approval.access_tokens.append(self._org.oauth.issue_token())
        reply = {"access_token": approval.access_tokens[-1], "scope": approval.scope}
        if with_refresh_token:
            reply["refresh_token"] = f"5Aep{secrets.token_urlsafe(60)}"
            approval.refresh_tokens.append(reply["refresh_token"])
        return reply

    def _approval_of(self, refresh_token):
        return next((approval for approval in self.approvals
                     if refresh_token in approval.refresh_tokens and not approval.is_revoked), None)

    def _end(self, approval):
        approval.is_revoked = True
        for token in approval.access_tokens:
            self._org.oauth.revoke(token)
