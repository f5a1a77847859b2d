"""Logins and access tokens."""

import base64
import json
import secrets
from urllib.parse import parse_qsl

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding

from . import certificates
from .web import Response, json_response

JWT_GRANT = "urn:ietf:params:oauth:grant-type:jwt-bearer"
BROWSER_GRANTS = ("authorization_code", "refresh_token")
CLOCK_SKEW_SECONDS = 180
ERRORS = {
    "client_id": ("invalid_client_id", "client identifier invalid"),
    "client_secret": ("invalid_client", "invalid client credentials"),
    "no_run_as_user": ("invalid_grant", "no client credentials user enabled"),
    "wrong_domain": ("invalid_grant", "request not supported on this domain"),
    "expired": ("invalid_grant", "expired access/refresh token"),
    "authentication": ("invalid_grant", "authentication failure"),
    "not_approved": ("invalid_grant", "user hasn't approved this consumer"),
    "audience": ("invalid_grant", "audience is invalid"),
    "assertion": ("invalid_grant", "invalid assertion"),
    "ip_restricted": ("invalid_grant", "ip restricted"),
    "not_installed": ("invalid_grant", "External client app is not installed in this org"),
    "code": ("invalid_grant", "expired authorization code"),
    "verifier": ("invalid_grant", "invalid code verifier"),
    "redirect_uri": ("redirect_uri_mismatch", "redirect_uri must match configuration"),
    "grant_type": ("unsupported_grant_type", "grant type not supported"),
}


def _decode(part):
    if set(part) & set("+/="):
        raise ValueError("not base64url")
    return base64.urlsafe_b64decode(part + "=" * (-len(part) % 4))


class OAuth:
    def __init__(self, org):
        self._org = org
        self.client_id = "3MVG9simulated.consumer.key"
        self.client_secret = "simulated+secret/&=%" + secrets.token_hex(8)  # fails unless it is form-encoded
        self.refusal = None
        self.jwt_format_tokens = False
        self.logins = 0
        self.issued = []
        self._valid = set()
        self._seen_jwt_ids = set()

    @property
    def jwt_key_file(self):
        return certificates.jwt_key_file("app")

    @property
    def jwt_audience(self):
        return "https://test.salesforce.com" if self._org.is_sandbox else "https://login.salesforce.com"

    def issue_token(self, token=None):
        if token is None and self.jwt_format_tokens:
            token = f"eyJhbGciOiJSUzI1NiJ9.{secrets.token_urlsafe(900)}.{secrets.token_urlsafe(256)}"
        token = token or f"{self._org.id[:15]}!AQEAQ{secrets.token_urlsafe(48)}"
        self.issued.append(token)
        self._valid.add(token)
        return token

    def revoke(self, token=None):
        """Revokes one token, or all. Streams that use it end."""
        with self._org.bus.changed:
            self._valid -= {token} if token else set(self._valid)
            self._org.bus.changed.notify_all()

    def is_valid(self, token):
        return token in self._valid

    def is_valid_for_streaming(self, token):
        return self.is_valid(token) and token.count(".") != 2

    def bearer_token(self, request):
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        return token if scheme in ("Bearer", "OAuth") else None

    def token(self, request):
        is_form = request.headers.get("content-type", "").startswith("application/x-www-form-urlencoded")
        form = dict(parse_qsl(request.body.decode())) if is_form and request.method == "POST" else {}
        outcome = self.refusal or self._grant(form)
        if isinstance(outcome, str):
            error, description = ERRORS[outcome]
            return json_response({"error": error, "error_description": description}, 400)
        self.logins += 1
        org = self._org
        return json_response({
            **outcome, "signature": "c2ln", "instance_url": org.url,
            "id": f"{org.url}/id/{org.id}/{org.user_id}", "token_type": "Bearer",
            "issued_at": str(int(org.time() * 1000))})

    def userinfo(self, request):
        if not self.is_valid(self.bearer_token(request)):
            return Response(403, b"Bad_OAuth_Token", {"Content-Type": "text/plain"})
        org = self._org
        return json_response({
            "sub": f"{org.url}/id/{org.id}/{org.user_id}", "user_id": org.user_id, "organization_id": org.id,
            "preferred_username": org.username, "username": org.username, "active": True,
            "urls": {"rest": org.url + "/services/data/v{version}/", "custom_domain": org.url}})

    def _grant(self, form):
        if form.get("grant_type") in BROWSER_GRANTS:
            return self._org.browser.grant(form)
        return self._refuse(form) or {"access_token": self.issue_token(), "scope": "api"}

    def _refuse(self, form):
        """The name of the error that this login earns, or None."""
        if form.get("grant_type") == JWT_GRANT:
            return self._refuse_assertion(form.get("assertion", ""))
        if form.get("grant_type") != "client_credentials":
            return "grant_type"
        if form.get("client_id") != self.client_id:
            return "client_id"
        return "client_secret" if form.get("client_secret") != self.client_secret else None

    def _refuse_assertion(self, assertion):
        try:
            header, claims, signature = map(_decode, assertion.split("."))
            header, claims = json.loads(header), json.loads(claims)
            if claims["iss"] != self.client_id:
                return "client_id"
            certificates.jwt_key("app").public_key().verify(
                signature, assertion.rpartition(".")[0].encode(), padding.PKCS1v15(), hashes.SHA256())
            if header["alg"] != "RS256" or claims.get("jti") in self._seen_jwt_ids:
                return "assertion"
            if claims["aud"] != self.jwt_audience:
                return "audience"
            if claims["sub"] != self._org.username:
                return "not_approved"
            if int(claims["exp"]) + CLOCK_SKEW_SECONDS < self._org.time():
                return "expired"
        except (ValueError, KeyError, TypeError, InvalidSignature):
            return "assertion"
        self._seen_jwt_ids |= {claims.get("jti")} - {None}
        return None
