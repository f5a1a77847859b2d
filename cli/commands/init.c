/* `init`: writes an annotated settings file. */
#include "cli/commands/init.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/log.h"
#include "base/text/text.h"
#include "cli/terminal.h"
#include "schema/mapping/heroku_mapping.h"
#include "settings/given.h"

enum { COMMENT_ROOM = 77 };

static const char introduction[] =
    "Settings for sfmirror. To set one, remove the # before its key. A comment takes a whole line. A flag "
    "(--client-id) "
    "or a variable (SFMIRROR_CLIENT_ID) beats this file. Set url and one login: client_id and client_secret; or "
    "client_id, username and jwt_key_file; or access_token; or token_command; or sf_org; or client_id, and then run "
    "sfmirror login.";

static void add_comment(Buf *out, const char *text)
{
    buf_add_text(out, "# ");
    wrap_add(out, text, COMMENT_ROOM, "\n# ");
    buf_add_char(out, '\n');
}

static void add_key(Buf *out, const Option *option, bool file_form, const Given *flag, const char *suggestion)
{
    OptionName key = option_name(option, AS_KEY, file_form);
    if (flag->text && *flag->text && flag->file_form == file_form)
        buf_printf(out, "%s = %s\n", key.text, flag->text);
    else
        buf_printf(out, "#%s =%s%s\n", key.text, suggestion ? " " : "", suggestion ? suggestion : "");
}

static void add_setting(Buf *out, const Option *option, const Given *flag)
{
    if (option->heading)
        buf_printf(out, "\n[%s]\n", option->heading);
    Buf comment = {0};
    buf_add_text(&comment, option->help);
    if (option->kind == OPTION_CHOICE)
        buf_printf(&comment, " One of %s.", option->placeholder);
    if (option->unset_means)
        buf_printf(&comment, " Default: %s", option->unset_means);
    buf_add_char(out, '\n');
    add_comment(out, buf_text(&comment));
    buf_free(&comment);

    add_key(out, option, false, flag, option->fallback ? option->fallback : option->example);
    if (option->has_file_form) {
        add_comment(out, "Or a file that holds it:");
        add_key(out, option, true, flag, NULL);
    }
}

static bool compose(Buf *out, const GivenSet *flags, Err *err)
{
    add_comment(out, introduction);
    options_each(option)
    {
        const Given *flag = &flags->of[option - options];
        if (!option_is_setting(option))
            continue;
        if (flag->text && strpbrk(flag->text, "\r\n"))
            return err_set(err, ERR_USAGE, "%s: a value in the settings file must fit on one line", flag->place);
        add_setting(out, option, flag);
    }
    return true;
}

static bool write_new_file(const char *path, Str contents, Err *err)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 && errno == EEXIST) {
        (void)err_set(err, ERR_USAGE, "%s already exists", path);
        return err_hint(err, "edit it, or name another file with --config");
    }
    if (fd < 0)
        return err_set(err, ERR_USAGE, "cannot create %s: %s", path, strerror(errno));

    bool written = dprintf(fd, "%.*s", (int)contents.len, contents.data) == (int)contents.len;
    if (close(fd) == 0 && written)
        return true;
    (void)err_set(err, ERR_USAGE, "cannot write %s: %s", path, strerror(errno));
    unlink(path);
    return false;
}

/* A flag beats the mapping. */
static void fill_in(GivenSet *given, const char *name, const char *text)
{
    Given *slot = &given->of[option_named(name) - options];
    if (!slot->text)
        *slot = (Given){.text = text, .place = "--from-heroku"};
}

static bool take_mapping(const char *path, Arena *arena, HerokuMapping *mapping, GivenSet *given, Err *err)
{
    Buf text = {0};
    bool ok = text_read_file(path, HEROKU_MAPPING_LIMIT, ERR_INPUT, &text, err) &&
              (heroku_mapping_parse(buf_str(&text), arena, mapping, err) || err_wrap(err, "%s", path));
    buf_free(&text);
    if (!ok)
        return false;
    fill_in(given, "shape", shape_traits(shape_of(SHAPE_HEROKU))->name);
    fill_in(given, "objects", mapping->objects);
    fill_in(given, "include", mapping->include);
    fill_in(given, "index", mapping->index);
    fill_in(given, "poll_every", mapping->poll_every);
    return true;
}

static void print_result(const Settings *settings, const char *path, const HerokuMapping *mapping)
{
    Terminal out = terminal_of(stdout);
    for (size_t i = 0; i < mapping->left_behind.count; i++)
        log_warn("%s", mapping->left_behind.items[i]);
    if (mapping->org_id)
        terminal_wrap(&out, STYLE_PLAIN, 0, "The mapping is of org %s.", mapping->org_id);
    terminal_wrap(&out, STYLE_PLAIN, 0, "Wrote %s. Set %sthe org's url and a login in it, then run: sfmirror check%s%s",
                  path, settings->from_heroku ? "a PostgreSQL target, " : "", settings->config ? " --config " : "",
                  settings->config ? path : "");
}

int cmd_init(const Settings *settings, const Cancel *stop, Err *err)
{
    (void)stop;
    const char *path = settings->config ? settings->config : SETTINGS_FILE_NAME;
    GivenSet given = *settings->flags;
    HerokuMapping mapping = {0};
    Arena arena = {0};
    Buf contents = {0};
    bool ok = (!settings->from_heroku || take_mapping(settings->from_heroku, &arena, &mapping, &given, err)) &&
              compose(&contents, &given, err) && write_new_file(path, buf_str(&contents), err);
    if (ok)
        print_result(settings, path, &mapping);
    buf_free(&contents);
    arena_free(&arena);
    return ok ? EXIT_DONE : command_failure(err);
}
