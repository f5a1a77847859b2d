/* The tables that class Salesforce's errors. In each, the first row that matches wins. */
#include "salesforce/org_refusal.h"

#include "base/str.h"

/* A status of 0, and a NULL code or phrase, match anything. */
typedef struct {
    long status;
    const char *code, *phrase;
    OrgFault fault;
    const char *hint;
} Rule;

static const char FIELD_HINT[] = "the field was removed, or the user has lost the permission to read it";
static const char OBJECT_HINT[] = "check the object's API name, and that the user has the permission to read it";
static const char API_HINT[] = "the org's edition needs API access, and the user the API Enabled permission";
static const char MY_DOMAIN_HINT[] = "set url to the org's My Domain URL, shown in Setup > My Domain";

static const Rule CALL_RULES[] = {
    {401, NULL, "not valid for use", ORG_LOGIN,
     "in Setup > External Client App Manager, give the app the api scope, and check its IP restrictions"},
    {401, NULL, NULL, ORG_LOGIN, "check that the token is current and for this org, and that its user is active"},
    {0, "REQUEST_LIMIT_EXCEEDED", "Concurrent", ORG_BUSY, ""},
    {0, "REQUEST_LIMIT_EXCEEDED", NULL, ORG_API_LIMIT,
     "the org's daily API allowance is spent; it comes back over the next 24 hours"},
    {0, NULL, "Max bulk v2 query", ORG_API_LIMIT,
     "the org's daily Bulk API allowance is spent; it comes back over the next 24 hours"},
    {0, "INVALID_FIELD", NULL, ORG_BAD_FIELD, FIELD_HINT},
    {400, NULL, "No such column", ORG_BAD_FIELD, FIELD_HINT}, /* Bulk reports it under other codes */
    {0, "INVALID_TYPE", NULL, ORG_BAD_OBJECT, OBJECT_HINT},
    {0, "QUERY_TIMEOUT", NULL, ORG_PASSING,
     "if this lasts, give the user View All Records on the object, or leave out slow formula fields with exclude"},
    {0, NULL, "Implementation restriction", ORG_LASTING,
     "Salesforce lets this object be queried only with a filter, so it cannot be mirrored: leave it out of objects and "
     "poll"},
    {0, "INVALID_QUERY_LOCATOR", NULL, ORG_PASSING, ""},
    {0, "SERVER_UNAVAILABLE", NULL, ORG_PASSING, ""},
    {0, "UNABLE_TO_LOCK_ROW", NULL, ORG_PASSING, ""},
    {0, "OPERATION_TOO_LARGE", NULL, ORG_LASTING, "give the user View All Records on the object"},
    {0, "QUERY_TOO_COMPLICATED", NULL, ORG_LASTING, "leave out some formula fields with exclude"},
    {0, "API_DISABLED_FOR_ORG", NULL, ORG_LASTING, API_HINT},
    {0, "API_CURRENTLY_DISABLED", NULL, ORG_LASTING, API_HINT},
    {0, "TXN_SECURITY_METERING_ERROR", NULL, ORG_PASSING,
     "if this lasts, give the user the Exempt from Transaction Security permission"},
    {406, NULL, NULL, ORG_PASSING, ""},
    {408, NULL, NULL, ORG_PASSING, ""},
    {410, NULL, NULL, ORG_LASTING, "this API version is retired: remove api_version, or set a newer one"},
    {420, NULL, NULL, ORG_PASSING, "if this lasts, check that url is the org's current My Domain URL"},
    {429, NULL, NULL, ORG_BUSY, ""},
    {501, NULL, NULL, ORG_LASTING, ""},
};

static const Rule LOGIN_RULES[] = {
    {0, "invalid_client_id", NULL, ORG_LOGIN,
     "set client_id to the Consumer Key in Setup > External Client App Manager > Settings > OAuth Settings; a new "
     "app needs up to ten minutes"},
    {0, "invalid_client", NULL, ORG_LOGIN,
     "set client_secret to the Consumer Secret in Setup > External Client App Manager > Settings > OAuth Settings; "
     "for a JWT login, upload the certificate of jwt_key_file there"},
    {0, NULL, "no client credentials user", ORG_LOGIN,
     "in Setup > External Client App Manager > Policies, enable the Client Credentials Flow and set its Run As user"},
    {0, NULL, "not supported on this domain", ORG_LOGIN, MY_DOMAIN_HINT},
    {0, NULL, "approved this consumer", ORG_LOGIN,
     "check username; in Setup > External Client App Manager > Policies, set Permitted Users to \"Admin approved "
     "users are pre-authorized\" and add the user's profile or permission set"},
    {0, NULL, "audience", ORG_LOGIN,
     "set jwt_audience to https://login.salesforce.com, or to https://test.salesforce.com for a sandbox"},
    {0, NULL, "assertion", ORG_LOGIN,
     "in Setup > External Client App Manager > Settings, enable the JWT Bearer Flow and upload the certificate that "
     "belongs to jwt_key_file"},
    {0, NULL, "expired", ORG_LOGIN,
     "check this machine's clock, and the app's token policies in Setup > External Client App Manager > Policies"},
    {0, NULL, "ip restricted", ORG_LOGIN,
     "add this machine's address to the Login IP Ranges of the user's profile in Setup, or relax the app's IP "
     "restrictions"},
    {0, NULL, "not installed", ORG_LOGIN,
     "set url to the My Domain URL of the org that has the app; after a sandbox refresh, create the app again in "
     "Setup > External Client App Manager"},
    {0, NULL, "inactive", ORG_LOGIN, "activate the user in Setup > Users"},
    {0, NULL, "scope", ORG_LOGIN,
     "in Setup > External Client App Manager > Settings, give the app the api scope, and refresh_token for JWT"},
    {0, "unsupported_grant_type", NULL, ORG_LOGIN,
     "set url to the org's My Domain URL, and enable the flow in Setup > External Client App Manager > Settings"},
    {0, NULL, "rate exceeded", ORG_BUSY, ""},
    {0, "rate_limit_exceeded", NULL, ORG_BUSY, ""},
    {0, "server_error", NULL, ORG_PASSING, ""},
    {0, "temporarily_unavailable", NULL, ORG_PASSING, ""},
    {0, NULL, "retry your request", ORG_PASSING, ""},
};

