/* The fields of a read. */
#include "engine/reads/read_fields.h"

static bool is_refresh(ReadKind kind)
{
    return kind == READ_REFRESH || kind == READ_RECHECK;
}

bool read_is_of_whole_rows(const ObjectRecord *record, ReadKind kind)
{
    /* Any other stamp misses what the system changes, and only a refresh of everything finds that. */
    if (is_refresh(kind))
        return !text_equal(record->stamp_field, "SystemModstamp");
    return kind != READ_COLUMN_LOAD && kind != READ_SPOT_CHECK;
}

static bool is_asked_for(const ObjectRecord *record, ReadKind kind, const Column *column)
{
    if (!column_is_written(column))
        return false;
    if (read_is_of_whole_rows(record, kind))
        return true;
    if (kind == READ_SPOT_CHECK)
        return sample_covers(column);
    if (kind == READ_COLUMN_LOAD)
        return column->state == COLUMN_LOADING;
    /* A stored stamp says how new the whole row is, so it is never read without the rest. */
    return column->field.derived && !text_equal(column->field.name, record->stamp_field);
}

const char *read_fields_of_existence(const ObjectRecord *record)
{
    return record->has_is_deleted ? "Id:reference,IsDeleted:boolean" : "Id:reference";
}

const char *read_fields_choose(const ObjectRecord *record, ReadKind kind, Arena *arena)
{
    const Table *table = record->table;
    bool needs_stamp = (kind == READ_AUDIT || kind == READ_SPOT_CHECK) && record->stamp_field;
    size_t asked = 0;
    Buf list = {0};

    buf_add_text(&list, read_fields_of_existence(record));
    for (size_t i = FIRST_FIELD_COLUMN; i < table->column_count; i++) {
        const Field *field = &table->columns[i].field;

        if (is_asked_for(record, kind, &table->columns[i])) {
            buf_printf(&list, ",%s:%s", field->name, type_name(field_read_type(field)));
            needs_stamp &= !text_equal(field->name, record->stamp_field);
            asked++;
        }
    }
    if (needs_stamp)
        buf_printf(&list, ",%s:datetime", record->stamp_field);

    const char *fields = asked == 0 && kind == READ_COLUMN_LOAD ? NULL : arena_text(arena, buf_str(&list));
    buf_free(&list);
    return fields;
}

static size_t column_for(const Table *table, const ReadField *field)
{
    size_t index = table_find(table, field->name);

    if (index == NO_COLUMN || index < FIRST_FIELD_COLUMN)
        return NO_COLUMN;

    const Column *column = &table->columns[index];
    return column_is_written(column) && type_shares_storage(field_source_type(&column->field), field->type) ? index
                                                                                                            : NO_COLUMN;
}

ReadFields read_fields_parse(const ObjectRecord *record, const char *fields, Arena *arena)
{
    ReadFields asked = {.is_deleted = NO_COLUMN, .stamp = NO_COLUMN, .merged_into = NO_COLUMN};
    Str rest = str_of(fields);
    Str item;
    size_t most = 1;

    for (size_t i = 0; i < rest.len; i++)
        most += rest.data[i] == ',';
    asked.fields = arena_calloc(arena, most, sizeof *asked.fields);
    asked.columns = arena_calloc(arena, most, sizeof *asked.columns);
    while (str_split(&rest, ',', &item)) {
        size_t index = asked.field_count++;
        Str name = item;

        str_split(&item, ':', &name);
        asked.fields[index] = (ReadField){arena_text(arena, name), type_to_read(arena_text(arena, item))};
        asked.columns[index] = column_for(record->table, &asked.fields[index]);
        if (str_is(name, "IsDeleted"))
            asked.is_deleted = index;
        if (text_equal(asked.fields[index].name, record->stamp_field))
            asked.stamp = index;
        if (str_is(name, MERGED_INTO_FIELD) && asked.columns[index] != NO_COLUMN)
            asked.merged_into = index;
    }
    return asked;
}
