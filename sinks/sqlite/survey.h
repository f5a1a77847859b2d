/* Looks at a SQLite table that another tool made. */
#pragma once

#include "sinks/sink.h"

bool sqlite_survey(Sink *sink, const char *table, Arena *arena, TableSurvey *out, Err *err);
