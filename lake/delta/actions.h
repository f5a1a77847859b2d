/* A commit's text: one JSON action a line. */
#pragma once

#include "lake/delta/manifest.h"

#define VECTOR_FEATURE "deletionVectors"
#define VECTOR_PROPERTY "delta.enableDeletionVectors"

enum { COMMIT_MOST_BYTES = 64 << 20 };

typedef struct {
    int reader, writer;
} Protocol;

/* The oldest that will do. */
Protocol actions_protocol(const Manifest *manifest);

/* The JSON texts that the log holds as strings. Statistics outlive an erasure, so they cover only the key and the
 * stamp. */
const char *actions_schema(const Manifest *manifest, Arena *arena);
const char *actions_statistics(const Manifest *manifest, const DataFile *file, Arena *arena);

/* Appends the commit that leads from `old`, which may be NULL, to `next`, whose own file is `stored`. */
void actions_write(const Manifest *old, const Manifest *next, FileRef stored, Millis now, Buf *out);

typedef enum {
    AUTHOR_SFMIRROR,
    AUTHOR_BYSTANDER, /* someone else, who changed nothing: the notes that a VACUUM leaves */
    AUTHOR_FOREIGN,
} CommitAuthor;

/* Who made the commit; if we did, `manifest` gets its manifest's file. What cannot be understood is foreign. */
CommitAuthor actions_author(Str commit, Arena *arena, FileRef *manifest);
