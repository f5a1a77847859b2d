#include "web/setup/credentials.h"

#include <stdlib.h>

#include "salesforce/auth/jwt.h"
#include "salesforce/auth/login_plan.h"
#include "web/setup/choices.h"

/* Each setting that proves who is logging in. */
static const struct {
    const char *setting, *method;
    const char *member; /* of the body; NULL if the page cannot set it */
} PROOFS[] = {
    {"client_secret", "client_credentials", "client_secret"},
    {"jwt_key_file", "jwt", "jwt_key"},
    {"access_token", "access_token", NULL},
    {"token_command", "token_command", NULL},
    {"sf_org", "sf_org", NULL},
};

const char *credentials_method(const Draft *draft, const Settings *settings)
{
    for (size_t i = 0; i < COUNT_OF(PROOFS); i++)
        if (draft_given(draft, option_named(PROOFS[i].setting)).text)
            return PROOFS[i].method;
    return settings && login_file_exists(settings->login_file) ? "browser" : NULL;
}

static bool set_needed(Draft *draft, Request *request, const char *name, Err *err)
{
    const char *value = NULL;
    if (draft_override(draft, option_named(name)))
        return true;
    if (!choice_text(json_get(request->body, name), &request->arena, &value, err))
        return false;
    draft_set(draft, option_named(name), value);
    return value || err_set(err, ERR_INPUT, "%s is needed", name);
}

static bool set_url(Draft *draft, Request *request, bool *is_new, Err *err)
{
    const Option *option = option_named("url");
    const char *typed = NULL;
    char *origin = NULL, *before = NULL;
    Err ignored;
    *is_new = false;
    if (draft_override(draft, option))
        return true;
    bool ok = choice_text(json_get(request->body, "url"), &request->arena, &typed, err) &&
              login_plan_origin(typed, &origin, err);
    *is_new = !login_plan_origin(draft_given(draft, option).text, &before, &ignored) || !text_equal(origin, before);
    if (ok && *is_new)
        draft_set(draft, option, origin);
    free(origin);
    free(before);
    return ok;
}

static bool set_proof(Draft *draft, Request *request, size_t proof, bool url_is_new, Err *err)
{
    const Option *option = option_named(PROOFS[proof].setting);
    const char *typed = NULL;
    if (!choice_text(json_get(request->body, PROOFS[proof].member), &request->arena, &typed, err))
        return false;
    if (typed && !draft_override(draft, option)) {
        const char *path = draft_set_file(draft, option, typed, err);
        return path && (option->has_file_form || jwt_check_key(path, err));
    }
    if (!draft_given(draft, option).text)
        return err_set(err, ERR_INPUT, "%s is needed", PROOFS[proof].member);
    if (!url_is_new)
        return true;
    request_refuse(request, HTTP_CONFLICT, "type_again", "the stored secret is not sent to another address");
    return err_hint(err, "give it again");
}

static bool check_not_overridden(const Draft *draft, const Option *option, bool is_chosen, bool url_is_new, Err *err)
{
    const char *place = draft_override(draft, option);
    if (!place || !draft_given(draft, option).text || (is_chosen && !url_is_new))
        return true;
    if (url_is_new)
        (void)err_set(err, ERR_INPUT, "what %s gives is not sent to a newly typed address", place);
    else
        (void)err_set(err, ERR_INPUT, "%s chooses another way to log in, and beats the settings file", place);
    return err_hint(err, "start `sfmirror ui` without it%s", url_is_new ? ", or with SFMIRROR_URL too" : "");
}

bool credentials_apply(Draft *draft, Request *request, Err *err)
{
    const char *method = json_text(json_get(request->body, "method"));
    bool is_jwt = text_equal(method, "jwt"), url_is_new = false;
    if (!is_jwt && !text_equal(method, "browser") && !text_equal(method, "client_credentials"))
        return err_set(err, ERR_INPUT, "method must be browser, client_credentials or jwt");
    if (!set_url(draft, request, &url_is_new, err) || !set_needed(draft, request, "client_id", err) ||
        (is_jwt && !set_needed(draft, request, "username", err)))
        return false;
    if (!is_jwt)
        draft_set(draft, option_named("username"), NULL);
    for (size_t i = 0; i < COUNT_OF(PROOFS); i++) {
        const Option *option = option_named(PROOFS[i].setting);
        bool is_chosen = text_equal(method, PROOFS[i].method);
        if (!check_not_overridden(draft, option, is_chosen, url_is_new, err))
            return false;
        if (!is_chosen)
            draft_set(draft, option, NULL);
        else if (!set_proof(draft, request, i, url_is_new, err))
            return false;
    }
    return true;
}
