/* The shapes, as data. This is the only source file that spells the name of a mirrored table's fixed column. */
#include "schema/shape.h"

#include <assert.h>

#include "schema/name.h"

struct Shape {
    const char *(*spell)(const char *api_name, Arena *arena);
    const FixedColumn *fixed_columns; /* FIRST_FIELD_COLUMN of them */
    SqlType sql_types[TYPE_ANY + 1];
};

/* No API name starts with an underscore, so no field can take the name of one of sfmirror's own. */
#define OWN(name) name, name

static const FixedColumn FIXED_COLUMNS[] = {
    [COLUMN_ID] = {"Id", "id", "id", SQL_ID},
    [COLUMN_IS_DELETED] = {"IsDeleted", "isdeleted", "boolean", SQL_FLAG},
    [COLUMN_SYNCED_AT] = {OWN("_synced_at"), "datetime", SQL_TIMESTAMPTZ},
    [COLUMN_TRANSACTION_KEY] = {OWN("_transaction_key"), "string", SQL_TEXT},
    [COLUMN_COMMIT_AT] = {OWN("_commit_at"), "datetime", SQL_TIMESTAMPTZ},
    [COLUMN_COMMIT_USER] = {OWN("_commit_user"), "reference", SQL_ID},
    [COLUMN_COMMIT_NUMBER] = {OWN("_commit_number"), "double", SQL_BIGINT},
    [COLUMN_SEQUENCE_NUMBER] = {OWN("_sequence_number"), "double", SQL_BIGINT},
};
static_assert(COUNT_OF(FIXED_COLUMNS) == FIRST_FIELD_COLUMN, "each fixed column needs its line in FIXED_COLUMNS");

static const Shape DEFAULT_SHAPE = {
    .spell = name_to_sql,
    .fixed_columns = FIXED_COLUMNS,
    .sql_types =
        {
            [TYPE_UNKNOWN] = SQL_TEXT,
            [TYPE_TEXT] = SQL_TEXT,
            [TYPE_ID] = SQL_ID,
            [TYPE_BOOL] = SQL_BOOLEAN,
            [TYPE_NUMBER] = SQL_NUMERIC,
            [TYPE_DATE] = SQL_DATE,
            [TYPE_TIME] = SQL_TIME,
            [TYPE_DATETIME] = SQL_TIMESTAMPTZ,
            [TYPE_ANY] = SQL_TEXT,
        },
};

const Shape *shape_default(void)
{
    return &DEFAULT_SHAPE;
}

const FixedColumn *shape_fixed_column(const Shape *shape, size_t column)
{
    assert(column < FIRST_FIELD_COLUMN && shape->fixed_columns[column].name);
    return &shape->fixed_columns[column];
}

SqlType shape_sql_type(const Shape *shape, FieldType type)
{
    assert(type < COUNT_OF(shape->sql_types));
    return shape->sql_types[type];
}

const char *shape_table_name(const Shape *shape, const char *object, Arena *arena)
{
    return shape->spell(object, arena);
}

static const char *numbered(const char *stem, int attempt, Arena *arena)
{
    assert(attempt >= 1);
    return attempt == 1 ? stem : arena_printf(arena, "%s_%d", stem, attempt);
}

const char *shape_column_name(const Shape *shape, const char *field, int attempt, Arena *arena)
{
    return shape->spell(numbered(field, attempt, arena), arena);
}

const char *shape_index_name(const char *table_name, const char *column_name, size_t column, int attempt, Arena *arena)
{
    const char *stem =
        arena_printf(arena, OWN_PREFIX "%s_%s_%s", column == COLUMN_ID ? "key" : "index", table_name, column_name);

    return name_to_sql(numbered(stem, attempt, arena), arena);
}
