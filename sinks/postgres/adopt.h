/* PostgreSQL's part in adopting a table that another tool made. */
#pragma once

#include "sinks/postgres/session.h"

bool postgres_survey(Sink *sink, const char *table, Arena *arena, TableSurvey *out, Err *err);

/* Adds to `script`, which by then has added the columns that `before` lacks, what gives the rows that are there their
 * _synced_at and their stamp. It fires no trigger. A sequence that is behind its column is moved on at once. */
bool postgres_plan_adoption(Postgres *pg, const Table *table, const TableFacts *before, Arena *arena, Buf *script,
                            Err *err);
