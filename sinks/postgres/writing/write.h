/* Writes rows to PostgreSQL, as sink_write promises: a row that is refused keeps no other from being written. */
#pragma once

#include "sinks/sink.h"

bool postgres_write(Sink *sink, const Table *table, RowWrite *rows, size_t count, Arena *arena, Err *err);
