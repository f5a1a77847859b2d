#include "monitor/status_digest.h"

#include <ctype.h>
#include <strings.h>

#include "base/map.h"
#include "base/text/count.h"

enum { SHOWN_OF_A_CODE = 3, NAMED_AT_MOST = 6 };

/* Findings that are counted and not shown. */
typedef struct {
    size_t count, named;
    Buf names;
} Tally;

typedef struct {
    const Diagnostic *first;
    const char *wording;
    Tally alike;
} Cause;

/* The message without its object's name and its numbers, which is the same for findings that have the same cause. */
static const char *wording_of(const Diagnostic *diagnostic, Arena *arena)
{
    Str name = str_of(diagnostic->object);
    char *wording = arena_strdup(arena, diagnostic->message), *to = wording;

    for (const char *from = diagnostic->message; *from;) {
        if (name.len > 0 && strncasecmp(from, name.data, name.len) == 0)
            from += name.len;
        else if (isdigit((unsigned char)*from) || *from == ',')
            from++;
        else
            *to++ = *from++;
    }
    *to = '\0';
    return wording;
}

static void tally_add(Tally *tally, const Diagnostic *diagnostic)
{
    tally->count++;
    if (diagnostic->object && tally->named < NAMED_AT_MOST)
        buf_printf(&tally->names, "%s%s", tally->named++ ? ", " : ": ", diagnostic->object);
}

/* Appends a sentence if the tally has any, and frees it. */
static void tally_finish(Tally *tally, const char *what, Buf *out)
{
    char count[COUNT_TEXT_SIZE];

    if (tally->count > 0) {
        buf_printf(out, "%s%s more %s%s", out->len ? " " : "", count_format((int64_t)tally->count, count), what,
                   buf_text(&tally->names));
        if (tally->named > 0 && tally->count > tally->named)
            buf_printf(out, " and %s more", count_format((int64_t)(tally->count - tally->named), count));
        buf_add_char(out, '.');
    }
    buf_free(&tally->names);
}

static size_t count_code(const Diagnostics *diagnostics, const char *code)
{
    size_t count = 0;

    for (size_t i = 0; i < diagnostics->count; i++)
        count += text_equal(diagnostics->items[i].code, code);
    return count;
}

static void group_code(const Diagnostics *diagnostics, const char *code, Arena *arena, DiagnosticGroups *groups)
{
    bool are_few = count_code(diagnostics, code) <= SHOWN_OF_A_CODE;
    Cause causes[SHOWN_OF_A_CODE];
    size_t cause_count = 0;
    Tally unlike = {0};

    for (const Diagnostic *each = diagnostics->items; each < diagnostics->items + diagnostics->count; each++) {
        if (!text_equal(each->code, code))
            continue;
        const char *wording = wording_of(each, arena);
        size_t at = 0;
        while (at < cause_count && (are_few || !text_equal(causes[at].wording, wording)))
            at++;
        if (at < cause_count)
            tally_add(&causes[at].alike, each);
        else if (cause_count < SHOWN_OF_A_CODE)
            causes[cause_count++] = (Cause){.first = each, .wording = wording};
        else
            tally_add(&unlike, each);
    }
    for (size_t i = 0; i < cause_count; i++) {
        Buf others = {0};

        tally_finish(&causes[i].alike, "like this", &others);
        if (i + 1 == cause_count)
            tally_finish(&unlike, "of this kind, with other details", &others);
        groups->items[groups->count++] =
            (DiagnosticGroup){causes[i].first, others.len ? arena_strdup(arena, buf_text(&others)) : NULL};
        buf_free(&others);
    }
}

DiagnosticGroups diagnostics_group(const Diagnostics *diagnostics, Arena *arena)
{
    DiagnosticGroups groups = {.items = arena_calloc(arena, diagnostics->count, sizeof *groups.items)};
    Map grouped = {0};

    for (size_t i = 0; i < diagnostics->count; i++) {
        const char *code = diagnostics->items[i].code;

        if (!map_get(&grouped, str_of(code)))
            group_code(diagnostics, code, arena, &groups);
        map_put(&grouped, str_of(code), &diagnostics->items[i]);
    }
    map_free(&grouped);
    return groups;
}

