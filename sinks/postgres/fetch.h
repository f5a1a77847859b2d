/* Looks rows up by id on PostgreSQL, as sink_prefetch and sink_fetch promise. Only a writer is given addresses. */
#pragma once

#include "sinks/postgres/session.h"

bool postgres_prefetch(Sink *sink, Fetch *fetch, Err *err);
bool postgres_fetch(Sink *sink, Fetch *fetch, Arena *arena, Err *err);
void postgres_free_prefetches(Postgres *pg);

/* Adds an item to an array of type tid. */
void address_array_add(Buf *array, RowAddress address);
