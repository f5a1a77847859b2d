/* Tells whether PostgreSQL has a writer, and what holds it up, from catalogues that any role may read. */
#pragma once

#include "sinks/sink.h"

bool postgres_condition(Sink *sink, const char *holder, Arena *arena, TargetCondition *out, Err *err);
