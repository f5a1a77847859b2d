#include "settings/edit.h"

#include "base/text/text.h"

#define NO_BREAK_SPACE "\xC2\xA0"

typedef struct {
    Str body, ending;
    const Option *option; /* that it sets, or shows an example of; or NULL */
    bool file_form, is_comment;
    size_t value_at; /* in the body */
} Line;

static size_t blank_length(Str text)
{
    if (str_starts_with(text, NO_BREAK_SPACE))
        return strlen(NO_BREAK_SPACE);
    return text.len > 0 && text.data[0] && strchr(" \t\v\f", text.data[0]) ? 1 : 0;
}

static Str skip_blanks(Str text)
{
    for (size_t length; (length = blank_length(text)) > 0;)
        text = str_after(text, length);
    return text;
}

static void find_key(Line *line)
{
    Str rest = line->body;
    if (str_starts_with(rest, UTF8_BYTE_ORDER_MARK))
        rest = str_after(rest, strlen(UTF8_BYTE_ORDER_MARK));
    rest = skip_blanks(rest);
    line->is_comment = str_take(&rest, '#') || str_take(&rest, ';');
    rest = skip_blanks(rest);

    Str key = {rest.data, 0};
    while (key.len < rest.len && (ascii_is_alphanumeric(key.data[key.len]) || strchr("_-", key.data[key.len])))
        key.len++;
    rest = skip_blanks(str_after(rest, key.len));
    if (!str_take(&rest, '=') && !str_take(&rest, ':'))
        return;
    line->option = option_find(key, &line->file_form);
    line->value_at = line->body.len - skip_blanks(rest).len;
}

static bool take_line(Str *rest, Line *line)
{
    if (rest->len == 0)
        return false;
    *line = (Line){.body = {rest->data, 0}};
    while (line->body.len < rest->len && rest->data[line->body.len] != '\n' && rest->data[line->body.len] != '\r')
        line->body.len++;
    *rest = str_after(*rest, line->body.len);
    line->ending = (Str){rest->data, str_starts_with(*rest, "\r\n") ? 2 : rest->len > 0};
    *rest = str_after(*rest, line->ending.len);
    find_key(line);
    return true;
}

static bool check_value(const char *value, Err *err)
{
    for (Str rest = str_of(value); rest.len > 0;) {
        size_t length = utf8_character_length(rest);
        if (length == 0 || unicode_is_control(utf8_code_point(rest.data, length)) ||
            str_starts_with(rest, NO_BREAK_SPACE)) {
            (void)err_set(err, ERR_INPUT, "the value holds a line break, a no-break space or a control character");
            return err_hint(err, "type it on one line, with plain spaces");
        }
        rest = str_after(rest, length);
    }
    return true;
}

/* Quotes keep outer spaces and outer quotes, and tell the reader that a # or ; is meant. */
static bool spell_value(const char *value, Buf *out, Err *err)
{
    Str text = str_of(value);
    bool needs_quotes = str_trim(text).len < text.len || *value == '"' || *value == '\'';
    const char *quote = !strchr(value, '"') ? "\"" : !strchr(value, '\'') ? "'" : NULL;
    if (needs_quotes && !quote)
        return err_set(err, ERR_INPUT, "a value with both kinds of quote cannot start with one, or have outer spaces");
    if (!quote || !(needs_quotes || strpbrk(value, "#;")))
        quote = "";
    buf_printf(out, "%s%s%s", quote, value, quote);
    return true;
}

typedef struct {
    const char *setting, *example; /* where the first such line starts, or NULL */
    Str ending;                    /* the file's first */
} Survey;

static Survey survey_text(Str rest, const Option *option)
{
    Survey survey = {0};
    for (Line line; take_line(&rest, &line);) {
        const char **place = line.is_comment ? &survey.example : &survey.setting;
        if (line.option == option && !*place)
            *place = line.body.data;
        if (survey.ending.len == 0)
            survey.ending = line.ending;
    }
    if (survey.ending.len == 0)
        survey.ending = str_of("\n");
    return survey;
}

static void add_pair(Buf *out, const Option *option, bool file_form, const char *spelled)
{
    buf_printf(out, "%s =%s%s", option_name(option, AS_KEY, file_form).text, *spelled ? " " : "", spelled);
}

static void add_line(Buf *out, const Option *option, bool file_form, const char *spelled, Str ending)
{
    if (out->len > 0 && out->data[out->len - 1] != '\n' && out->data[out->len - 1] != '\r')
        buf_add(out, ending.data, ending.len);
    add_pair(out, option, file_form, spelled);
    buf_add(out, ending.data, ending.len);
}

static void rewrite(Str rest, const Option *option, bool file_form, const char *spelled, Buf *out)
{
    Survey survey = survey_text(rest, option);
    for (Line line; take_line(&rest, &line);) {
        if (line.option != option || line.is_comment) {
            buf_add(out, line.body.data, line.body.len);
        } else if (!spelled || line.body.data != survey.setting) {
            continue;
        } else if (line.file_form == file_form && line.value_at < line.body.len) {
            buf_add(out, line.body.data, line.value_at);
            buf_add_text(out, spelled);
        } else {
            add_pair(out, option, file_form, spelled);
        }
        buf_add(out, line.ending.data, line.ending.len);
        if (spelled && !survey.setting && line.body.data == survey.example)
            add_line(out, option, file_form, spelled, survey.ending);
    }
    if (spelled && !survey.setting && !survey.example)
        add_line(out, option, file_form, spelled, survey.ending);
}

bool settings_edit(Buf *text, const Option *option, bool file_form, const char *value, Err *err)
{
    assert(option_is_setting(option) && (!file_form || option->has_file_form));
    Buf spelled = {0}, edited = {0};
    if (value && !(check_value(value, err) && spell_value(value, &spelled, err)))
        return false;
    rewrite(buf_str(text), option, file_form, value ? buf_text(&spelled) : NULL, &edited);
    buf_free(&spelled);
    buf_free(text);
    *text = edited;
    return true;
}
