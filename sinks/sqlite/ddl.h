/* Creates, changes and inspects SQLite's tables. A table keeps its identity through ALTER TABLE, VACUUM and a dump. */
#pragma once

#include "sinks/sink.h"

bool sqlite_evolve(Sink *sink, const Ddl *ddl, Err *err);
bool sqlite_inspect(Sink *sink, const char *table, const char *identity, Arena *arena, TableFacts *facts, Err *err);
