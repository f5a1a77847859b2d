/* Reads PostgreSQL's answers as the canonical text of schema/value.h, so that they equal what was written. */
#pragma once

#include <libpq-fe.h>

#include "sinks/cells.h"

/* A result's cell as canonical text, or NULL. */
const char *postgres_cell(const PGresult *result, int row, int column, Arena *arena);

/* Adds a result's rows as canonical text, and its count of changed rows. */
void postgres_gather(PGresult *result, Cells *cells);
