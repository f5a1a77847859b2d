/* Joins a person's name. */
#include "schema/person.h"

#include "schema/name.h"

static const char *const JOINED_PARTS[PERSON_JOINED_PARTS] = {"FirstName", "MiddleName", "LastName", "Suffix"};

bool person_is_name_part(const char *field)
{
    return strlist_has(NAME_PARTS, field);
}

static size_t written_column(const Table *table, const char *field)
{
    size_t column = table_find(table, field);

    return column != NO_COLUMN && column_is_written(&table->columns[column]) ? column : NO_COLUMN;
}

PersonColumns person_columns(const Table *table)
{
    PersonColumns columns = {.name = written_column(table, PERSON_NAME)};

    for (size_t i = 0; i < PERSON_JOINED_PARTS; i++)
        columns.parts[i] = written_column(table, JOINED_PARTS[i]);
    return columns;
}

Value person_join(const Value parts[PERSON_JOINED_PARTS], Arena *arena)
{
    size_t room = 0;
    size_t len = 0;

    for (size_t i = 0; i < PERSON_JOINED_PARTS; i++)
        room += parts[i].len + 1;

    char *text = arena_alloc(arena, room);
    for (size_t i = 0; i < PERSON_JOINED_PARTS; i++) {
        if (parts[i].kind != VALUE_SET)
            continue;
        if (len > 0)
            text[len++] = ' ';
        memcpy(text + len, parts[i].data, parts[i].len);
        len += parts[i].len;
    }
    return len > 0 ? value_of((Str){text, len}) : value_null();
}

bool person_name_is_joined(const PersonColumns *columns, const Value *row, Arena *arena)
{
    Value parts[PERSON_JOINED_PARTS] = {{0}};

    if (columns->name == NO_COLUMN)
        return false;
    for (size_t i = 0; i < PERSON_JOINED_PARTS; i++)
        if (columns->parts[i] != NO_COLUMN)
            parts[i] = row[columns->parts[i]];

    Value joined = person_join(parts, arena);
    return joined.kind == VALUE_SET && value_equal(TYPE_TEXT, joined, row[columns->name], false);
}
