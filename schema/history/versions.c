#include "schema/history/versions.h"

#include <stdlib.h>

static const char *const CAUSES[] = {
    [CAUSE_CREATE] = "create", [CAUSE_UPDATE] = "update", [CAUSE_DELETE] = "delete", [CAUSE_UNDELETE] = "undelete",
    [CAUSE_LOAD] = "load",     [CAUSE_READ] = "read",     [CAUSE_LEAVE] = "leave",
};

static const struct {
    const char *name;
    FieldType type;
    SqlType sql_type;
} OWN_COLUMNS[VERSION_COLUMN_COUNT] = {
    [VERSION_NUMBER] = {"_version", TYPE_NUMBER, SQL_BIGINT},
    [VERSION_VALID_FROM] = {"_valid_from", TYPE_DATETIME, SQL_TIMESTAMPTZ},
    [VERSION_VALID_TO] = {"_valid_to", TYPE_DATETIME, SQL_TIMESTAMPTZ},
    [VERSION_CHANGE] = {"_change", TYPE_TEXT, SQL_TEXT},
    [VERSION_CHANGED] = {"_changed", TYPE_TEXT, SQL_TEXT},
};

Value version_cause_value(VersionCause cause)
{
    return value_of(str_of(CAUSES[cause]));
}

VersionCause version_cause_of(Value change)
{
    for (size_t i = 0; i < COUNT_OF(CAUSES); i++)
        if (str_is(value_str(change), CAUSES[i]))
            return (VersionCause)i;
    return CAUSE_READ;
}

static int compare_field_names(const void *left, const void *right, void *table)
{
    const Column *columns = ((const Table *)table)->columns;

    return strcmp(columns[*(const size_t *)left].field.name, columns[*(const size_t *)right].field.name);
}

void versions_sort_fields(const Table *table, size_t *columns, size_t count)
{
    qsort_r(columns, count, sizeof *columns, compare_field_names, (void *)table);
}

static bool is_kept_in_versions(size_t fixed_column)
{
    return fixed_column == COLUMN_ID || fixed_column == COLUMN_IS_DELETED || fixed_column == COLUMN_SYNCED_AT ||
           fixed_column == COLUMN_TRANSACTION_KEY || fixed_column == COLUMN_COMMIT_USER;
}

/* A version cannot be refused and tried again later, so its columns never need widening. */
static SqlType widest(SqlType type)
{
    if (type == SQL_VARCHAR)
        return SQL_TEXT;
    return type == SQL_INTEGER ? SQL_DOUBLE : type;
}

Table *versions_layout(const Table *table, const char *name, StrList present)
{
    Table *layout = table_clone(table);

    layout->name = arena_strdup(&layout->arena, name);
    layout->companions = (Companions){0};
    for (size_t i = 0; i < table->column_count; i++) {
        Column *column = &layout->columns[i];
        bool is_kept = i < FIRST_FIELD_COLUMN ? is_kept_in_versions(i)
                                              : !column_is_retired(column) || strlist_has(present, column->name);

        column->state = is_kept ? COLUMN_LIVE : COLUMN_STALE;
        column->suspended = false;
        column->sql_type = widest(column->sql_type);
    }
    for (size_t i = 0; i < VERSION_COLUMN_COUNT; i++) {
        Field field = {
            .name = OWN_COLUMNS[i].name, .type = OWN_COLUMNS[i].type, .type_name = type_name(OWN_COLUMNS[i].type)};
        size_t index = table_restore_column(layout, &field, field.name);

        layout->columns[index].sql_type = OWN_COLUMNS[i].sql_type;
    }
    layout->version_column = versions_column(layout, VERSION_NUMBER);
    return layout;
}
