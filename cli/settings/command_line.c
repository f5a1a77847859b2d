/* Splits the command line into a command, flags and arguments. Flags may stand anywhere before "--". */
#include "cli/settings/given.h"
#include "cli/settings/suggest.h"

#include "base/buf.h"

static bool refuse_unknown_flag(Str name, const char *dashes, Err *err)
{
    OptionName nearest = suggest_option(name, AS_FLAG);
    (void)err_set(err, ERR_USAGE, "unknown flag %s%.*s", dashes, (int)name.len, name.data);
    return *nearest.text ? err_hint(err, "did you mean %s?", nearest.text) : err_hint(err, "see sfmirror --help");
}

static bool refuse_secret(const Option *option, Err *err)
{
    (void)err_set(err, ERR_USAGE, "%s is not a flag, because other users can read a command line",
                  option_name(option, AS_FLAG, false).text);
    return err_hint(err, "use %s FILE, the variable %s, or %s in the settings file",
                    option_name(option, AS_FLAG, true).text, option_name(option, AS_VARIABLE, false).text,
                    option->name);
}

/* A repeated list grows; of any other repeated flag, the last counts. */
static bool record_flag(const Option *option, Given flag, Arena *arena, GivenSet *flags, Err *err)
{
    Given *earlier = &flags->of[option - options];
    if (earlier->text && earlier->file_form != flag.file_form)
        return err_set(err, ERR_USAGE, "%s and %s are both given", earlier->place, flag.place);
    if (earlier->text && option->kind == OPTION_LIST && *flag.text)
        flag.text = arena_printf(arena, "%s,%s", earlier->text, flag.text);
    *earlier = flag;
    return true;
}

/* `next` is the word after this one, or NULL; *took_next says whether it was the flag's value. */
static bool parse_flag(const char *word, const char *next, bool *took_next, Arena *arena, GivenSet *flags, Err *err)
{
    Str name = {word + 2, strcspn(word + 2, "=")};
    const char *value = name.data[name.len] ? name.data + name.len + 1 : NULL;
    Given flag = {0};
    const Option *option = option_find(name, &flag.file_form);
    if (!option)
        return refuse_unknown_flag(name, "--", err);
    if (option->secret && !flag.file_form)
        return refuse_secret(option, err);
    flag.place = arena_strdup(arena, option_name(option, AS_FLAG, flag.file_form).text);

    if (option->kind == OPTION_SWITCH) {
        if (value)
            return err_set(err, ERR_USAGE, "%s takes no value", flag.place);
        flag.text = "on";
    } else {
        *took_next = !value && next && !str_starts_with(str_of(next), "--");
        flag.text = arena_text(arena, str_trim(str_of(*took_next ? next : value)));
        bool may_be_empty = option_is_setting(option) && !option->fallback && (value || *took_next);
        if (!*flag.text && !may_be_empty)
            return err_set(err, ERR_USAGE, "%s needs a value: %s", flag.place,
                           flag.file_form ? "FILE" : option->placeholder);
    }
    return record_flag(option, flag, arena, flags, err);
}

static bool choose_command(const char *word, Invocation *invocation, Err *err)
{
    if (strcmp(word, "help") == 0) {
        invocation->help = true;
        return true;
    }
    invocation->command = command_find(word);
    if (invocation->command)
        return true;
    const char *nearest = suggest_command(str_of(word));
    (void)err_set(err, ERR_USAGE, "unknown command %s", suggest_quote(str_of(word)).text);
    return nearest ? err_hint(err, "did you mean %s?", nearest) : err_hint(err, "sfmirror --help lists the commands");
}

static bool refuse_foreign_flag(const Option *option, const Command *command, Err *err)
{
    Buf owners = {0};
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        if (option_is_flag_of(option, &commands[i]))
            buf_printf(&owners, "%s%s", owners.len ? ", " : "", commands[i].name);
    (void)err_set(err, ERR_USAGE, "%s has no flag %s", command->name, option_name(option, AS_FLAG, false).text);
    (void)err_hint(err, "it belongs to %s; see sfmirror help %s", buf_text(&owners), command->name);
    buf_free(&owners);
    return false;
}

static bool check_fit(const Invocation *invocation, Err *err)
{
    const Command *command = invocation->command;
    if (!command) {
        (void)err_set(err, ERR_USAGE, "no command given");
        return err_hint(err, "sfmirror --help lists the commands");
    }
    options_each(option)
    {
        if (invocation->flags.of[option - options].text && !option_is_setting(option) &&
            !option_is_flag_of(option, command))
            return refuse_foreign_flag(option, command, err);
    }
    if (command->takes == TAKES_NOTHING && invocation->arguments.count > 0)
        (void)err_set(err, ERR_USAGE, "%s takes no arguments, but got %s", command->name,
                      suggest_quote(str_of(invocation->arguments.items[0])).text);
    else if (command->needs_argument && invocation->arguments.count == 0)
        (void)err_set(err, ERR_USAGE, "%s needs at least one %s", command->name,
                      command->takes == TAKES_FILES ? "FILE, or - for standard input" : "OBJECT");
    else
        return true;
    return err_hint(err, "see sfmirror help %s", command->name);
}

bool command_line_parse(int argc, const char *const *argv, Arena *arena, Invocation *out, Err *err)
{
    const char **arguments = arena_calloc(arena, (size_t)argc, sizeof *arguments);
    *out = (Invocation){.arguments = {arguments, 0}};
    bool flags_ended = false;
    for (int i = 1; i < argc; i++) {
        const char *word = argv[i];
        bool took_next = false;
        if (flags_ended || word[0] != '-' || !word[1]) {
            if (out->command)
                arguments[out->arguments.count++] = word;
            else if (!choose_command(word, out, err))
                return false;
        } else if (strcmp(word, "--") == 0) {
            flags_ended = true;
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            out->help = true;
        } else if (strcmp(word, "--version") == 0 || strcmp(word, "-V") == 0) {
            out->version = true;
        } else if (word[1] != '-') {
            return refuse_unknown_flag((Str){word + 1, strcspn(word + 1, "=")}, "-", err);
        } else if (!parse_flag(word, i + 1 < argc ? argv[i + 1] : NULL, &took_next, arena, &out->flags, err)) {
            return false;
        }
        i += took_next;
    }
    return out->help || out->version || check_fit(out, err);
}
