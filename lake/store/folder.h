/* A store in a folder. A file is written under a temporary name and synced, and then gets its own by link(), which
 * unlike rename() never overwrites another writer's. */
#pragma once

#include "lake/store/store.h"

/* Creates nothing until a file is put. */
Store *folder_store_open(const char *path, Err *err);
