/* A trial is a part of the open transaction that is kept or undone whole. Trials do not nest. */
#pragma once

#include "sinks/sink.h"

typedef enum {
    TRIAL_IMMEDIATE,
    TRIAL_DEFERRED, /* constraints wait until its end. Only where a table's rules say that it has deferrable ones */
} TrialKind;

bool trial_begin(Sink *sink, TrialKind kind, Err *err);

/* Keeps the trial's writes, unless a deferred constraint refuses them: then it undoes them, which is no failure. */
bool trial_keep(Sink *sink, TrialKind kind, bool *kept, Err *err);

bool trial_undo(Sink *sink, Err *err);
