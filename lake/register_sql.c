/* Each engine's statements, and its ways of quoting. */
#include "lake/register_sql.h"

#include <assert.h>

/* In a pattern, %s is the schema and %t the table, as names; %S and %T are the same as strings; %P is the table's
 * place, and %R its place within the lake. */
typedef struct {
    const char *opening, *each_table;
    char name_quote;
    bool has_backslash_escapes, folds_to_upper_case;
    const char *path_scheme; /* put before a folder's path; NULL if the engine reads no folder */
} Dialect;

static const Dialect DIALECTS[] = {
    [READER_TRINO] = {"-- For a Delta Lake catalog named delta, with delta.register-table-procedure.enabled=true.\n"
                      "CREATE SCHEMA IF NOT EXISTS delta.%s;\n",
                      "CALL delta.system.register_table(schema_name => %S, table_name => %T, table_location => %P);\n",
                      '"', false, false, "file://"},
    [READER_DATABRICKS] = {"-- An external location must cover the lake. Grant only reading on it.\n"
                           "CREATE SCHEMA IF NOT EXISTS %s;\n",
                           "CREATE TABLE IF NOT EXISTS %s.%t USING DELTA LOCATION %P;\n", '`', true, false, ""},
    [READER_SNOWFLAKE] = {"-- Needs an external volume named sfmirror_lake, whose STORAGE_BASE_URL is the lake.\n"
                          "CREATE CATALOG INTEGRATION IF NOT EXISTS sfmirror_delta\n"
                          "    CATALOG_SOURCE = OBJECT_STORE TABLE_FORMAT = DELTA ENABLED = TRUE;\n"
                          "CREATE SCHEMA IF NOT EXISTS %s;\n",
                          "CREATE ICEBERG TABLE IF NOT EXISTS %s.%t CATALOG = 'sfmirror_delta'\n"
                          "    EXTERNAL_VOLUME = 'sfmirror_lake' BASE_LOCATION = %R AUTO_REFRESH = TRUE;\n",
                          '"', true, true, NULL},
    [READER_DUCKDB] = {"INSTALL delta;\nLOAD delta;\nCREATE SCHEMA IF NOT EXISTS %s;\n",
                       "CREATE OR REPLACE VIEW %s.%t AS SELECT * FROM delta_scan(%P);\n", '"', false, false, ""},
};

typedef struct {
    const Dialect *dialect;
    const char *lake, *schema;
    Arena arena;
    Buf *out;
} Script;

static void add_name(Script *script, const char *name)
{
    char quote = script->dialect->name_quote;

    buf_add_char(script->out, quote);
    for (; *name; name++) {
        if (*name == quote)
            buf_add_char(script->out, quote);
        bool folds = script->dialect->folds_to_upper_case && ascii_is_letter(*name);
        buf_add_char(script->out, (char)(folds ? *name & ~0x20 : *name));
    }
    buf_add_char(script->out, quote);
}

static void add_string(Script *script, const char *text)
{
    bool escapes = script->dialect->has_backslash_escapes;

    buf_add_char(script->out, '\'');
    for (; *text; text++) {
        if (*text == '\'' || (escapes && *text == '\\'))
            buf_add_char(script->out, escapes ? '\\' : '\'');
        buf_add_char(script->out, *text);
    }
    buf_add_char(script->out, '\'');
}

static void add_pattern(Script *script, const char *pattern, const char *table)
{
    for (; *pattern; pattern++) {
        if (*pattern != '%') {
            buf_add_char(script->out, *pattern);
            continue;
        }
        char mark = *++pattern;
        if (mark == 's' || mark == 't')
            add_name(script, mark == 's' ? script->schema : table);
        else if (mark == 'S' || mark == 'T')
            add_string(script, mark == 'S' ? script->schema : table);
        else if (mark == 'P')
            add_string(script, arena_printf(&script->arena, "%s/%s", script->lake, table));
        else
            add_string(script, arena_printf(&script->arena, "%s/", table));
    }
}

bool register_sql_write(LakeReader reader, const char *lake, const char *schema, const Source *source, Buf *out,
                        Err *err)
{
    assert((size_t)reader < COUNT_OF(DIALECTS));
    Script script = {.dialect = &DIALECTS[reader], .lake = lake, .schema = schema, .out = out};

    if (lake[0] == '/' && !script.dialect->path_scheme) {
        err_record(err, ERR_USAGE, 0, "that engine cannot read a folder on this machine");
        return err_hint(err, "set lake to s3://BUCKET/PREFIX");
    }
    if (lake[0] == '/')
        script.lake = arena_printf(&script.arena, "%s%s", script.dialect->path_scheme, lake);
    add_pattern(&script, script.dialect->opening, "");
    for (size_t i = 0; i < source->count; i++)
        add_pattern(&script, script.dialect->each_table, source->tables[i].name);
    arena_free(&script.arena);
    return true;
}
