/* Builds ReadPages. */
#include "salesforce/read/pager.h"

#include <assert.h>
#include <stdlib.h>

#include "salesforce/fault.h"
#include "salesforce/read/record_id.h"
#include "schema/name.h"

Pager pager_new(const ReadSpec *spec, ReadHandler handler, void *context)
{
    Pager pager = {.spec = spec, .handler = handler, .context = context, .total = -1};
    for (size_t i = 0; i < spec->field_count; i++)
        map_put(&pager.fields_by_name, str_of(spec->fields[i].name), (void *)&spec->fields[i]);
    return pager;
}

void pager_free(Pager *pager)
{
    map_free(&pager->fields_by_name);
    arena_free(&pager->arena);
    arena_free(&pager->scratch);
    free(pager->values);
}

size_t pager_find_field(const Pager *pager, Str name)
{
    const ReadSpec *spec = pager->spec;
    const ReadField *exact = map_get(&pager->fields_by_name, name);
    if (exact)
        return (size_t)(exact - spec->fields);
    for (size_t i = 0; i < spec->field_count; i++) {
        if (str_is_any_case(name, spec->fields[i].name))
            return i;
    }
    return NO_FIELD;
}

static size_t value_bytes(const Pager *pager)
{
    return pager->row_count * pager->spec->field_count * sizeof(Value);
}

static Value *open_row(const Pager *pager)
{
    return pager->values + pager->row_count * pager->spec->field_count;
}

Value *pager_begin_row(Pager *pager, Err *err)
{
    if (pager->arena.used + value_bytes(pager) >= PAGER_PAGE_BYTES && !pager_flush(pager, NULL, err))
        return NULL;
    size_t needed = (pager->row_count + 1) * pager->spec->field_count;
    pager->values = xgrow(pager->values, &pager->value_capacity, needed, sizeof(Value));
    return open_row(pager);
}

bool pager_end_row(Pager *pager, Err *err)
{
    assert((pager->row_count + 1) * pager->spec->field_count <= pager->value_capacity);
    Value *id = open_row(pager);
    char full[ID_SIZE];
    if (!record_id_read(id->kind == VALUE_SET ? value_str(*id) : str_of(""), full, err))
        return false;
    if (id->len != ID_LENGTH)
        *id = value_of(str_of(arena_strdup(&pager->arena, full)));
    pager->row_count++;
    return true;
}

bool pager_collect(const Pager *pager, const Json *record, size_t first, size_t end, Raw *cells, Arena *arena, Err *err)
{
    assert(first >= 1 && first <= end && end <= pager->spec->field_count);
    if (!json_is_object(record))
        return org_fail(err, ORG_PASSING, "Salesforce sent something else in place of a record");
    json_each (member, record) {
        Str name = str_of(member->string);
        size_t field = json_is_object(member) && str_is(name, "attributes") ? NO_FIELD : pager_find_field(pager, name);
        if (field == 0 || (field >= first && field < end)) {
            cells[field] = raw_from_json(member, arena);
            cells[field].text.data = cells[field].text.len ? arena_text(arena, cells[field].text) : "";
        }
    }
    for (size_t field = first; field < end; field++) {
        if (!cells[field].text.data)
            return org_fail(err, ORG_BAD_FIELD, "Salesforce sent a record without the field %s",
                            pager->spec->fields[field].name);
    }
    return true;
}

bool pager_add_cells(Pager *pager, const Raw *cells, Err *err)
{
    Value *row = pager_begin_row(pager, err);
    if (!row)
        return false;
    for (size_t field = 0; field < pager->spec->field_count; field++)
        row[field] = pager_convert(pager, field, cells[field]);
    return pager_end_row(pager, err);
}

bool pager_add_record(Pager *pager, const Json *record, Err *err)
{
    size_t count = pager->spec->field_count;
    char id[ID_SIZE];
    if (json_is_object(record) && !record_id_of(record, id, err))
        return false;
    arena_reset(&pager->scratch);
    Raw *cells = arena_calloc(&pager->scratch, count, sizeof *cells);
    return pager_collect(pager, record, 1, count, cells, &pager->scratch, err) && pager_add_cells(pager, cells, err);
}

bool pager_flush(Pager *pager, const ReadCursor *cursor, Err *err)
{
    if (!record_ids_check_distinct(pager->values, pager->row_count, pager->spec->field_count, err))
        return false;

    ReadPage *page = xmalloc(sizeof *page);
    *page = (ReadPage){.arena = pager->arena, .row_count = pager->row_count, .total = pager->total};
    page->may_repeat = pager->may_repeat;
    page->rows_withdrawn = pager->rows_withdrawn;
    pager->rows_withdrawn = 0;
    pager->rows_since_cursor = cursor ? 0 : pager->rows_since_cursor + (int64_t)pager->row_count;
    pager->has_handed_over_rows |= pager->row_count > 0;
    page->values = arena_alloc(&page->arena, value_bytes(pager));
    if (pager->row_count > 0)
        memcpy(page->values, pager->values, value_bytes(pager));
    if (cursor)
        page->cursor = read_cursor_format(cursor, pager->spec, &page->arena);
    pager->arena = (Arena){0};
    pager->row_count = 0;
    return pager->handler(pager->context, page) || org_fail(err, ORG_CANCELLED, "cancelled");
}

void pager_discard(Pager *pager)
{
    arena_reset(&pager->arena);
    pager->row_count = 0;
}

void pager_rewind(Pager *pager)
{
    pager_discard(pager);
    pager->may_repeat |= pager->has_handed_over_rows;
    pager->rows_withdrawn += pager->rows_since_cursor;
    pager->rows_since_cursor = 0;
}
