#include "web/service.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "settings/options.h"
#include "web/child.h"

static bool is_plain(const char *word)
{
    for (const char *at = word; *at; at++)
        if (!ascii_is_alphanumeric(*at) && !strchr("_-./=:,+", *at))
            return false;
    return *word;
}

static void add_shell_word(Buf *out, const char *word)
{
    if (is_plain(word)) {
        buf_add_text(out, word);
        return;
    }
    buf_add_char(out, '\'');
    for (const char *at = word; *at; at++)
        if (*at == '\'')
            buf_add_text(out, "'\\''");
        else
            buf_add_char(out, *at);
    buf_add_char(out, '\'');
}

/* `doubled` are the characters that systemd would expand, or take for an escape, in that place. */
static void add_unit_text(Buf *out, const char *text, const char *doubled)
{
    for (const char *at = text; *at; at++) {
        if ((unsigned char)*at < ' ' || (*at == '"' && strchr(doubled, '\\')))
            buf_printf(out, "\\x%02x", *at);
        else
            buf_printf(out, "%.*s%c", strchr(doubled, *at) ? 1 : 0, at, *at);
    }
}

static void add_unit_word(Buf *out, const char *word)
{
    const char *quote = is_plain(word) ? "" : "\"";
    buf_add_text(out, quote);
    add_unit_text(out, word, "%$\\");
    buf_add_text(out, quote);
}

static bool may_hold_password(const char *flag)
{
    Str text = str_of(flag);
    return str_starts_with(text, "--token-command=") || (strstr(flag, "://") && strchr(flag, '@')) ||
           strcasestr(flag, "password");
}

static void add_command(Buf *out, StrList flags, void (*add_word)(Buf *, const char *), Arena *arena)
{
    add_word(out, child_program(arena));
    buf_add_text(out, " follow");
    for (size_t i = 0; i < flags.count; i++) {
        if (may_hold_password(flags.items[i]))
            continue;
        buf_add_char(out, ' ');
        add_word(out, flags.items[i]);
    }
}

static void put_variables(Json *list, StrList flags)
{
    options_each(option)
    {
        for (int file_form = 0; file_form <= option->has_file_form; file_form++) {
            OptionName variable = option_name(option, AS_VARIABLE, file_form);
            OptionName flag = option_name(option, AS_FLAG, file_form);
            bool needed = str_of(getenv(variable.text)).len > 0;
            for (size_t i = 0; i < flags.count; i++)
                if (str_is((Str){flags.items[i], strcspn(flags.items[i], "=")}, flag.text))
                    needed = may_hold_password(flags.items[i]);
            if (needed && !str_starts_with(str_of(option->name), "ui_"))
                json_put_text(list, NULL, variable.text);
        }
    }
}

void service_put(const Site *site, Json *out)
{
    Arena arena = {0};
    Buf text = {0};
    char found[PATH_MAX];
    const char *folder = getcwd(found, sizeof found) ? found : ".";
    StrList flags = child_inherited_flags(site->launch, &arena);

    buf_add_text(&text, "cd ");
    add_shell_word(&text, folder);
    buf_add_text(&text, " && ");
    add_command(&text, flags, add_shell_word, &arena);
    json_put_text(out, "command", buf_text(&text));

    text.len = 0;
    buf_printf(&text,
               "[Unit]\nDescription=Mirror of a Salesforce org\nWants=network-online.target\n"
               "After=network-online.target\n\n[Service]\nUser=%u\nWorkingDirectory=",
               (unsigned)getuid());
    add_unit_text(&text, folder, "%");
    buf_add_text(&text, "\nExecStart=");
    add_command(&text, flags, add_unit_word, &arena);
    buf_printf(&text,
               "\nExecReload=/bin/kill -HUP $MAINPID\nRestart=on-failure\nRestartSec=10\n"
               "RestartPreventExitStatus=%d\n\n[Install]\nWantedBy=multi-user.target\n",
               ERR_USAGE);
    json_put_text(out, "unit", buf_text(&text));

    put_variables(json_put_array(out, "variables"), flags);
    buf_free(&text);
    arena_free(&arena);
}