/* These two come before LOGIN_RULES, whose hints for the same words are about JWTs. */
static const Rule SIGN_IN_RULES[] = {
    {0, "access_denied", NULL, ORG_LOGIN, "run `sfmirror login` again, and choose Allow"},
    {0, "redirect_uri_mismatch", NULL, ORG_LOGIN,
     "in Setup > External Client App Manager > Settings, add the callback URL http://localhost:1717/OauthRedirect, "
     "with the port of --port if that is given"},
    {0, NULL, "scope", ORG_LOGIN,
     "in Setup > External Client App Manager > Settings, give the app the scopes api and refresh_token"},
    {0, NULL, "code", ORG_LOGIN, "the answer of a sign-in serves once, and not for long: run `sfmirror login` again"},
};

static const char LOST_LOGIN_HINT[] =
    "run `sfmirror login` to sign in again; the stored login has expired or was revoked, or its last renewal was cut "
    "short, or a copy of its file was used";

static const Rule RENEWAL_RULES[] = {
    {0, NULL, "expired", ORG_LOGIN, LOST_LOGIN_HINT},
};

static OrgRefusal first_match(const Rule *rules, size_t count, long status, const char *code, const char *message,
                              OrgRefusal otherwise)
{
    for (const Rule *rule = rules; rule < rules + count; rule++) {
        if ((!rule->status || rule->status == status) && (!rule->code || strcmp(rule->code, code) == 0) &&
            (!rule->phrase || strcasestr(message, rule->phrase)))
            return (OrgRefusal){rule->fault, rule->hint};
    }
    return otherwise;
}

OrgRefusal org_refusal_of_call(long status, const char *code, const char *message)
{
    if (status / 100 == 3)
        return (OrgRefusal){ORG_LASTING, "redirects are never followed: set url to the org's current My Domain URL"};
    OrgRefusal otherwise = {status / 100 == 4 ? ORG_LASTING : ORG_PASSING, ""};
    return first_match(CALL_RULES, COUNT_OF(CALL_RULES), status, code, message, otherwise);
}

OrgRefusal org_refusal_of_login(const char *error, const char *description)
{
    OrgRefusal otherwise = {ORG_LOGIN,
                            "Setup > Login History gives the reason; check the credentials, that the user is "
                            "active, and the app's policies"};
    return first_match(LOGIN_RULES, COUNT_OF(LOGIN_RULES), 0, error, description, otherwise);
}

OrgRefusal org_refusal_of_sign_in(const char *error, const char *description)
{
    return first_match(SIGN_IN_RULES, COUNT_OF(SIGN_IN_RULES), 0, error, description,
                       org_refusal_of_login(error, description));
}

OrgRefusal org_refusal_of_renewal(const char *error, const char *description)
{
    OrgRefusal general = first_match(LOGIN_RULES, COUNT_OF(LOGIN_RULES), 0, error, description,
                                     (OrgRefusal){ORG_LOGIN, LOST_LOGIN_HINT});
    return first_match(RENEWAL_RULES, COUNT_OF(RENEWAL_RULES), 0, error, description, general);
}

/* Objects that hold the org's setup rather than its data. */
static const char *const SETUP_OBJECTS[] = {
    "ApexClass",
    "ApexComponent",
    "ApexPage",
    "ApexTrigger",
    "AuthProvider",
    "BusinessProcess",
    "ConnectedApplication",
    "CronJobDetail",
    "CustomPermission",
    "CustomPermissionDependency",
    "DuplicateRule",
    "ExternalDataSource",
    "FieldPermissions",
    "FlowDefinitionView",
    "MatchingRule",
    "MatchingRuleItem",
    "MutingPermissionSet",
    "NamedCredential",
    "ObjectPermissions",
    "PermissionSet",
    "PermissionSetAssignment",
    "PermissionSetGroup",
    "PermissionSetGroupComponent",
    "PermissionSetLicense",
    "PermissionSetLicenseAssign",
    "PermissionSetTabSetting",
    "Profile",
    "SamlSsoConfig",
    "SetupAuditTrail",
    "SetupEntityAccess",
    "UserLicense",
    "UserRole",
};

bool org_is_setup_object(const char *object)
{
    return strlist_has((StrList){SETUP_OBJECTS, COUNT_OF(SETUP_OBJECTS)}, object);
}

void org_refusal_hint_for_object(const char *object, Err *err)
{
    bool is_denied = err_is(err, ERR_ORG, ORG_BAD_OBJECT) || (err_is(err, ERR_ORG, ORG_LASTING) && !err->hint[0]);

    if (is_denied && org_is_setup_object(object))
        err_record_hint(err,
                        "%s is a setup object: give the user View Setup and Configuration, in Setup > Permission Sets "
                        "> System Permissions",
                        object);
    else if (is_denied && !err->hint[0])
        err_record_hint(err, "check that the user may read and query %s; or leave it out of objects and poll", object);
}
