/* Becoming a mirror's one writer. */
#pragma once

#include "sinks/sink.h"

/* sink_lock, with a moment's patience: the target takes that long to notice that a killed writer is gone. */
bool writer_lock(Sink *sink, const Cancel *cancel, Err *err);
