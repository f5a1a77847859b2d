/* Opens the sink that a target names. What was meant as a server's address never becomes the name of a file, and its
 * password is in no label or message. */
#pragma once

#include "sinks/sink.h"

/* The target for logs, without its password. Fails with ERR_USAGE for a scheme that is not supported. */
bool sink_label(const SinkOptions *options, Buf *out, Err *err);

bool sink_is_postgres(const char *target);

/* Refuses a mirror from a newer release. For a reader or a guest, a SQLite file that does not exist is a target with no
 * mirror. */
Sink *sink_open(const SinkOptions *options, SinkRole role, Err *err);
