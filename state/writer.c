/* The row of _sfmirror_writer, but for its claim, which sinks/migrate.c keeps. */
#include "state/writer.h"

#include "sinks/portable_sql.h"

bool writer_load(Sink *sink, Arena *arena, WriterRecord *out, Err *err)
{
    QueryResult rows = {0};

    *out = (WriterRecord){0};
    if (sink->has_mirror &&
        !sink_query(sink, PLAIN_QUERY("SELECT command, holder, deletes FROM _sfmirror_writer"), arena, &rows, err))
        return false;
    if (rows.row_count > 0)
        *out = (WriterRecord){rows.cells[0], rows.cells[1], rows.cells[2]};
    return true;
}

bool writer_save_deletes(Sink *sink, const char *deletes, Err *err)
{
    return sql_run(sink, QUERY("UPDATE _sfmirror_writer SET deletes = $1", deletes), err);
}

/* Sets NULL if none is stored. Format 1 had only the default. */
static bool load_stored_shape(Sink *sink, const Shape **shape, Err *err)
{
    Arena arena = {0};
    StrList names = {0};
    bool ok =
        sink->format < 2 || sql_column(sink, PLAIN_QUERY("SELECT shape FROM _sfmirror_writer WHERE shape IS NOT NULL"),
                                       &arena, &names, err);

    *shape = sink->format == 1 ? shape_default() : NULL;
    if (ok && names.count > 0) {
        *shape = shape_named(names.items[0]);
        ok = *shape || err_set(err, ERR_TARGET, "_sfmirror_writer names a shape that this release does not know");
    }
    arena_free(&arena);
    return ok;
}

bool writer_load_shape(Sink *sink, const Shape *wanted, const Shape **shape, Err *err)
{
    if (!load_stored_shape(sink, shape, err))
        return false;
    if (!*shape)
        *shape = wanted ? wanted : shape_default();
    if (!wanted || wanted == *shape)
        return true;
    err_record(err, ERR_USAGE, 0, "the mirror was made with shape = %s, and the setting is now %s",
               shape_traits(*shape)->name, shape_traits(wanted)->name);
    return err_hint(err, "a mirror keeps its shape: unset the setting, or mirror into another target or db_schema");
}

bool writer_save_shape(Sink *sink, const Shape *shape, Err *err)
{
    return sql_run(sink, QUERY("UPDATE _sfmirror_writer SET shape = $1", shape_traits(shape)->name), err);
}
