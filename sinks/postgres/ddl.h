/* Creates, changes and inspects PostgreSQL's tables. A change that cannot get its lock is undone, and leaves the
 * transaction usable. */
#pragma once

#include "sinks/sink.h"

bool postgres_evolve(Sink *sink, const Ddl *ddl, Err *err);
bool postgres_inspect(Sink *sink, const char *table, const char *identity, Arena *arena, TableFacts *facts, Err *err);
bool postgres_views(Sink *sink, const char *table, StrList columns, Arena *arena, StrList *out, Err *err);
bool postgres_dependents(Sink *sink, const char *table, const char *column, Arena *arena, StrList *out, Err *err);
