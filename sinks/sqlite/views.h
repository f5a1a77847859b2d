/* Finds what of the user's reads a SQLite column, and keeps views showing the same columns when one is renamed. */
#pragma once

#include "sinks/sqlite/connection.h"

/* Runs `script`, which carries out the DDL_REPLACE_COLUMN, and mends the views that it disturbs. */
bool sqlite_alter_keeping_views(Sqlite *lite, const Ddl *ddl, StrList columns, const char *script, Arena *arena,
                                Err *err);
bool sqlite_views(Sink *sink, const char *table, StrList columns, Arena *arena, StrList *out, Err *err);
bool sqlite_dependents(Sink *sink, const char *table, const char *column, Arena *arena, StrList *out, Err *err);
