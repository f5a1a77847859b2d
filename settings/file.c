/* Reads a settings file through inih. */
#include "settings/file.h"

#include <ini.h>

#include "base/text/text.h"
#include "settings/quote.h"
#include "settings/suggest.h"

typedef struct {
    const char *path;
    int line;
    Arena *arena;
    GivenSet *source;
    Err *err;
} Reading;

static bool is_quoted(Str value)
{
    return value.len >= 2 && (value.data[0] == '"' || value.data[0] == '\'') &&
           memchr(value.data + 1, value.data[0], value.len - 1) == value.data + value.len - 1;
}

static bool is_like_comment(const char *value)
{
    for (const char *mark = strpbrk(value, "#;"); mark; mark = strpbrk(mark + 1, "#;"))
        if (mark == value || mark[-1] == ' ' || mark[-1] == '\t')
            return true;
    return false;
}

static void take_value(const char *value, Arena *arena, Given *given)
{
    Str text = str_of(value);
    if (is_quoted(text))
        text = (Str){text.data + 1, text.len - 2};
    else
        given->like_comment = is_like_comment(value);
    given->text = text.len ? arena_text(arena, text) : NULL;
}

static bool refuse_unknown_key(const char *key, Err *err)
{
    OptionName nearest = suggest_option(str_of(key), AS_KEY);
    (void)err_set(err, ERR_USAGE, "unknown setting %s", quote_typed(str_of(key)).text);
    return *nearest.text ? err_hint(err, "did you mean %s?", nearest.text)
                         : err_hint(err, "sfmirror --help lists the settings");
}

static bool record_pair(Reading *reading, const char *key, const char *value)
{
    Err *err = reading->err;
    Given given = {.line = reading->line};
    const Option *option = option_find(str_of(key), &given.file_form);
    if (!option)
        return refuse_unknown_key(key, err);
    if (!option_is_setting(option)) {
        (void)err_set(err, ERR_USAGE, "%s is not a setting", option->name);
        return err_hint(err, "give it on the command line, as %s", option_name(option, AS_FLAG, false).text);
    }

    take_value(value, reading->arena, &given);
    given.place = arena_printf(reading->arena, "%s:%d: %s", reading->path, reading->line,
                               option_name(option, AS_KEY, given.file_form).text);
    Given *earlier = &reading->source->of[option - options];
    if (earlier->line && (earlier->file_form == given.file_form || (earlier->text && given.text))) {
        (void)err_set(err, ERR_USAGE, "%s is given twice: line %d sets %s", option->name, earlier->line,
                      option_name(option, AS_KEY, earlier->file_form).text);
        return err_hint(err, "keep one of the two lines");
    }
    if (!earlier->text)
        *earlier = given;
    return true;
}

/* Sections only group keys for the eye. */
static int on_pair(void *context, const char *section, const char *key, const char *value)
{
    (void)section;
    return record_pair(context, key, value);
}

/* Text that is pasted from a web page brings no-break spaces, which look like any other. */
static const char *with_plain_spaces(Str line, Arena *arena)
{
    char *copy = arena_text(arena, line), *to = copy;
    for (const char *from = copy; *from; from++) {
        bool no_break = strncmp(from, "\xC2\xA0", 2) == 0;
        from += no_break;
        *to++ = (char)(no_break ? ' ' : *from);
    }
    *to = '\0';
    return copy;
}

/* One line at a time: inih tells its handler no line number, and would join an indented key to the one above. */
static bool parse_line(Reading *reading, Str line)
{
    Err *err = reading->err;
    if (memchr(line.data, '\0', line.len))
        return err_set(err, ERR_USAGE, "this is not a text file");
    *err = (Err){0};
    if (ini_parse_string(with_plain_spaces(line, reading->arena), on_pair, reading) == 0)
        return true;
    if (err->kind != ERR_NONE)
        return false;
    (void)err_set(err, ERR_USAGE, "expected KEY = VALUE");
    return err_hint(err, "keep each value on one line, and start a comment with #");
}

/* Lines end in LF, CRLF or CR. */
static bool parse_lines(Reading *reading, Str text)
{
    for (size_t start = 0, end = 0; start < text.len; start = ++end) {
        while (end < text.len && text.data[end] != '\n' && text.data[end] != '\r')
            end++;
        reading->line++;
        if (!parse_line(reading, (Str){text.data + start, end - start}))
            return err_wrap(reading->err, "%s:%d", reading->path, reading->line);
        end += str_starts_with((Str){text.data + end, text.len - end}, "\r\n");
    }
    return true;
}

bool settings_file_parse(const char *path, Str text, Arena *arena, GivenSet *out, Err *err)
{
    /* By default inih silently cuts a line at 199 bytes, and a value at " ;". */
    ini_use_stack = false;
    ini_allow_realloc = true;
    ini_max_line = 2 * SETTINGS_FILE_LIMIT;
    ini_allow_inline_comments = false;

    Reading reading = {.path = path, .arena = arena, .source = out, .err = err};
    return parse_lines(&reading, text);
}

bool settings_file_read(const char *path, Arena *arena, GivenSet *out, Err *err)
{
    Buf text = {0};
    bool ok = text_read_file(path, SETTINGS_FILE_LIMIT, ERR_USAGE, &text, err) &&
              settings_file_parse(path, buf_str(&text), arena, out, err);
    buf_free(&text);
    return ok;
}
