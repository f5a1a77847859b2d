/* What a read that has ended well proves: which rows are absent, which columns are loaded, how far the object is in
 * step, and which rejections are settled. Absence alone never deletes a row: it only queues a repair. */
#pragma once

#include "engine/failures.h"

/* Draws them for the object's first read, and removes it, inside a transaction. If that would be a mass delete, the
 * read is halted and starts over instead. */
bool conclusions_draw(Mirror *mirror, Failures *failures, Object *object, Err *err);
