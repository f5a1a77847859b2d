/* Repeats a call whose token was refused. */
#include "salesforce/rest.h"

#include "salesforce/auth/login.h"

bool rest_send(OrgClient *client, const RestCall *call, Buf *body, RestFailure *failure, Err *err)
{
    RestFailure unwanted;
    if (!failure)
        failure = &unwanted;
    for (bool is_renewed = false;; is_renewed = true) {
        Credentials credentials = org_credentials(client_org(client));
        uint64_t generation = credentials.generation;
        bool ok = rest_send_as(client, &credentials, call, body, failure, err);
        credentials_free(&credentials);
        if (ok || failure->status != 401)
            return ok;
        if (is_renewed)
            return err_wrap(err, "a fresh token was refused too");
        if (!login_renew(client, generation, err)) {
            *failure = (RestFailure){0};
            return false;
        }
    }
}

Json *rest_json(OrgClient *client, const char *method, const char *path, const char *body, RestFailure *failure,
                Err *err)
{
    RestCall call = {.method = method, .path = path, .body = body};
    RestFailure outcome;
    Buf reply = {0};
    Json *json = NULL;
    if (rest_send(client, &call, &reply, &outcome, err))
        json = rest_parse(outcome.status != 200 && reply.len == 0 ? str_of("null") : buf_str(&reply), err);
    if (failure)
        *failure = outcome;
    buf_free(&reply);
    return json;
}
