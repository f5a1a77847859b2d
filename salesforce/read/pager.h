/* Gathers a read's rows into pages of bounded size, and hands those over. Each row has a valid id, and a cursor is
 * never handed over before the rows that it has passed. */
#pragma once

#include "base/map.h"
#include "salesforce/read/cursor.h"
#include "salesforce/read/page.h"

enum { PAGER_PAGE_BYTES = 1024 * 1024 };

#define NO_FIELD SIZE_MAX

typedef struct {
    const ReadSpec *spec;
    ReadHandler handler;
    void *context;
    int64_t total;   /* for the pages to come */
    bool may_repeat; /* likewise */
    bool has_handed_over_rows;
    int64_t rows_since_cursor, rows_withdrawn;

    Map fields_by_name;
    Arena arena;   /* of the page being filled */
    Value *values; /* its rows, which move into the arena once their number is known */
    size_t row_count, value_capacity;
    Arena scratch;
} Pager;

Pager pager_new(const ReadSpec *spec, ReadHandler handler, void *context);
void pager_free(Pager *pager);

/* The index of a field, ignoring case; or NO_FIELD. */
size_t pager_find_field(const Pager *pager, Str name);

/* Room for a row, in which the caller sets every value. A full page is handed over only here, so a row that turns out
 * to be the end of a broken reply never is. NULL if the handler has ended the read. */
Value *pager_begin_row(Pager *pager, Err *err);

/* A field's value, with a copy of the text. */
static inline Value pager_convert(Pager *pager, size_t field, Raw raw)
{
    if (raw.kind == RAW_NULL || raw.text.len == 0)
        return value_null();
    raw.text.data = memcpy(arena_alloc(&pager->arena, raw.text.len), raw.text.data, raw.text.len);
    return value_convert(pager->spec->fields[field].type, raw, &pager->arena);
}

/* Keeps the row. Fails as record_id_read does. */
bool pager_end_row(Pager *pager, Err *err);

/* Copies a JSON record's Id, and its fields from `first` up to `end`, to their places in `cells`. If one is missing, it
 * fails with ORG_BAD_FIELD. */
bool pager_collect(const Pager *pager, const Json *record, size_t first, size_t end, Raw *cells, Arena *arena,
                   Err *err);

/* Add a row: from a cell for each field, and from a JSON record that has them all. */
bool pager_add_cells(Pager *pager, const Raw *cells, Err *err);
bool pager_add_record(Pager *pager, const Json *record, Err *err);

/* Hands over the rows so far, even if there are none, with a cursor (or NULL) that comes after them. */
bool pager_flush(Pager *pager, const ReadCursor *cursor, Err *err);

/* Forgets the rows that have not been handed over. */
void pager_discard(Pager *pager);

/* The same, before asking again for rows of which some may have been handed over. */
void pager_rewind(Pager *pager);
