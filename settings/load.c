/* Finds each option's strongest source, and stores its value. */
#include "settings/load.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text/text.h"
#include "schema/privacy/hashing.h"
#include "settings/file.h"
#include "settings/option_value.h"
#include "sinks/open.h"

enum { VALUE_FILE_LIMIT = 64 << 10 };

typedef struct {
    const Invocation *invocation;
    GivenSet file;
    Settings *settings;
} Loading;

static Given variable_of(const Option *option, bool file_form, Arena *arena)
{
    OptionName name = option_name(option, AS_VARIABLE, file_form);
    Str value = str_trim(str_of(getenv(name.text)));
    if (value.len == 0)
        return (Given){0};
    return (Given){.text = arena_text(arena, value), .place = arena_strdup(arena, name.text), .file_form = file_form};
}

static bool find_strongest(Loading *loading, const Option *option, Given *out, Err *err)
{
    Arena *arena = &loading->settings->arena;
    *out = loading->invocation->flags.of[option - options];
    /* A command's own flag is meant for one run, so nothing else sets it; but a service needs a variable for `config`.
     */
    if (out->text || !(option_is_setting(option) || option == option_named("config")))
        return true;

    Given direct = variable_of(option, false, arena);
    Given indirect = option->has_file_form ? variable_of(option, true, arena) : (Given){0};
    if (direct.text && indirect.text) {
        (void)err_set(err, ERR_USAGE, "%s and %s are both set", direct.place, indirect.place);
        return err_hint(err, "unset one of them");
    }
    *out = direct.text ? direct : indirect.text ? indirect : loading->file.of[option - options];
    return true;
}

static bool read_value_file(const char *path, Arena *arena, const char **out, Err *err)
{
    Buf contents = {0};
    bool ok = text_read_file(option_expand_path(path, arena), VALUE_FILE_LIMIT, ERR_USAGE, &contents, err);
    Str value = str_trim(buf_str(&contents));
    *out = arena_text(arena, value);
    buf_free(&contents);
    if (!ok)
        return false;
    if (value.len == 0)
        return err_set(err, ERR_USAGE, "%s is empty", path);
    return strcspn(*out, "\r\n") == value.len ||
           err_set(err, ERR_USAGE, "%s must hold the value alone, on one line", path);
}

/* So that `status` works for a user who may not read the org's secrets. */
static bool is_wanted(const Option *option, const Command *command)
{
    if (option == option_named("ui_token"))
        return command == &commands[COMMAND_UI];
    if (option == option_named("hash_key"))
        return command->sees_records || command == &commands[COMMAND_UI];
    return option->secret ? command->uses_org : command->uses_target;
}

static bool store_given(Loading *loading, const Option *option, const Given *given, Err *err)
{
    const char *text = given->text;
    if (given->file_form && !is_wanted(option, loading->invocation->command))
        text = option->fallback;
    else if (given->file_form && !read_value_file(text, &loading->settings->arena, &text, err))
        return false;
    return option_store(option, text, loading->settings, err);
}

static bool resolve(Loading *loading, const Option *option, Err *err)
{
    Settings *settings = loading->settings;
    Given given;
    if (!find_strongest(loading, option, &given, err))
        return false;
    if (!given.text || !*given.text)
        return option_store(option, option->fallback, settings, err);

    if (!store_given(loading, option, &given, err)) {
        if (given.like_comment)
            (void)err_hint(err, "a comment cannot follow a value; put it on a line of its own");
        return err_wrap(err, "%s", given.place);
    }
    if (given.like_comment)
        settings->doubtful_value = given.place;
    return true;
}

