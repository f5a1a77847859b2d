#include "sinks/sqlite/survey.h"

#include "sinks/portable_sql.h"
#include "sinks/sql.h"

/* Only a column's affinity matters. One of text would spell numbers its own way, and any other turns 007 into 7. */
static unsigned field_types_of(bool has_text_affinity)
{
    unsigned times = field_type_bit(TYPE_DATE) | field_type_bit(TYPE_TIME) | field_type_bit(TYPE_DATETIME);

    return times | (has_text_affinity ? field_type_bit(TYPE_TEXT) | field_type_bit(TYPE_ID)
                                      : field_type_bit(TYPE_NUMBER) | field_type_bit(TYPE_BOOL));
}

bool sqlite_survey(Sink *sink, const char *table, Arena *arena, TableSurvey *out, Err *err)
{
    enum { NAME, TYPE, IS_TEXT, HAS_DEFAULT, REQUIRED, GENERATED };
    static const char columns_sql[] =
        "SELECT name, type, type NOT LIKE '%INT%' AND (type LIKE '%CHAR%' OR type LIKE '%CLOB%' OR type LIKE "
        "'%TEXT%'), "
        "dflt_value IS NOT NULL, \"notnull\", hidden > 0 FROM pragma_table_xinfo($1) "
        "WHERE EXISTS (SELECT 1 FROM sqlite_master AS m WHERE m.name = $1 COLLATE NOCASE AND m.type = 'table')";
    static const char triggers_sql[] =
        "SELECT name FROM sqlite_master WHERE type = 'trigger' AND tbl_name = $1 COLLATE NOCASE ORDER BY 1";
    QueryResult columns;

    *out = (TableSurvey){.qualified_name = sql_quoted(arena, table), .is_alterable = true};
    if (!sink_query(sink, QUERY(columns_sql, table), arena, &columns, err))
        return false;
    out->columns = arena_calloc(arena, columns.row_count, sizeof *out->columns);
    for (; out->column_count < columns.row_count; out->column_count++) {
        const char **cell = columns.cells + out->column_count * columns.column_count;

        out->columns[out->column_count] = (SurveyedColumn){.name = cell[NAME],
                                                           .type = cell[TYPE],
                                                           .field_types = field_types_of(cell_bool(cell[IS_TEXT])),
                                                           .has_default = cell_bool(cell[HAS_DEFAULT]),
                                                           .is_required = cell_bool(cell[REQUIRED]),
                                                           .is_generated = cell_bool(cell[GENERATED])};
    }
    return sql_column(sink, QUERY(triggers_sql, table), arena, &out->triggers, err);
}
