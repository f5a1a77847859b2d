/* Tells which kind of database a target names. */
#include "sinks/open.h"

#include "sinks/postgres/client/connect.h"
#include "sinks/postgres/postgres.h"
#include "sinks/sqlite/sqlite.h"

bool sink_is_postgres(const char *target)
{
    return str_starts_with(str_of(target), "postgresql://") || str_starts_with(str_of(target), "postgres://");
}

/* What was meant as a server's address must not become the name of a file, or be logged with its password. */
static bool check_path(const char *target, Err *err)
{
    static const char scheme_letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-.";

    if (!target || !*target)
        err_record(err, ERR_USAGE, 0, "the target is empty");
    else if (strstr(target, "://"))
        err_record(err, ERR_USAGE, 0, "the target's scheme \"%.*s\" is not supported",
                   (int)strspn(target, scheme_letters), target);
    else if (strstr(target, "password=") || strstr(target, "dbname=") || str_starts_with(str_of(target), "host=") ||
             str_starts_with(str_of(target), "postgres:") || str_starts_with(str_of(target), "postgresql:"))
        err_record(err, ERR_USAGE, 0, "the target looks like PostgreSQL's settings, but is no URL");
    else
        return true;
    return err_hint(err, "give the path of a SQLite file, or postgresql://USER@HOST/DATABASE");
}

bool sink_label(const SinkOptions *options, Buf *out, Err *err)
{
    if (sink_is_postgres(options->target))
        return postgres_label(options->target, out, err);
    if (!check_path(options->target, err))
        return false;
    buf_add_text(out, options->target);
    return true;
}

Sink *sink_open(const SinkOptions *options, SinkRole role, Err *err)
{
    if (sink_is_postgres(options->target))
        return postgres_open(options, role, err);
    return check_path(options->target, err) ? sqlite_open(options, role, err) : NULL;
}
