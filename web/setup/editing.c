#include "web/setup/editing.h"

#include <unistd.h>

#include "sinks/open.h"
#include "web/setup/choices.h"
#include "web/setup/credentials.h"

static bool is_shown(const Option *option)
{
    static const char *const of_login[] = {"url", "client_id", "client_secret", "username", "jwt_key_file", "hash_key"};
    return choice_is_offered(option) || strlist_has((StrList){of_login, COUNT_OF(of_login)}, option->name);
}

static void put_value(Json *out, const char *key, const Option *option, const char *text)
{
    Buf label = {0};
    Err ignored;
    if (option->secret || (text && option == option_named("url") && strchr(text, '@')))
        text = NULL;
    else if (text && option == option_named("target"))
        text = sink_label(&(SinkOptions){.target = text}, &label, &ignored) ? buf_text(&label) : NULL;
    json_put_text(out, key, text);
    buf_free(&label);
}

/* A label leaves it out, and an edit of the server must not weaken it unseen. */
static void put_sslmode(Json *out, const char *target)
{
    static const char *const modes[] = {"disable", "allow", "prefer", "require", "verify-ca", "verify-full"};
    const char *found = strstr(target, "sslmode=");
    for (size_t i = 0; found && i < COUNT_OF(modes); i++)
        if (str_starts_with(str_of(found + strlen("sslmode=")), modes[i]))
            json_put_text(out, "sslmode", modes[i]);
}

static void put_setting(Json *out, const Draft *draft, const Option *option, const Settings *settings)
{
    Given given = draft_given(draft, option), saved = draft_saved(draft, option);
    if (settings && option == option_named("target")) {
        put_value(out, "value", option, settings->target);
        put_sslmode(out, settings->target);
    } else {
        put_value(out, "value", option, given.file_form ? NULL : given.text);
    }
    put_value(out, "saved", option, saved.file_form ? NULL : saved.text);
    json_put_bool(out, "is_set", given.text != NULL);
    json_put_text(out, "file", given.file_form ? given.text : NULL);
    json_put_text(out, "overridden_by", draft_override(draft, option));
}

static Json *document_of(Draft *draft, Request *request)
{
    Failure failure = {0};
    const Settings *settings = draft_settings(draft, &failure.err);
    const char *path = site_settings_path(request->site);
    Json *out = json_document_new();
    json_put_text(out, "file", path);
    json_put_bool(out, "file_exists", access(path, F_OK) == 0);
    json_put_text(out, "method", credentials_method(draft, settings));
    Json *changed = json_put_array(out, "changed"), *shown = json_put_object(out, "settings");
    options_each(option)
    {
        if (draft_changes(draft, option))
            json_put_text(changed, NULL, option->name);
        if (is_shown(option))
            put_setting(json_put_object(shown, option->name), draft, option, settings);
    }
    if (settings)
        json_put_null(out, "error");
    else
        failure_put(out, &failure);
    return out;
}

/* Closes the draft. */
static Json *answer(Draft *draft, Request *request, bool ok)
{
    Json *out = ok ? document_of(draft, request) : NULL;
    draft_close(draft);
    return out;
}

Json *api_setup(Request *request, Err *err)
{
    Draft *draft = draft_open(request, err);
    return answer(draft, request, draft != NULL);
}

Json *api_setup_choose(Request *request, Err *err)
{
    Draft *draft = draft_open(request, err);
    return answer(draft, request, draft && choices_apply(draft, request, err) && draft_keep(draft, err));
}

Json *api_setup_credentials(Request *request, Err *err)
{
    Draft *draft = draft_open(request, err);
    return answer(draft, request, draft && credentials_apply(draft, request, err) && draft_keep(draft, err));
}

Json *api_setup_save(Request *request, Err *err)
{
    Draft *draft = draft_open(request, err);
    return answer(draft, request, draft && draft_save(draft, err));
}

Json *api_setup_discard(Request *request, Err *err)
{
    Draft *draft = draft_open(request, err);
    return answer(draft, request, draft && draft_discard(draft, err));
}
