#include "schema/privacy/hashing.h"

#include <assert.h>
#include <stdlib.h>

#include "base/text/codec.h"

enum { SHORTEST_KEY = 16 };

/* Rows are found, flagged and ordered by these. */
static const char *const NEEDED_IN_CLEAR[] = {"Id", "IsDeleted", SYSTEM_STAMP_FIELD};

static bool is_needed_in_clear(const char *field)
{
    return strlist_has((StrList){NEEDED_IN_CLEAR, COUNT_OF(NEEDED_IN_CLEAR)}, field);
}

static const char *field_half(const char *pattern)
{
    return pattern + strcspn(pattern, ".") + 1;
}

bool hashing_check_key(const char *key, Err *err)
{
    if (strlen(key) >= SHORTEST_KEY)
        return true;
    err_record(err, ERR_USAGE, 0, "hash_key must have at least %d bytes", SHORTEST_KEY);
    return err_hint(err, "make one with `openssl rand -hex 32`");
}

bool hashing_check_pattern(const char *pattern, Err *err)
{
    if (!pattern_check(pattern, err))
        return false;
    if (!is_needed_in_clear(field_half(pattern)))
        return true;
    err_record(err, ERR_USAGE, 0, "%s cannot be hashed, since the mirror is kept in step by it", pattern);
    return err_hint(err, "remove it from hash");
}

bool hashing_check_has_key(const FieldFilter *filter, Err *err)
{
    if (filter->hash.count == 0 || filter->hash_key.bytes.len > 0)
        return true;
    err_record(err, ERR_USAGE, 0, "hash is set, but hash_key is not");
    return err_hint(
        err, "make a key with `openssl rand -hex 32`, keep it, and give it as SFMIRROR_HASH_KEY or in hash_key_file");
}

HashKey hashing_key_of(const char *text)
{
    /* No stored value holds a NUL, so the fingerprint is the start of no value's hash. */
    static const char LABEL[] = "sfmirror\0fingerprint";
    HashKey key = {.bytes = str_of(text)};
    char hash[SHA256_HEX_SIZE];

    if (text) {
        hmac_sha256_hex(key.bytes, (Str){LABEL, sizeof LABEL - 1}, hash);
        memcpy(key.fingerprint, hash, sizeof key.fingerprint - 1);
    }
    return key;
}

bool hashing_covers(const FieldFilter *filter, const char *object, const Field *field)
{
    return filter && patterns_match(filter->hash, object, field->name, field->compound) &&
           field_source_type(field) != TYPE_ID && !is_needed_in_clear(field->name);
}

bool hashing_check_field(const FieldFilter *filter, const char *object, const Field *field, Err *err)
{
    for (size_t i = 0; field->type == TYPE_ID && i < filter->hash.count; i++) {
        const char *pattern = filter->hash.items[i];

        if (pattern_is_literal(field_half(pattern)) && pattern_matches(pattern, object, field->name, NULL)) {
            err_record(err, ERR_USAGE, 0, "%s.%s holds ids, which cannot be hashed", object, field->name);
            return err_hint(err, "remove %s from hash; to leave the field out, put it in exclude", pattern);
        }
    }
    return true;
}

Field hashing_stored_field(const FieldFilter *filter, const char *object, Field field)
{
    field.type = field_source_type(&field);
    field.hashed_with = NULL;
    if (hashing_covers(filter, object, &field)) {
        field.type = TYPE_TEXT;
        field.length = 0;
        field.hashed_with = filter->hash_key.fingerprint;
    }
    return field;
}

HashingChange hashing_change_of(const FieldFilter *filter, const char *object, const Column *column)
{
    const char *stored_key = column->field.hashed_with;

    if (!hashing_covers(filter, object, &column->field))
        return stored_key ? HASHING_HAS_ENDED : HASHING_AGREES;
    if (!stored_key)
        return HASHING_IS_NEW;
    return text_equal(stored_key, filter->hash_key.fingerprint) ? HASHING_AGREES : HASHING_HAS_OTHER_KEY;
}

/* SQLite keeps a 64-bit integer exactly, and any other number as a double. */
static Str number_as_sqlite_keeps_it(Str number, Arena *arena)
{
    int64_t whole = 0;

    return str_to_int64(number, &whole) ? number : number_from_double(number_to_double(number), arena);
}

Value hashing_value(const HashKey *key, FieldType type, Value value, Arena *arena)
{
    assert(key->bytes.len > 0);
    value = value_within_range(type, value, true);
    if (value.kind != VALUE_SET)
        return (Value){.kind = value.kind};

    Str spelled = type == TYPE_NUMBER ? number_as_sqlite_keeps_it(value_str(value), arena) : value_str(value);
    char *hash = arena_alloc(arena, SHA256_HEX_SIZE);
    hmac_sha256_hex(key->bytes, spelled, hash);
    return value_of((Str){hash, SHA256_HEX_SIZE - 1});
}
