/* Finds what the user has put on a PostgreSQL table. The answer holds until the transaction ends. */
#pragma once

#include "sinks/sink.h"

const TableRules *postgres_rules(Sink *sink, const char *table, Err *err);
bool postgres_count_deletes(Sink *sink, StrList tables, int64_t *counts, Err *err);
