#include "cli/commands/check_text.h"

#include "base/map.h"
#include "base/text/count.h"
#include "base/text/name_list.h"

enum { LEVEL_WIDTH = 8, NAME_WIDTH = 13, TEXT_COLUMN = LEVEL_WIDTH + NAME_WIDTH };

static const struct {
    const char *shown;
    Style style;
} LEVELS[CHECK_LEVEL_COUNT] = {
    [CHECK_OK] = {"ok", STYLE_GOOD},
    [CHECK_WARNING] = {"warning", STYLE_WARNING},
    [CHECK_FAILED] = {"FAILED", STYLE_BAD},
    [CHECK_SKIPPED] = {"skipped", STYLE_DIM},
};

static void print_result(const Terminal *terminal, const CheckResult *result)
{
    Style style = LEVELS[result->level].style;

    terminal_print(terminal, style, "%-*s", LEVEL_WIDTH, LEVELS[result->level].shown);
    terminal_print(terminal, STYLE_BOLD, "%-*s", NAME_WIDTH, result->name);
    terminal_wrap(terminal, STYLE_PLAIN, TEXT_COLUMN, "%s", result->message);
    if (result->fix) {
        terminal_print(terminal, style, "%*s", TEXT_COLUMN, "fix: ");
        terminal_wrap(terminal, STYLE_PLAIN, TEXT_COLUMN, "%s", result->fix);
    }
}

/* Results that differ only in their object's name. */
typedef struct {
    size_t count, shown;
    NameList others; /* the objects of all but the first */
} Repeats;

static void add_without(Buf *out, const char *text, const char *name)
{
    for (const char *at; (at = strstr(text, name)); text = at + strlen(name))
        buf_add(out, text, (size_t)(at - text));
    buf_add_text(out, text);
}

static Repeats *repeats_of(const CheckResult *result, Map *by_wording, Arena *arena)
{
    Buf wording = {0};

    buf_printf(&wording, "%d %s ", (int)result->level, result->name);
    add_without(&wording, result->message, result->object);
    add_without(&wording, str_of(result->fix).data, result->object);

    Repeats *repeats = map_get(by_wording, buf_str(&wording));
    if (!repeats) {
        repeats = arena_calloc(arena, 1, sizeof *repeats);
        map_put(by_wording, str_of(arena_strdup(arena, buf_text(&wording))), repeats);
    }
    if (repeats->count++ > 0)
        name_list_add(&repeats->others, result->object);
    buf_free(&wording);
    return repeats;
}

static void print_unless_repeated(const Terminal *terminal, const CheckResult *result, Repeats *repeats)
{
    enum { FEW = 4 };

    if (!repeats || repeats->count <= FEW) {
        print_result(terminal, result);
    } else if (repeats->shown++ == 0) {
        print_result(terminal, result);
        terminal_print(terminal, LEVELS[result->level].style, "%*s", TEXT_COLUMN, "likewise: ");
        terminal_wrap(terminal, STYLE_PLAIN, TEXT_COLUMN, "%s%s", name_list_text(&repeats->others),
                      repeats->others.count > NAME_LIST_SHOWN ? "; --json has each" : "");
    }
    if (repeats)
        name_list_free(&repeats->others);
}

void check_print_results(const Terminal *terminal, const CheckResults *results)
{
    static const CheckLevel order[CHECK_LEVEL_COUNT] = {CHECK_FAILED, CHECK_WARNING, CHECK_OK, CHECK_SKIPPED};
    Arena arena = {0};
    Map by_wording = {0};
    Repeats **repeats = (Repeats **)arena_calloc(&arena, results->count, sizeof(Repeats *));

    for (size_t i = 0; i < results->count; i++)
        if (results->items[i].object && results->items[i].level != CHECK_OK)
            repeats[i] = repeats_of(&results->items[i], &by_wording, &arena);
    for (size_t place = 0; place < CHECK_LEVEL_COUNT; place++)
        for (size_t i = 0; i < results->count; i++)
            if (results->items[i].level == order[place] && !results->items[i].is_summed_up)
                print_unless_repeated(terminal, &results->items[i], repeats[i]);
    map_free(&by_wording);
    arena_free(&arena);
}

void check_print_summary(const Terminal *terminal, const CheckResults *results)
{
    size_t failed = check_results_count(results, CHECK_FAILED);
    size_t warnings = check_results_count(results, CHECK_WARNING);

    terminal_newline(terminal);
    if (failed > 0)
        terminal_print(terminal, STYLE_BAD, "%zu check%s failed", failed, plural((int64_t)failed));
    else
        terminal_print(terminal, STYLE_GOOD, "Ready for `sfmirror follow`");
    if (warnings > 0)
        terminal_print(terminal, STYLE_PLAIN, ", with %zu warning%s", warnings, plural((int64_t)warnings));
    terminal_print(terminal, STYLE_PLAIN, ".");
    terminal_newline(terminal);
}
