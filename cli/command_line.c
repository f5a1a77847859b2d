/* Reads the command line through getopt_long. */
#include "cli/command_line.h"

#include <getopt.h>

#include "base/buf.h"
#include "settings/quote.h"
#include "settings/suggest.h"

/* What getopt_long returns for a word that is no flag, and for any flag of the table of options. */
enum { GOT_WORD = 1, GOT_OPTION = 256 };

static Str flag_name(const char *word)
{
    word += word[1] == '-' ? 2 : 1;
    return (Str){word, strcspn(word, "=")};
}

static bool refuse_unknown_flag(const char *word, Err *err)
{
    OptionName nearest = suggest_option(flag_name(word), AS_FLAG);
    (void)err_set(err, ERR_USAGE, "unknown flag %.*s", (int)strcspn(word, "="), word);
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

/* `value` is NULL if there is none. */
static bool parse_flag(const char *word, const char *value, Arena *arena, GivenSet *flags, Err *err)
{
    Given flag = {0};
    /* Only whole names count: getopt_long also takes abbreviations, whose meaning a new flag would change. */
    const Option *option = option_find(flag_name(word), &flag.file_form);
    if (!option)
        return refuse_unknown_flag(word, err);
    if (option->secret && !flag.file_form)
        return refuse_secret(option, err);
    flag.place = arena_strdup(arena, option_name(option, AS_FLAG, flag.file_form).text);
    if (option->kind == OPTION_SWITCH && value)
        return err_set(err, ERR_USAGE, "%s takes no value", flag.place);

    /* getopt_long takes the next word whatever it is, but in `--target --json` the value was forgotten. */
    if (!strchr(word, '=') && str_starts_with(str_of(value), "--"))
        value = NULL;
    flag.text = option->kind == OPTION_SWITCH ? "on" : arena_text(arena, str_trim(str_of(value)));
    /* An empty value undoes a weaker source. Where there is a default, it is more likely an unset shell variable. */
    bool may_be_empty = option_is_setting(option) && !option->fallback && value;
    if (!*flag.text && !may_be_empty)
        return err_set(err, ERR_USAGE, "%s needs a value: %s", flag.place,
                       flag.file_form ? "FILE" : option->placeholder);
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
    (void)err_set(err, ERR_USAGE, "unknown command %s", quote_typed(str_of(word)).text);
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
                      quote_typed(str_of(invocation->arguments.items[0])).text);
    else if (command->needs_argument && invocation->arguments.count == 0)
        (void)err_set(err, ERR_USAGE, "%s needs at least one %s", command->name,
                      command->takes == TAKES_FILES ? "FILE, or - for standard input"
                      : command->takes == TAKES_IDS ? "ID, or - for standard input"
                                                    : "OBJECT");
    else
        return true;
    return err_hint(err, "see sfmirror help %s", command->name);
}

static const struct option *flag_table(Arena *arena)
{
    struct option *table = arena_calloc(arena, 2 * OPTION_COUNT + 3, sizeof *table), *next = table;
    *next++ = (struct option){"help", no_argument, NULL, 'h'};
    *next++ = (struct option){"version", no_argument, NULL, 'V'};
    options_each(option)
    {
        /* A switch is let through with a value, so that parse_flag can say what is wrong with it. */
        int has_value = option->kind == OPTION_SWITCH ? optional_argument : required_argument;
        for (int file_form = 0; file_form <= option->has_file_form; file_form++)
            *next++ = (struct option){arena_strdup(arena, option_name(option, AS_FLAG, file_form).text + 2), has_value,
                                      NULL, GOT_OPTION};
    }
    return table;
}

/* A copy in which flags are spelled as the table has them, since --client_id and --Client-ID work too. */
static char **with_usual_spelling(int argc, const char *const *argv, Arena *arena)
{
    char **words = arena_calloc(arena, (size_t)argc + 1, sizeof *words);
    for (int i = 0; i < argc; i++) {
        words[i] = arena_strdup(arena, argv[i]);
        for (char *at = words[i]; strncmp(words[i], "--", 2) == 0 && *at && *at != '='; at++)
            *at = (char)(*at == '_' ? '-' : ascii_lower(*at));
    }
    return words;
}

/* The first word is the command, and the others are its arguments. */
static bool take_word(const char *word, const char **arguments, Invocation *out, Err *err)
{
    if (!out->command)
        return choose_command(word, out, err);
    arguments[out->arguments.count++] = word;
    return true;
}

bool command_line_parse(int argc, const char *const *argv, Arena *arena, Invocation *out, Err *err)
{
    const char **arguments = arena_calloc(arena, (size_t)argc, sizeof *arguments);
    *out = (Invocation){.arguments = {arguments, 0}};
    char **words = with_usual_spelling(argc, argv, arena);
    const struct option *table = flag_table(arena);
    bool ok = true;
    optind = 0; /* starts afresh */
    /* "-" keeps the words in their order, and ":" leaves the messages to us. */
    for (int at = 1, got; ok && (got = getopt_long(argc, words, "-:hV", table, NULL)) != -1; at = optind) {
        if (got == GOT_WORD)
            ok = take_word(argv[at], arguments, out, err);
        else if (got == GOT_OPTION || got == ':')
            ok = parse_flag(argv[at], got == ':' ? NULL : optarg, arena, &out->flags, err);
        else if (str_is(str_of(argv[at]), "-h") || str_is(str_of(argv[at]), "--help"))
            out->help = true;
        else if (str_is(str_of(argv[at]), "-V") || str_is(str_of(argv[at]), "--version"))
            out->version = true;
        else
            ok = refuse_unknown_flag(argv[at], err);
    }
    for (int at = optind; ok && at < argc; at++)
        ok = take_word(argv[at], arguments, out, err);
    return ok && (out->help || out->version || check_fit(out, err));
}
