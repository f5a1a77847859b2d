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
