/* Notices that an object has changed, asks for its describe, and has its table follow. Events only raise the question:
 * a replay brings old schemas back, so the describe alone decides the columns. A describe that keeps failing, or DDL
 * that is blocked, stops holding the stream, and the columns are loaded once they exist. The states are in object.h. */
#pragma once

#include "engine/failures.h"

typedef struct Describing Describing;

Describing *describing_new(Loop *loop, Mirror *mirror, Failures *failures);
void describing_free(Describing *describing);

/* Looks at an event before it is assembled: gives the object that mirrors it, or NULL, and asks for a describe if the
 * event suggests that the object has changed. */
bool describing_meet(Describing *describing, const Change *change, Object **object, Err *err);

/* Runs the DDL that is due, and requests the next describe. */
bool describing_tick(Describing *describing, Err *err);
bool describing_ended(Describing *describing, Input *input, Err *err);

/* Changes the object's table to match its pending describe, or leaves that for later. */
bool describing_evolve(Describing *describing, Object *object, Err *err);
