/* Writes of WRITE_PRESUMED on PostgreSQL, as sink.h promises them: all take effect, or none. */
#pragma once

#include "sinks/postgres/writing/batch.h"

bool postgres_presume(Batch *batch, Rows rows, Err *err);
bool postgres_confirm(Sink *sink, bool *held, Err *err);
