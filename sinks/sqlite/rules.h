/* Finds what the user has put on a SQLite table. The answer holds until the transaction ends. */
#pragma once

#include "sinks/sqlite/connection.h"

const TableRules *sqlite_rules(Sink *sink, const char *table, Err *err);
bool sqlite_count_deletes(Sink *sink, StrList tables, int64_t *counts, Err *err);

/* For the start of a transaction. */
void sqlite_forget_rules(Sqlite *lite);

/* SQLite's message about a duplicate, with the index's name and the fix. */
const char *sqlite_explain_duplicate(Sqlite *lite, const char *table, const char *message, Arena *arena);
