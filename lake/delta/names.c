/* UUIDs and paths. */
#include "lake/delta/names.h"

#include <inttypes.h>

#include "lake/store/store.h"

enum { VERSION_BYTES = 6, VARIANT_BYTE = 8, CUSTOM_UUID = 0x80, UUID_LENGTH = 36, LOG_DIGITS = 20 };

#define COMMIT_SUFFIX ".json"
#define CHECKPOINT_SUFFIX ".checkpoint.parquet"

static const struct {
    const char *prefix, *suffix;
} PATHS[FILE_KIND_COUNT] = {
    [FILE_DATA] = {"part-", ".zstd.parquet"},
    [FILE_VECTOR] = {"deletion_vector_", ".bin"},
    [FILE_ROW_LIST] = {OWN_FOLDER "/rows-", ".bin"},
    [FILE_MANIFEST] = {OWN_FOLDER "/manifest-", ".json"},
};

static bool dash_precedes(size_t byte)
{
    return byte == 4 || byte == 6 || byte == 8 || byte == 10;
}

const char *file_id_new(int64_t version, Arena *arena)
{
    unsigned char bytes[UUID_BYTES];
    char *id = arena_calloc(arena, UUID_LENGTH + 1, 1), *next = id;

    store_random(bytes, sizeof bytes);
    for (int i = 0; i < VERSION_BYTES; i++)
        bytes[i] = (unsigned char)(version >> 8 * (VERSION_BYTES - 1 - i));
    bytes[VERSION_BYTES] = CUSTOM_UUID | (bytes[VERSION_BYTES] & 0x0f);
    bytes[VARIANT_BYTE] = 0x80 | (bytes[VARIANT_BYTE] & 0x3f);
    for (size_t i = 0; i < UUID_BYTES; i++) {
        if (dash_precedes(i))
            *next++ = '-';
        *next++ = "0123456789abcdef"[bytes[i] >> 4];
        *next++ = "0123456789abcdef"[bytes[i] & 0x0f];
    }
    return id;
}

bool file_id_parse(Str id, unsigned char bytes[UUID_BYTES], int64_t *version)
{
    if (!id.data || id.len != UUID_LENGTH)
        return false;
    const char *next = id.data;
    *version = 0;
    for (size_t i = 0; i < UUID_BYTES; i++, next += 2) {
        if (dash_precedes(i) && *next++ != '-')
            return false;
        int high = ascii_hex_value(next[0]), low = ascii_hex_value(next[1]);
        if (high < 0 || low < 0)
            return false;
        bytes[i] = (unsigned char)(high << 4 | low);
        if (i < VERSION_BYTES)
            *version = *version << 8 | bytes[i];
    }
    return (bytes[VERSION_BYTES] & 0xf0) == CUSTOM_UUID;
}

const char *file_path(FileKind kind, const char *id, Arena *arena)
{
    return arena_printf(arena, "%s%s%s", PATHS[kind].prefix, id, PATHS[kind].suffix);
}

bool file_path_version(const char *path, int64_t *version)
{
    Str text = str_of(path);
    unsigned char bytes[UUID_BYTES];

    for (size_t kind = 0; kind < FILE_KIND_COUNT; kind++) {
        size_t start = strlen(PATHS[kind].prefix);

        if (text.len == start + UUID_LENGTH + strlen(PATHS[kind].suffix) && str_starts_with(text, PATHS[kind].prefix) &&
            str_ends_with(text, PATHS[kind].suffix))
            return file_id_parse((Str){path + start, UUID_LENGTH}, bytes, version);
    }
    return false;
}

const char *commit_path(int64_t version, Arena *arena)
{
    return arena_printf(arena, LOG_FOLDER "/%020" PRId64 COMMIT_SUFFIX, version);
}

const char *checkpoint_path(int64_t version, Arena *arena)
{
    return arena_printf(arena, LOG_FOLDER "/%020" PRId64 CHECKPOINT_SUFFIX, version);
}

LogEntryKind log_entry_parse(const char *name, int64_t *version)
{
    Str rest = str_of(name), digits = str_take_digits(&rest);

    if (digits.len != LOG_DIGITS || !str_to_int64(digits, version) || *version >= HIGHEST_VERSION) {
        *version = NO_VERSION_YET;
        return LOG_ENTRY_OTHER;
    }
    if (str_is(rest, COMMIT_SUFFIX))
        return LOG_ENTRY_COMMIT;
    return str_is(rest, CHECKPOINT_SUFFIX) ? LOG_ENTRY_CHECKPOINT : LOG_ENTRY_OTHER;
}
