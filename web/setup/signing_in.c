#include "web/setup/signing_in.h"

#include <poll.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "salesforce/auth/sign_in.h"
#include "salesforce/fault.h"
#include "web/setup/choices.h"
#include "web/setup/files.h"

enum { WAIT_MINUTES = 15 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static SignIn *waiting; /* under the lock */

static void offer_for_pasting(SignIn *sign_in)
{
    pthread_mutex_lock(&lock);
    waiting = sign_in;
    pthread_mutex_unlock(&lock);
}

static bool await_answer(SignIn *sign_in, const Request *request, Err *err)
{
    struct pollfd waits[] = {{sign_in_fd(sign_in), POLLIN, 0}, {cancel_fd(request->stop), POLLIN, 0}};
    Millis until = clock_monotonic() + MINUTES(WAIT_MINUTES);
    request_progress(request, sign_in_address(sign_in), 0, -1);
    offer_for_pasting(sign_in);
    for (Millis left; (left = until - clock_monotonic()) > 0 && poll(waits, COUNT_OF(waits), (int)left) <= 0;)
        continue;
    offer_for_pasting(NULL);
    if (cancel_raised(request->stop))
        return org_fail(err, ORG_CANCELLED, "cancelled");
    if (sign_in_is_answered(sign_in))
        return true;
    err_record(err, ERR_ORG, ORG_LOGIN, "nobody signed in within %d minutes", WAIT_MINUTES);
    return err_hint(err,
                    "if Salesforce showed an error, check the consumer key, and that the app has the callback URL %s",
                    sign_in_callback_url(sign_in));
}

static bool read_port(Request *request, int *port, Err *err)
{
    const Option *option = option_named("port");
    const char *text = NULL;
    if (!choice_text(json_get(request->body, "port"), &request->arena, &text, err) ||
        (text && !option->check(text, err)))
        return false;
    *port = (int)strtol(text ? text : option->fallback, NULL, 10);
    return true;
}

/* *fresh is a new file for the login, which counts as none while it is empty; or NULL if login_file is fixed. */
static const Settings *prepare(Request *request, const char **fresh, Err *err)
{
    Draft *draft = draft_open(request, err);
    const Settings *settings = draft ? draft_settings(draft, err) : NULL;
    if (settings && !draft_override(draft, option_named("login_file"))) {
        *fresh = file_create_private(draft_path_of(draft, LOGIN_FILE_NAME), str_of(""), &request->arena, err);
        settings = *fresh ? settings : NULL;
    }
    draft_close(draft);
    return settings;
}

static bool put_in_draft(Request *request, const char *login_file, Err *err)
{
    Draft *draft = draft_open(request, err);
    if (draft)
        draft_set(draft, option_named("login_file"), login_file);
    bool ok = draft && draft_keep(draft, err);
    draft_close(draft);
    return ok;
}

Json *api_setup_sign_in(Request *request, Err *err)
{
    const char *secret = NULL, *fresh = NULL;
    int port = 0;
    if (!choice_text(json_get(request->body, "client_secret"), &request->arena, &secret, err) ||
        !read_port(request, &port, err))
        return NULL;
    const Settings *settings = prepare(request, &fresh, err);
    if (!settings)
        return NULL;

    OrgOptions org = settings_org_options(settings);
    org.client_secret = secret;
    org.login_file = fresh ? fresh : org.login_file;
    SignIn *sign_in = sign_in_begin(&org, port, err);
    bool ok = sign_in && await_answer(sign_in, request, err) && sign_in_finish(sign_in, request->stop, err) &&
              (!fresh || put_in_draft(request, fresh, err));
    sign_in_free(sign_in);
    if (!ok && fresh)
        unlink(fresh);
    return ok ? json_document_new() : NULL;
}

Json *api_setup_sign_in_paste(Request *request, Err *err)
{
    Str address = str_trim(str_of(json_text(json_get(request->body, "address"))));
    pthread_mutex_lock(&lock);
    bool is_waiting = waiting != NULL, ok = is_waiting && sign_in_paste(waiting, address, err);
    pthread_mutex_unlock(&lock);
    if (!is_waiting)
        return request_refuse(request, HTTP_CONFLICT, "not_signing_in", "no sign-in is waiting");
    return ok ? json_document_new() : NULL;
}
