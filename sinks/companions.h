/* Keeps a shape's companion columns (schema/shape.h) in step with the columns that they follow. A write of rows gets
 * them here, as ordinary columns, so neither database's writer knows of them. */
#pragma once

#include "sinks/sink.h"

/* A companion as a column, for its definition. */
Column companion_column(const Companion *companion);

/* Appends ", NAME = value" for each companion of this kind, to a SET list that gives its source the same SQL. */
void companions_add_assignments(Buf *sql, const Table *table, CompanionKind kind, const char *value);