typedef enum { RANK_FAILED, RANK_PROBLEM, RANK_WARNING, RANK_READING, RANK_WAITING, RANK_QUIET, RANK_COUNT } Rank;

static Map objects_named_in(const Diagnostics *diagnostics)
{
    Map named = {0};

    for (size_t i = 0; i < diagnostics->count; i++)
        if (diagnostics->items[i].object)
            map_put(&named, str_of(diagnostics->items[i].object), &diagnostics->items[i]);
    return named;
}

static Rank rank_of(const ObjectRecord *object, const ObjectWork *work, const Map *problems, const Map *warnings)
{
    if (object->state == OBJECT_FAILED)
        return RANK_FAILED;
    if (map_get(problems, str_of(object->table->object)))
        return RANK_PROBLEM;
    if (map_get(warnings, str_of(object->table->object)))
        return RANK_WARNING;
    if (work->reading && work->rows_read > 0)
        return RANK_READING;
    bool is_settled = object->state == OBJECT_LIVE || object->state == OBJECT_RETIRED;
    return is_settled && work->repairs_queued == 0 ? RANK_QUIET : RANK_WAITING;
}

size_t *status_rank_objects(const Status *status, Arena *arena, size_t *notable)
{
    const MirrorReport *report = status->report;
    Map problems = objects_named_in(&status->problems), warnings = objects_named_in(&status->warnings);
    size_t *indexes = arena_calloc(arena, report->object_count, sizeof *indexes), count = 0;

    for (int rank = 0; rank < RANK_COUNT; rank++) {
        if (rank == RANK_QUIET)
            *notable = count;
        for (size_t i = 0; i < report->object_count; i++)
            if ((int)rank_of(&report->objects[i], &report->work[i], &problems, &warnings) == rank)
                indexes[count++] = i;
    }
    map_free(&problems);
    map_free(&warnings);
    return indexes;
}

const char *status_count_states(const Status *status, const size_t *indexes, size_t count, Arena *arena)
{
    int64_t counts[OBJECT_STATE_COUNT] = {0};
    char number[COUNT_TEXT_SIZE];
    const char *text = "";

    for (size_t i = 0; i < count; i++)
        counts[status->report->objects[indexes[i]].state]++;
    for (int state = 0; state < OBJECT_STATE_COUNT; state++)
        if (counts[state] > 0)
            text = arena_printf(arena, "%s%s%s %s", text, *text ? ", " : "", count_format(counts[state], number),
                                object_state_name((ObjectState)state));
    return text;
}

void status_add_work(Buf *out, const ObjectWork *work)
{
    char count[COUNT_TEXT_SIZE];
    size_t start = out->len;

    if (work->reading && work->rows_total > 0)
        buf_printf(out, "%s %d%%", work->reading,
                   work->rows_read < work->rows_total ? (int)(work->rows_read * 100 / work->rows_total) : 100);
    else if (work->reading && work->rows_read > 0)
        buf_printf(out, "%s at %s", work->reading, count_format(work->rows_read, count));
    else if (work->reads_queued > 0)
        buf_printf(out, "%s due", work->reading ? work->reading : "read");
    if (work->repairs_queued > 0)
        buf_printf(out, "%s%s repair%s", out->len > start ? ", " : "", count_format(work->repairs_queued, count),
                   plural(work->repairs_queued));
    if (work->versions_table)
        buf_printf(out, "%shistory", out->len > start ? ", " : "");
    if (work->rows_in_doubt > 0)
        buf_printf(out, " (%s in doubt)", count_format(work->rows_in_doubt, count));
}

const char *status_span(Millis span, char out[TIME_TEXT_SIZE])
{
    return span < SECONDS(1) ? "<1s" : duration_format(span - span % SECONDS(1), out);
}
