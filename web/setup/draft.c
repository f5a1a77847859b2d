#include "web/setup/draft.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text/text.h"
#include "settings/edit.h"
#include "settings/file.h"
#include "web/setup/files.h"

static const char DRAFT_HEADING[] = "# Changes from `sfmirror ui` that are not saved yet. Nothing else reads them.\n";
static const char SETTINGS_HEADING[] = "# Settings of sfmirror. `sfmirror --help` lists them all.\n";

/* In `stored` and `changes`, an entry counts if its line is not 0, and one with no text unsets. */
struct Draft {
    Request *request;
    const char *settings_path, *path;
    GivenSet saved, stored, changes;
};

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static bool is_absent(const char *path)
{
    return access(path, F_OK) != 0 && errno == ENOENT;
}

static bool is_same(Given a, Given b)
{
    return text_equal(a.text, b.text) && (!a.text || a.file_form == b.file_form);
}

Draft *draft_open(Request *request, Err *err)
{
    Arena *arena = &request->arena;
    Draft *draft = arena_calloc(arena, 1, sizeof *draft);
    draft->request = request;
    draft->settings_path = site_settings_path(request->site);
    draft->path = arena_printf(arena, "%s.draft", draft->settings_path);
    pthread_mutex_lock(&turn);
    if ((is_absent(draft->settings_path) || site_read_file(draft->settings_path, arena, &draft->saved, err)) &&
        (is_absent(draft->path) || site_read_file(draft->path, arena, &draft->stored, err))) {
        draft->changes = draft->stored;
        return draft;
    }
    pthread_mutex_unlock(&turn);
    return NULL;
}

/* Removes the files that `gone` names and `kept` does not. One that the settings file names is never removed. */
static void remove_files(const Draft *draft, const GivenSet *gone, const GivenSet *kept)
{
    for (size_t i = 0; i < OPTION_COUNT; i++) {
        Given given = gone->of[i];
        bool names_file = given.file_form || i == OPTION_AT_jwt_key_file || i == OPTION_AT_login_file;
        if (given.text && names_file && !is_same(given, kept->of[i]) && !is_same(given, draft->saved.of[i]))
            unlink(given.text);
    }
}

void draft_close(Draft *draft)
{
    if (!draft)
        return;
    remove_files(draft, &draft->changes, &draft->stored);
    pthread_mutex_unlock(&turn);
}

static Given overriding(const Draft *draft, const Option *option)
{
    Arena *arena = &draft->request->arena;
    Given given = draft->request->site->launch->flags->of[option - options];
    for (int file_form = 0; file_form <= option->has_file_form && !given.text; file_form++) {
        OptionName variable = option_name(option, AS_VARIABLE, file_form);
        Str value = str_trim(str_of(getenv(variable.text)));
        if (value.len > 0)
            given = (Given){arena_text(arena, value), arena_strdup(arena, variable.text), .file_form = file_form};
    }
    return given;
}

const char *draft_override(const Draft *draft, const Option *option)
{
    Given given = overriding(draft, option);
    return given.text ? given.place : NULL;
}

Given draft_saved(const Draft *draft, const Option *option)
{
    return draft->saved.of[option - options];
}

bool draft_changes(const Draft *draft, const Option *option)
{
    Given change = draft->changes.of[option - options];
    return change.line && !is_same(change, draft_saved(draft, option));
}

Given draft_given(const Draft *draft, const Option *option)
{
    Given given = overriding(draft, option);
    if (given.text)
        return *given.text ? given : (Given){0};
    return draft_changes(draft, option) ? draft->changes.of[option - options] : draft_saved(draft, option);
}

void draft_set(Draft *draft, const Option *option, const char *value)
{
    draft->changes.of[option - options] = (Given){.text = arena_strdup(&draft->request->arena, value), .line = 1};
}

const char *draft_path_of(const Draft *draft, const char *name)
{
    return file_beside(draft->settings_path, name, &draft->request->arena);
}

