/* Tells whether a SQLite file has a writer, and what holds it up, without writing. */
#pragma once

#include "sinks/sqlite/connection.h"

bool sqlite_condition(Sink *sink, const char *holder, Arena *arena, TargetCondition *out, Err *err);
bool sqlite_disk_is_full(const Sqlite *lite);
