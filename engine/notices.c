/* The notices in memory, each beside what the target holds of it. */
#include "engine/notices.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/text/name_list.h"

typedef struct {
    Arena texts;
    Notice notice;
    bool is_raised, is_stored;
    bool is_reworded; /* since it was stored */
    bool is_logged;
} Held;

/* The notices of one code that were to be logged. */
typedef struct {
    char *code;
    size_t count;
    Severity severity;
    NameList unlogged;
} LogGroup;

struct Notices {
    LogGroup *groups;
    size_t group_count, group_capacity;
    bool is_grouping;
    Held *items;
    size_t count, capacity;
};

static const char *copy_text(Arena *arena, const char *text)
{
    return text ? arena_strdup(arena, text) : NULL;
}

static void hold(Held *held, Notice notice)
{
    Arena texts = {0};

    notice.code = copy_text(&texts, notice.code);
    notice.object = copy_text(&texts, notice.object);
    notice.subject = copy_text(&texts, notice.subject);
    notice.message = copy_text(&texts, notice.message);
    notice.hint = copy_text(&texts, notice.hint);
    arena_free(&held->texts);
    held->texts = texts;
    held->notice = notice;
}

static Held *find_or_add(Notices *notices, const Notice *wanted)
{
    for (size_t i = 0; i < notices->count; i++) {
        const Notice *notice = &notices->items[i].notice;

        if (text_equal(notice->code, wanted->code) && text_equal(notice->object, wanted->object) &&
            text_equal(notice->subject, wanted->subject))
            return &notices->items[i];
    }
    notices->items = xgrow(notices->items, &notices->capacity, notices->count + 1, sizeof(Held));
    notices->items[notices->count] = (Held){0};
    return &notices->items[notices->count++];
}

Notices *notices_load(Sink *sink, Err *err)
{
    Arena arena = {0};
    Notice *stored = NULL;
    size_t count = 0;
    Notices *notices = notice_rows_load(sink, &arena, &stored, &count, err) ? xcalloc(1, sizeof *notices) : NULL;

    for (size_t i = 0; notices && i < count; i++) {
        Held *held = find_or_add(notices, &stored[i]);

        hold(held, stored[i]);
        held->is_raised = held->is_stored = true;
    }
    arena_free(&arena);
    return notices;
}

void notices_free(Notices *notices)
{
    if (!notices)
        return;
    for (size_t i = 0; i < notices->count; i++)
        arena_free(&notices->items[i].texts);
    free(notices->items);
    free(notices->groups);
    free(notices);
}

static void log_notice(const Notice *notice)
{
    Err told;

    err_record(&told, ERR_NONE, 0, "%s", notice->message);
    err_record_hint(&told, "%s", notice->hint ? notice->hint : "");
    log_err(notice->severity == SEVERITY_PROBLEM ? LOG_ERROR : LOG_WARN, &told);
}

void notices_group_log(Notices *notices)
{
    notices->is_grouping = true;
}

/* Whether the notice is left to its group's line. */
static bool join_group(Notices *notices, const Notice *notice)
{
    enum { LOGGED_IN_FULL = 4 };
    const char *name = notice->object ? notice->object : notice->subject;
    size_t at = 0;

    if (!notices->is_grouping || !name)
        return false;
    while (at < notices->group_count && !text_equal(notices->groups[at].code, notice->code))
        at++;
    if (at == notices->group_count) {
        notices->groups = xgrow(notices->groups, &notices->group_capacity, at + 1, sizeof(LogGroup));
        notices->groups[notices->group_count++] =
            (LogGroup){.code = xstrdup(notice->code), .severity = notice->severity};
    }
    if (notices->groups[at].count++ < LOGGED_IN_FULL)
        return false;
    name_list_add(&notices->groups[at].unlogged, name);
    return true;
}

void notices_log_groups(Notices *notices)
{
    for (size_t i = 0; i < notices->group_count; i++) {
        LogGroup *group = &notices->groups[i];

        if (group->unlogged.count > 0)
            log_at(group->severity == SEVERITY_PROBLEM ? LOG_ERROR : LOG_WARN,
                   "%s likewise: %s; `sfmirror status --json` has each", group->code, name_list_text(&group->unlogged));
        name_list_free(&group->unlogged);
        free(group->code);
    }
    notices->group_count = 0;
    notices->is_grouping = false;
}

void notices_raise(Notices *notices, Notice notice)
{
    Held *held = find_or_add(notices, &notice);
    bool is_reworded = !text_equal(held->notice.message, notice.message) || held->notice.severity != notice.severity;

    if (is_reworded) {
        hold(held, notice);
        held->is_reworded = true;
    }
    if ((is_reworded || !held->is_logged) && !join_group(notices, &held->notice))
        log_notice(&held->notice);
    held->is_raised = held->is_logged = true;
}

void notices_clear(Notices *notices, const char *code, const char *object)
{
    for (size_t i = 0; i < notices->count; i++) {
        Held *held = &notices->items[i];

        if ((!code || text_equal(held->notice.code, code)) && text_equal(held->notice.object, object))
            held->is_raised = false;
    }
}

void notices_keep_only(Notices *notices, const char *code, StrList subjects)
{
    for (size_t i = 0; i < notices->count; i++) {
        const Notice *notice = &notices->items[i].notice;

        if (text_equal(notice->code, code) && !notice->object &&
            !(notice->subject && strlist_has(subjects, notice->subject)))
            notices->items[i].is_raised = false;
    }
}

bool notices_has(const Notices *notices, const char *code, const char *object)
{
    for (size_t i = 0; i < notices->count; i++) {
        const Held *held = &notices->items[i];

        if (held->is_raised && text_equal(held->notice.code, code) && text_equal(held->notice.object, object))
            return true;
    }
    return false;
}

static bool has_changed(const Held *held)
{
    return held->is_raised != held->is_stored || (held->is_raised && held->is_reworded);
}

bool notices_have_changed(const Notices *notices)
{
    for (size_t i = 0; i < notices->count; i++)
        if (has_changed(&notices->items[i]))
            return true;
    return false;
}

bool notices_save(Notices *notices, Sink *sink, Err *err)
{
    for (size_t i = 0; i < notices->count; i++) {
        Held *held = &notices->items[i];

        if (has_changed(held) && !(held->is_raised ? notice_row_save : notice_row_remove)(sink, &held->notice, err))
            return false;
        held->is_stored = held->is_raised;
        held->is_reworded = false;
        /* A condition that returns after it was seen to end is news again. */
        held->is_logged &= held->is_raised;
    }
    return true;
}
