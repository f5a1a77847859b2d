/* The names of a table's files, relative to its folder.
 *
 * Every file that a commit adds is named by a UUID whose first 48 bits are that commit's version. So a name alone tells
 * whether the commit that it was written for has been decided, and two publishers never choose the same one. */
#pragma once

#include "base/arena.h"

#define LOG_FOLDER "_delta_log"
#define OWN_FOLDER "_sfmirror" /* other engines pass over a folder that starts with an underscore */
#define LAST_CHECKPOINT LOG_FOLDER "/_last_checkpoint"

enum { UUID_BYTES = 16, NO_VERSION_YET = -1 };
#define HIGHEST_VERSION ((INT64_C(1) << 48) - 1)

typedef enum { FILE_DATA, FILE_VECTOR, FILE_ROW_LIST, FILE_MANIFEST, FILE_KIND_COUNT } FileKind;

const char *file_id_new(int64_t version, Arena *arena);

/* False for anything but a UUID of ours. */
bool file_id_parse(Str id, unsigned char bytes[UUID_BYTES], int64_t *version);

const char *file_path(FileKind kind, const char *id, Arena *arena);

/* False for a path that file_path could not have given. */
bool file_path_version(const char *path, int64_t *version);

const char *commit_path(int64_t version, Arena *arena);
const char *checkpoint_path(int64_t version, Arena *arena);

typedef enum { LOG_ENTRY_COMMIT, LOG_ENTRY_CHECKPOINT, LOG_ENTRY_OTHER } LogEntryKind;

/* Of a name in LOG_FOLDER. The version is NO_VERSION_YET if the name starts with none. */
LogEntryKind log_entry_parse(const char *name, int64_t *version);
