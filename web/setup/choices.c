#include "web/setup/choices.h"

#include <openssl/rand.h>
#include <stdlib.h>

#include "base/text/codec.h"
#include "settings/option_value.h"
#include "settings/quote.h"
#include "sinks/open.h"

enum { HASH_KEY_BYTES = 32, LONGEST_NAME = 100 };

bool choice_is_offered(const Option *option)
{
    static const char *const offered[] = {
        "objects",          "exclude_objects", "poll",    "include", "exclude", "hash", "history",  "history_keep",
        "soft_delete_keep", "where",           "deletes", "shape",   "target",  "lake", "db_schema"};
    return strlist_has((StrList){offered, COUNT_OF(offered)}, option->name);
}

bool choice_text(const Json *member, Arena *arena, const char **out, Err *err)
{
    Str text = str_trim(str_of(json_text(member)));
    if (member && !json_is_null(member) && (!json_text(member) || text.len > CHOICE_MOST_BYTES))
        return err_set(err, ERR_INPUT, "%s must be null, or a text of at most 64 KiB", member->string);
    *out = text.len > 0 ? arena_text(arena, text) : NULL;
    return true;
}

static bool is_plain_name(const char *name)
{
    size_t length = 0;
    while (ascii_is_alphanumeric(name[length]) || (length > 0 && name[length] && strchr("._- ", name[length])))
        length++;
    return !name[length] && length <= LONGEST_NAME;
}

/* Others of libpq's options name files to read, or a service with a stored password. */
static bool check_url_options(const char *url, Err *err)
{
    static const char *const allowed[] = {"sslmode",  "channel_binding",  "connect_timeout",
                                          "password", "application_name", "target_session_attrs",
                                          "user"};
    for (const char *mark = strchr(url, '?'); mark; mark = strpbrk(mark + 1, "?&")) {
        Str key = {mark + 1, strcspn(mark + 1, "=&")};
        size_t at = 0;
        while (at < COUNT_OF(allowed) && !str_is(key, allowed[at]))
            at++;
        if (at == COUNT_OF(allowed)) {
            (void)err_set(err, ERR_INPUT, "the target has an option that the page cannot set");
            return err_hint(err, "write such a URL in the settings file");
        }
    }
    return true;
}

static bool has_password(const char *url)
{
    const char *authority = strstr(url, "://") + strlen("://");
    size_t end = strcspn(authority, "@/");
    return authority[end] == '@' && strcspn(authority, ":") + 1 < end && !strstr(authority + end, "password=");
}

static bool set_postgres(Draft *draft, const Option *option, const char *url, Err *err)
{
    if (!check_url_options(url, err))
        return false;
    if ((getenv("PGPASSWORD") || getenv("PGSERVICE")) && !has_password(url)) {
        (void)err_set(err, ERR_INPUT, "the password that libpq's variables give is not sent to a newly typed server");
        return err_hint(err, "type the password, or write the target in the settings file");
    }
    Buf label = {0};
    bool ok = sink_label(&(SinkOptions){.target = url}, &label, err);
    if (ok && str_is(buf_str(&label), url))
        draft_set(draft, option, url);
    else
        ok = ok && draft_set_file(draft, option, url, err);
    buf_free(&label);
    return ok;
}

static bool set_target(Draft *draft, const Option *option, const char *value, Err *err)
{
    Str name = str_of(value);
    if (sink_is_postgres(value))
        return set_postgres(draft, option, value, err);
    if (!is_plain_name(value) ||
        !(str_ends_with(name, ".db") || str_ends_with(name, ".sqlite") || str_ends_with(name, ".sqlite3"))) {
        (void)err_set(err, ERR_INPUT, "a SQLite file needs a plain name that ends in .db, .sqlite or .sqlite3");
        return err_hint(err, "it is made beside the settings file; to put it elsewhere, set `target` in that file");
    }
    draft_set(draft, option, draft_path_of(draft, value));
    return true;
}

static bool set_lake(Draft *draft, const Option *option, const char *value, Err *err)
{
    bool is_s3 = str_starts_with(str_of(value), "s3://");
    if (!is_s3 && !is_plain_name(value)) {
        (void)err_set(err, ERR_INPUT, "the lake must be a plain folder name, or s3://BUCKET/PREFIX");
        return err_hint(err,
                        "the folder is made beside the settings file; to put it elsewhere, set `lake` in that file");
    }
    draft_set(draft, option, is_s3 ? value : draft_path_of(draft, value));
    return true;
}

static bool check_value(const Option *option, const char *value, Err *err)
{
    Settings scratch = {0};
    bool ok = option_store(option, value, &scratch, err) || err_wrap(err, "%s", option->name);
    settings_free(&scratch);
    return ok;
}

static bool apply_member(Draft *draft, Request *request, const Json *member, Err *err)
{
    bool file_form = false;
    const Option *option = option_find(str_of(member->string), &file_form);
    const char *value = NULL;
    if (!option || file_form || !choice_is_offered(option)) {
        request_refuse(request, HTTP_FORBIDDEN, "not_offered", "the page cannot set %s",
                       quote_typed(str_of(member->string)).text);
        return err_hint(err, "write it in the settings file");
    }
    if (json_get(request->body, option->name) != member)
        return err_set(err, ERR_INPUT, "%s must be given once, in lower case and with underscores", option->name);
    if (draft_override(draft, option)) {
        request_refuse(request, HTTP_CONFLICT, "overridden", "%s sets %s, and beats the settings file",
                       draft_override(draft, option), option->name);
        return err_hint(err, "change it there, or start `sfmirror ui` without it");
    }
    if (!choice_text(member, &request->arena, &value, err) || !check_value(option, value, err))
        return false;
    if (value && option == option_named("target"))
        return set_target(draft, option, value, err);
    if (value && option == option_named("lake"))
        return set_lake(draft, option, value, err);
    draft_set(draft, option, value);
    return true;
}

/* A key that exists is never replaced, since every stored hash depends on it. */
static bool ensure_hash_key(Draft *draft, Err *err)
{
    const Option *option = option_named("hash_key");
    unsigned char bytes[HASH_KEY_BYTES];
    if (!draft_given(draft, option_named("hash")).text || draft_given(draft, option).text)
        return true;
    if (RAND_bytes(bytes, sizeof bytes) != 1)
        return err_set(err, ERR_USAGE, "the system gave no random bytes for hash_key");
    Buf key = {0};
    hex_encode(&key, (Str){(const char *)bytes, sizeof bytes});
    bool ok = draft_set_file(draft, option, buf_text(&key), err) != NULL;
    buf_free(&key);
    return ok;
}

bool choices_apply(Draft *draft, Request *request, Err *err)
{
    json_each (member, request->body)
        if (!apply_member(draft, request, member, err))
            return false;
    return ensure_hash_key(draft, err);
}
