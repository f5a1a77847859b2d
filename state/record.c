/* Structs as rows. */
#include "state/record.h"

#include <assert.h>

static void add_columns(Buf *sql, const RecordMapping *mapping, size_t from, bool as_assignments)
{
    for (size_t i = from; i < mapping->key_count + mapping->member_count; i++) {
        const char *column =
            i < mapping->key_count ? mapping->keys[i] : mapping->members[i - mapping->key_count].column;

        buf_add_text(sql, i > from ? ", " : "");
        buf_add_text(sql, column);
        if (as_assignments) {
            buf_add_text(sql, " = excluded.");
            buf_add_text(sql, column);
        }
    }
}

bool records_select(Sink *sink, const RecordMapping *mapping, Arena *arena, QueryResult *rows, Err *err)
{
    Buf sql = {0};

    *rows = (QueryResult){0};
    if (!sink->has_mirror)
        return true;
    for (size_t i = 0; i < mapping->key_count; i++)
        buf_printf(&sql, "%s%s", i == 0 ? "SELECT " : ", ", mapping->keys[i]);
    for (size_t i = 0; i < mapping->member_count; i++)
        buf_printf(&sql, ", %s", mapping->members[i].since <= sink->format ? mapping->members[i].column : "NULL");
    buf_printf(&sql, " FROM %s ORDER BY 1", mapping->table);

    bool ok = sink_query(sink, PLAIN_QUERY(buf_text(&sql)), arena, rows, err);
    buf_free(&sql);
    return ok;
}

static void member_fill(const Member *member, const char *cell, void *record)
{
    void *slot = (char *)record + member->offset;

    switch (member->kind) {
    case MEMBER_TEXT:
        xreplace(slot, cell);
        break;
    case MEMBER_TIME:
        *(Millis *)slot = cell_time(cell);
        break;
    case MEMBER_NUMBER:
        *(int64_t *)slot = cell_number(cell);
        break;
    case MEMBER_BOOL:
        *(bool *)slot = cell_bool(cell);
        break;
    case MEMBER_FLAG:
        *(bool *)slot = cell_choice(cell, member->names, member->name_count, 0) != 0;
        break;
    case MEMBER_CHOICE:
        *(unsigned *)slot = (unsigned)cell_choice(cell, member->names, member->name_count, 0);
        break;
    }
}

static const char *member_param(const Member *member, const void *record, Arena *arena)
{
    const void *slot = (const char *)record + member->offset;

    switch (member->kind) {
    case MEMBER_TEXT:
        return *(char *const *)slot;
    case MEMBER_TIME:
        return param_time(arena, *(const Millis *)slot);
    case MEMBER_NUMBER:
        return param_number(arena, *(const int64_t *)slot);
    case MEMBER_BOOL:
        return param_bool(*(const bool *)slot);
    case MEMBER_FLAG:
        return member->names[*(const bool *)slot];
    case MEMBER_CHOICE:
        assert(*(const unsigned *)slot < member->name_count);
        return member->names[*(const unsigned *)slot];
    }
    return NULL;
}

void record_fill(const RecordMapping *mapping, const char *const *cells, void *record)
{
    for (size_t i = 0; i < mapping->member_count; i++)
        member_fill(&mapping->members[i], cells[mapping->key_count + i], record);
}

void record_clear(const RecordMapping *mapping, void *record)
{
    for (size_t i = 0; i < mapping->member_count; i++)
        member_fill(&mapping->members[i], NULL, record);
}

/* What the member takes up, unless it is a text. */
static size_t member_size(const Member *member)
{
    if (member->kind == MEMBER_BOOL || member->kind == MEMBER_FLAG)
        return sizeof(bool);
    return member->kind == MEMBER_CHOICE ? sizeof(unsigned) : sizeof(int64_t);
}

bool record_equal(const RecordMapping *mapping, const void *a, const void *b)
{
    for (const Member *member = mapping->members; member < mapping->members + mapping->member_count; member++) {
        const void *one = (const char *)a + member->offset, *other = (const char *)b + member->offset;

        if (member->kind == MEMBER_TEXT ? !text_equal(*(char *const *)one, *(char *const *)other)
                                        : memcmp(one, other, member_size(member)) != 0)
            return false;
    }
    return true;
}

void record_copy(const RecordMapping *mapping, void *to, const void *from)
{
    for (const Member *member = mapping->members; member < mapping->members + mapping->member_count; member++) {
        void *slot = (char *)to + member->offset;
        const void *source = (const char *)from + member->offset;

        if (member->kind == MEMBER_TEXT)
            xreplace(slot, *(char *const *)source);
        else
            memcpy(slot, source, member_size(member));
    }
}

bool record_save(Sink *sink, const RecordMapping *mapping, const char *const *keys, const void *record, Err *err)
{
    Arena arena = {0};
    Buf sql = {0};
    size_t count = mapping->key_count + mapping->member_count;
    const char **params = arena_calloc(&arena, count, sizeof *params);

    buf_printf(&sql, "INSERT INTO %s (", mapping->table);
    add_columns(&sql, mapping, 0, false);
    buf_add_text(&sql, ") VALUES (");
    for (size_t i = 0; i < count; i++) {
        params[i] =
            i < mapping->key_count ? keys[i] : member_param(&mapping->members[i - mapping->key_count], record, &arena);
        buf_printf(&sql, "%s$%zu", i > 0 ? ", " : "", i + 1);
    }
    buf_printf(&sql, ") ON CONFLICT (%s) DO UPDATE SET ", mapping->keys[0]);
    add_columns(&sql, mapping, 1, true);

    bool ok = sql_run(sink, &(Query){buf_text(&sql), params, count, 1}, err);
    buf_free(&sql);
    arena_free(&arena);
    return ok;
}
