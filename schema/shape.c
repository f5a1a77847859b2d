/* The shapes, as data. This is the only source file that spells the name of a mirrored table's fixed column. */
#include "schema/shape.h"

#include <assert.h>

#include "base/text/codec.h"
#include "schema/name.h"

struct Shape {
    const char *(*spell)(const char *api_name, Arena *arena);
    const FixedColumn *fixed_columns; /* FIRST_FIELD_COLUMN of them */
    SqlType sql_types[TYPE_ANY + 1];
};

enum { HASH_DIGITS = 8 };

/* The name in lower case, and then the suffix. A name that leaves no room for that is cut, and ends in an underscore
 * and the start of its SHA-256, so that long names stay distinct. */
static const char *fit_sql_name(const char *name, const char *suffix, Arena *arena)
{
    const char *lower = name_folded(name, arena).data;
    size_t room = SQL_NAME_MAX - strlen(suffix);
    if (strlen(lower) <= room)
        return *suffix ? arena_printf(arena, "%s%s", lower, suffix) : lower;
    char hash[SHA256_HEX_SIZE];
    sha256_hex(str_of(lower), hash);
    return arena_printf(arena, "%.*s_%.*s%s", (int)room - HASH_DIGITS - 1, lower, HASH_DIGITS, hash, suffix);
}

static const char *lower_case(const char *api_name, Arena *arena)
{
    return fit_sql_name(api_name, "", arena);
}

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
    .spell = lower_case,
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

    return lower_case(numbered(stem, attempt, arena), arena);
}

const char *shape_old_column_name(const char *column_name, int copy, Arena *arena)
{
    assert(copy >= 1);
    return fit_sql_name(column_name, arena_printf(arena, OLD_COLUMN_MARK "%d", copy), arena);
}
