/* Parses and validates the value of each kind of option. */
#include "settings/option_value.h"

#include <assert.h>
#include <stdlib.h>
#include <strings.h>

/* Long enough to mean "never", and short enough to add to any time. */
#define LONGEST_DURATION DAYS(36500)

const char *option_expand_path(const char *path, Arena *arena)
{
    const char *home = getenv("HOME");
    return home && str_starts_with(str_of(path), "~/") ? arena_printf(arena, "%s%s", home, path + 1) : path;
}

bool option_parse_list(const char *text, bool (*check)(const char *, Err *), Arena *arena, StrList *out, Err *err)
{
    assert(check);
    const char **items = arena_calloc(arena, strlen(text) / 2 + 1, sizeof *items);
    *out = (StrList){items, 0};
    Str rest = str_of(text), piece;
    while (str_split(&rest, ',', &piece)) {
        const char *item = arena_text(arena, str_trim(piece));
        if (!*item || strlist_has(*out, item))
            continue;
        if (!check(item, err))
            return false;
        items[out->count++] = item;
    }
    return out->count > 0 || err_set(err, ERR_USAGE, "the list names nothing");
}

static bool parse_choice(const Option *option, const char *text, int *out, Err *err)
{
    Str rest = str_of(option->placeholder), word;
    for (*out = 0; str_split(&rest, '|', &word); ++*out)
        if (strlen(text) == word.len && strncasecmp(text, word.data, word.len) == 0)
            return true;
    *out = 0;
    return err_set(err, ERR_USAGE, "must be one of %s", option->placeholder);
}

static bool parse_duration(const Option *option, const char *text, Millis *out, Err *err)
{
    if (!duration_parse(str_of(text), out) || *out < 0) {
        (void)err_set(err, ERR_USAGE, "not a duration");
        return err_hint(err, "write a number and a unit (ms, s, m, h or d), such as 90s");
    }
    if (*out > LONGEST_DURATION)
        return err_set(err, ERR_USAGE, "must be at most 36500d");
    return *out > 0 || !option->must_be_positive || err_set(err, ERR_USAGE, "must be longer than 0");
}

static bool parse_interval_rule(const Option *option, Str item, Arena *arena, IntervalRule *rule, Err *err)
{
    static const char GLOB_LETTERS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_*?[]!-";
    Str glob = item;

    str_split(&item, '=', &glob);
    rule->glob = arena_text(arena, str_trim(glob));
    if (!*rule->glob || rule->glob[strspn(rule->glob, GLOB_LETTERS)]) {
        (void)err_set(err, ERR_USAGE, "what stands before = must be an object's API name or a glob");
        return err_hint(err, "write intervals with commas between them: 5m, Task=1m, *History=6h");
    }
    return parse_duration(option, arena_text(arena, str_trim(item)), &rule->every, err);
}

static bool parse_intervals(const Option *option, const char *text, Arena *arena, Intervals *out, Err *err)
{
    IntervalRule *rules = arena_calloc(arena, strlen(text) / 2 + 1, sizeof *rules);
    const char *usual = NULL;
    Str rest = str_of(text), item;

    out->rules = (IntervalRules){rules, 0};
    while (str_split(&rest, ',', &item)) {
        item = str_trim(item);
        if (item.len == 0)
            continue;
        if (memchr(item.data, '=', item.len)) {
            if (!parse_interval_rule(option, item, arena, &rules[out->rules.count++], err))
                return false;
        } else if (usual) {
            (void)err_set(err, ERR_USAGE, "only one duration may stand without an object");
            return err_hint(err, "name the objects of the others: 5m, Task=1m, *History=6h");
        } else {
            usual = arena_text(arena, item);
        }
    }
    if (!usual)
        usual = out->rules.count > 0 ? option->fallback : text;
    return parse_duration(option, usual, &out->usual, err);
}

/* A bare number could be a fraction or a percentage, so only 0 may lack the sign. */
static bool parse_share(const char *text, double *out, Err *err)
{
    char *end = NULL;
    double percent = strtod(text, &end);
    bool is_decimal = end > text && end == text + strspn(text, "0123456789.");
    if (!is_decimal || percent > 100 || !(str_is(str_trim(str_of(end)), "%") || (!*end && percent == 0))) {
        (void)err_set(err, ERR_USAGE, "not a percentage from 0%% to 100%%");
        return err_hint(err, "write it with the sign, such as 20%%");
    }
    *out = percent / 100;
    return true;
}

static bool parse(const Option *option, const char *text, void *slot, Arena *arena, Err *err)
{
    switch (option->kind) {
    case OPTION_SWITCH:
        *(bool *)slot = true;
        return true;
    case OPTION_LIST:
        return option_parse_list(text, option->check, arena, slot, err);
    case OPTION_CHOICE:
        return parse_choice(option, text, slot, err);
    case OPTION_DURATION:
        return parse_duration(option, text, slot, err);
    case OPTION_INTERVALS:
        return parse_intervals(option, text, arena, slot, err);
    case OPTION_CONDITIONS:
        return row_filters_parse(text, arena, slot, err);
    case OPTION_SHARE:
        return parse_share(text, slot, err);
    case OPTION_PATH:
        text = option_expand_path(text, arena);
        break;
    case OPTION_TEXT:
        break;
    }
    *(const char **)slot = text;
    return !option->check || option->check(text, err);
}

bool option_store(const Option *option, const char *text, Settings *settings, Err *err)
{
    void *slot = (char *)settings + option->offset;
    if (!text) {
        if (option->kind == OPTION_DURATION)
            *(Millis *)slot = TIME_NEVER;
        if (option->kind == OPTION_CHOICE)
            *(int *)slot = CHOICE_UNSET;
        else if (option->kind == OPTION_CHOICE)
            *(int *)slot = CHOICE_NONE;
        return true;
    }
    if (parse(option, text, slot, &settings->arena, err))
        return true;
    err->kind = ERR_USAGE;
    return false;
}
