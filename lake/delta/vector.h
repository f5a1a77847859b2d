/* Deletion vectors: the places of a data file's rows that no longer count. Each is in a file of its own. */
#pragma once

#include "lake/delta/manifest.h"

enum { VECTOR_OFFSET = 1 }; /* where the vector starts in its file */

/* Appends the file that marks each of the `count` rows that is not live. */
void vector_write(const bool *is_live, size_t count, Buf *out);

/* The two parts of the log's description of a vector that are not plain: its encoded id, and its bitmap's size. */
const char *vector_encoded_id(FileRef vector, Arena *arena);
int64_t vector_bitmap_size(FileRef vector);
