/* Runs portable SQL on PostgreSQL, as sink_query promises. */
#pragma once

#include "sinks/sink.h"

bool postgres_query(Sink *sink, const Query *query, Arena *arena, QueryResult *result, Err *err);