static bool read_settings_file(Loading *loading, Err *err)
{
    static const char *const usual_places[] = {SETTINGS_FILE_NAME, "/etc/sfmirror/" SETTINGS_FILE_NAME};
    Settings *settings = loading->settings;
    if (!resolve(loading, option_named("config"), err))
        return false;
    /* For `init`, this is the file to write. */
    if (loading->invocation->command == &commands[COMMAND_INIT])
        return true;

    settings->file = settings->config;
    /* The page can write one that is not there yet. */
    if (settings->file && loading->invocation->command == &commands[COMMAND_UI] && access(settings->file, F_OK) != 0 &&
        errno == ENOENT) {
        settings->file = NULL;
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(usual_places) && !settings->file; i++)
        if (access(usual_places[i], F_OK) == 0)
            settings->file = usual_places[i];
    return !settings->file || settings_file_read(settings->file, &settings->arena, &loading->file, err);
}

static bool store_arguments(const Invocation *invocation, Settings *settings, Err *err)
{
    settings->arguments = invocation->arguments;
    Takes takes = invocation->command->takes;
    if ((takes != TAKES_OBJECTS && takes != TAKES_GLOBS) || invocation->arguments.count == 0)
        return true;
    Buf names = {0};
    for (size_t i = 0; i < invocation->arguments.count; i++)
        buf_printf(&names, "%s,", invocation->arguments.items[i]);
    bool ok = option_parse_list(buf_text(&names), takes == TAKES_GLOBS ? option_check_object_glob : option_check_object,
                                &settings->arena, &settings->arguments, err);
    buf_free(&names);
    if (!ok)
        err->kind = ERR_USAGE;
    return ok;
}

static const char *login_file_beside(const char *settings_file, Arena *arena)
{
    const char *slash = settings_file ? strrchr(settings_file, '/') : NULL;
    return slash ? arena_printf(arena, "%.*s/" LOGIN_FILE_NAME, (int)(slash - settings_file), settings_file)
                 : LOGIN_FILE_NAME;
}

static bool check_shape(const Settings *settings, Err *err)
{
    const Shape *shape = settings_shape(settings);
    if (!shape || !shape_traits(shape)->needs_postgres || sink_is_postgres(settings->target))
        return true;
    (void)err_set(err, ERR_USAGE, "shape = %s needs PostgreSQL, and the target is SQLite", shape_traits(shape)->name);
    return err_hint(err, "set target to a postgresql:// URL");
}

static bool check_hash_has_key(const Command *command, const Settings *settings, Err *err)
{
    FieldFilter filter = settings_filter(settings);
    return !command->sees_records || hashing_check_has_key(&filter, err);
}

static bool load(Loading *loading, Err *err)
{
    Settings *settings = loading->settings;
    if (!read_settings_file(loading, err))
        return false;
    options_each(option)
    {
        if (!resolve(loading, option, err))
            return false;
    }
    if (!settings->login_file)
        settings->login_file =
            login_file_beside(settings->config ? settings->config : settings->file, &settings->arena);
    if (loading->invocation->command->uses_target && !check_shape(settings, err))
        return false;
    char org_id[ID_SIZE];
    if (settings->new_org && id_normalize(str_of(settings->new_org), org_id))
        settings->new_org = arena_strdup(&settings->arena, org_id);
    if (settings->from && !stream_start_parse(settings->from, (Transport)settings->transport, &settings->start, err))
        return false;
    return check_hash_has_key(loading->invocation->command, settings, err) &&
           store_arguments(loading->invocation, settings, err);
}

bool settings_load(const Invocation *invocation, Settings *settings, Err *err)
{
    assert(invocation->command);
    Loading loading = {.invocation = invocation, .settings = settings};
    settings->flags = &invocation->flags;
    if (load(&loading, err))
        return true;
    /* So that this very error is logged in the form that was asked for. */
    Err ignored;
    (void)resolve(&loading, option_named("log_format"), &ignored);
    return false;
}

bool settings_load_again(const Settings *first, CommandId command, Settings *settings, Err *err)
{
    Invocation invocation = {.command = &commands[command], .flags = *first->flags, .arguments = first->arguments};
    struct stat file;

    if (first->file && (stat(first->file, &file) != 0 || !S_ISREG(file.st_mode)))
        return err_set(err, ERR_USAGE, "%s cannot be read again: it is gone, or is no regular file", first->file);

    bool ok = settings_load(&invocation, settings, err);
    settings->flags = first->flags;
    return ok;
}
