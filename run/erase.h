/* `erase`, from ids to the commit. The work is always a writer's: that of a run that holds the mirror, or else this
 * process's own. It needs no org, and is safe to repeat. */
#pragma once

#include "engine/options.h"
#include "state/privacy/erased.h"

typedef struct {
    EngineOptions engine;
    SinkOptions sink;
    EraseAction action;
    const Str *ids; /* of 18 characters, distinct and terminated */
    size_t count;
} EraseOptions;

/* As things stood before. */
typedef struct {
    size_t with_rows, erased;
} EraseTally;

/* Returns once the change is committed and, on SQLite, the bytes are gone. With ERR_INPUT nothing has been written. */
bool erase_run(const EraseOptions *options, EraseTally *tally, Err *err);
