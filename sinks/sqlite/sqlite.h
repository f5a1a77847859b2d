/* The sink for a SQLite file. It keeps the contract of sinks/sink.h; the writer's lock is a flock on the file, which
 * ends with the process. */
#pragma once

#include "sinks/sink.h"

Sink *sqlite_open(const SinkOptions *options, SinkRole role, Err *err);
