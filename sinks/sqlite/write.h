/* Writes rows to SQLite, as sink_write promises: a row that is refused keeps no other from being written. */
#pragma once

#include "sinks/sink.h"

bool sqlite_write(Sink *sink, const Table *table, RowWrite *rows, size_t count, Arena *arena, Err *err);
