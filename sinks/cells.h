/* Gathers a query's cells, whose number is not known beforehand, into a QueryResult. It borrows their texts. */
#pragma once

#include "sinks/sink.h"

/* A zeroed one with an arena is ready to use. */
typedef struct {
    Arena *arena;
    QueryResult result;
    size_t count, capacity;
} Cells;

void cells_add(Cells *cells, const char *cell);

/* Moves what was gathered into the arena. `out` may be NULL. */
void cells_finish(Cells *cells, QueryResult *out);
