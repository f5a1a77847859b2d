/* Objects are read in no particular order, so a foreign key of the user's can refuse a row only because the one that it
 * refers to has not been read yet. When reads have changed a table that has such a key, and have come to rest, the
 * rejected rows of all such tables are read again. A round that changes nothing is the last. */
#pragma once

#include "engine/loop.h"
#include "engine/mirror.h"

bool key_retry_tick(Loop *loop, Mirror *mirror, Err *err);