const char *draft_set_file(Draft *draft, const Option *option, const char *contents, Err *err)
{
    Arena *arena = &draft->request->arena;
    size_t length = strlen(option->name) - (option->has_file_form ? 0 : strlen("_file"));
    const char *wanted = draft_path_of(draft, arena_printf(arena, "sfmirror.%.*s", (int)length, option->name));
    const char *path = file_create_private(wanted, str_of(contents), arena, err);
    if (path)
        draft->changes.of[option - options] = (Given){.text = path, .line = 1, .file_form = option->has_file_form};
    return path;
}

/* The changes go in as flags, where no real flag or variable beats them. An empty flag undoes the file. */
const Settings *draft_settings(Draft *draft, Err *err)
{
    Request *request = draft->request;
    GivenSet flags = *request->site->launch->flags;
    options_each(option)
    {
        Given change = draft->changes.of[option - options];
        if (draft_changes(draft, option) && !draft_override(draft, option))
            flags.of[option - options] =
                (Given){change.text ? change.text : "", option->name, .file_form = change.file_form};
    }
    settings_free(&request->settings);
    request->settings = (Settings){0};
    request->has_settings = site_load_settings_under(&flags, &request->settings, err);
    if (!request->has_settings)
        return NULL;
    request->settings.file = draft->settings_path;
    return &request->settings;
}

/* `unset` is the value to write for a setting that the draft unsets. */
static bool apply_changes(const Draft *draft, const char *unset, Buf *text, Err *err)
{
    options_each(option)
    {
        Given change = draft->changes.of[option - options];
        if (draft_changes(draft, option) &&
            !settings_edit(text, option, change.file_form, change.text ? change.text : unset, err))
            return err_wrap(err, "%s", option->name);
    }
    return true;
}

static bool remove_draft(const Draft *draft, Err *err)
{
    return unlink(draft->path) == 0 || errno == ENOENT ||
           err_set(err, ERR_USAGE, "cannot remove %s: %s", draft->path, strerror(errno));
}

bool draft_keep(Draft *draft, Err *err)
{
    Buf text = {0};
    buf_add_text(&text, DRAFT_HEADING);
    bool ok =
        apply_changes(draft, "", &text, err) && draft_settings(draft, err) &&
        (text.len > strlen(DRAFT_HEADING) ? file_replace(draft->path, buf_str(&text), err) : remove_draft(draft, err));
    buf_free(&text);
    if (!ok)
        return false;
    remove_files(draft, &draft->stored, &draft->changes);
    draft->stored = draft->changes;
    return true;
}

static bool read_settings_text(const Draft *draft, Buf *text, Err *err)
{
    if (!is_absent(draft->settings_path))
        return text_read_file(draft->settings_path, SETTINGS_FILE_LIMIT, ERR_USAGE, text, err);
    buf_add_text(text, SETTINGS_HEADING);
    return true;
}

bool draft_save(Draft *draft, Err *err)
{
    Buf text = {0};
    bool ok = draft_settings(draft, err) && read_settings_text(draft, &text, err) &&
              apply_changes(draft, NULL, &text, err) &&
              (text.len <= SETTINGS_FILE_LIMIT || err_set(err, ERR_INPUT, "the settings file would be over 1 MiB")) &&
              file_replace(draft->settings_path, buf_str(&text), err);
    buf_free(&text);
    if (!ok)
        return false;
    options_each(option)
    {
        if (draft_changes(draft, option))
            draft->saved.of[option - options] = draft->changes.of[option - options];
    }
    return draft_discard(draft, err);
}

bool draft_discard(Draft *draft, Err *err)
{
    if (!remove_draft(draft, err))
        return false;
    draft->changes = (GivenSet){0};
    remove_files(draft, &draft->stored, &draft->changes);
    draft->stored = draft->changes;
    return true;
}

const Settings *request_draft_settings(Request *request, Err *err)
{
    Draft *draft = draft_open(request, err);
    const Settings *settings = draft ? draft_settings(draft, err) : NULL;
    draft_close(draft);
    return settings;
}
