/* The sink for a PostgreSQL schema. It keeps the contract of sinks/sink.h; the writer's lock is an advisory lock, which
 * ends with the session. */
#pragma once

#include "sinks/sink.h"

Sink *postgres_open(const SinkOptions *options, SinkRole role, Err *err);
