/* The shapes, as data. This is the only source file that spells the name of a mirrored table's fixed column. */
#include "schema/shape.h"

#include <assert.h>

#include "base/buf.h"
#include "base/text/codec.h"
#include "schema/name.h"

struct Shape {
    ShapeTraits traits;
    const char *(*spell)(const char *api_name, Arena *arena);
    SqlType (*sql_type)(const Field *field);
    FixedColumn id, is_deleted;
    const char *stamp_name; /* for SystemModstamp, where a companion has its name; else NULL */
    const char *key_prefix, *index_prefix;
};

enum { HASH_DIGITS = 8 };

/* The name in lower case, and then the suffix. A name that leaves no room for that is cut, and ends in an underscore
 * and the start of its SHA-256, so that long names stay distinct. */
static const char *fit_sql_name(const char *name, const char *suffix, Arena *arena)
{
    const char *lower = name_folded(name, arena).data;
    size_t room = SQL_NAME_MAX - strlen(suffix);
    if (strlen(lower) <= room)
        return *suffix ? arena_printf(arena, "%s%s", lower, suffix) : lower;
    char hash[SHA256_HEX_SIZE];
    sha256_hex(str_of(lower), hash);
    return arena_printf(arena, "%.*s_%.*s%s", (int)room - HASH_DIGITS - 1, lower, HASH_DIGITS, hash, suffix);
}

static const char *lower_case(const char *api_name, Arena *arena)
{
    return fit_sql_name(api_name, "", arena);
}

static bool starts_word(char before, char letter)
{
    bool follows_lower_case = ascii_is_letter(before) && !ascii_is_upper(before);

    return (follows_lower_case && ascii_is_upper(letter)) || ascii_is_digit(before) != ascii_is_digit(letter);
}

/* Words part where a capital follows a lower-case letter, and on both sides of a run of digits. */
static const char *snake_case(const char *api_name, Arena *arena)
{
    Buf words = {0};

    for (const char *at = api_name; *at; at++) {
        if (*at == '_')
            continue;
        if (words.len > 0 && (at[-1] == '_' || starts_word(at[-1], *at)))
            buf_add_char(&words, '_');
        buf_add_char(&words, *at);
    }

    const char *name = fit_sql_name(buf_text(&words), "", arena);
    buf_free(&words);
    return name;
}

static SqlType exact_type(const Field *field)
{
    static const SqlType types[] = {
        [TYPE_UNKNOWN] = SQL_TEXT,   [TYPE_TEXT] = SQL_TEXT, [TYPE_ID] = SQL_ID,     [TYPE_BOOL] = SQL_BOOLEAN,
        [TYPE_NUMBER] = SQL_NUMERIC, [TYPE_DATE] = SQL_DATE, [TYPE_TIME] = SQL_TIME, [TYPE_DATETIME] = SQL_TIMESTAMPTZ,
        [TYPE_ANY] = SQL_TEXT,
    };

    assert(field->type < COUNT_OF(types));
    return types[field->type];
}

static bool is_short_text(const Field *field)
{
    enum { SHORT_TEXT_AREA = 255, LONGEST_VARCHAR = 10485760 };

    return field->length > 0 &&
           field->length <= (text_equal(field->type_name, "textarea") ? SHORT_TEXT_AREA : LONGEST_VARCHAR);
}

static SqlType narrow_type(const Field *field)
{
    switch (field->type) {
    case TYPE_TEXT:
        return is_short_text(field) ? SQL_VARCHAR : SQL_TEXT;
    case TYPE_ID:
        return SQL_VARCHAR_ID;
    case TYPE_NUMBER:
        return text_equal(field->type_name, "int") ? SQL_INTEGER : SQL_DOUBLE;
    case TYPE_DATETIME:
        return SQL_TIMESTAMP;
    default:
        return exact_type(field);
    }
}

/* No API name starts with an underscore, so no field can take the name of one of sfmirror's own. */
#define OWN(name) name, name

static const FixedColumn OWN_COLUMNS[] = {
    [COLUMN_SYNCED_AT] = {OWN("_synced_at"), "datetime", SQL_TIMESTAMPTZ},
    [COLUMN_TRANSACTION_KEY] = {OWN("_transaction_key"), "string", SQL_TEXT},
    [COLUMN_COMMIT_AT] = {OWN("_commit_at"), "datetime", SQL_TIMESTAMPTZ},
    [COLUMN_COMMIT_USER] = {OWN("_commit_user"), "reference", SQL_ID},
    [COLUMN_COMMIT_NUMBER] = {OWN("_commit_number"), "double", SQL_BIGINT},
    [COLUMN_SEQUENCE_NUMBER] = {OWN("_sequence_number"), "double", SQL_BIGINT},
};
static_assert(COUNT_OF(OWN_COLUMNS) == FIRST_FIELD_COLUMN, "each fixed column needs its line in OWN_COLUMNS");

static const Companion FIVETRAN_COMPANIONS[] = {
    {"_fivetran_deleted", COMPANION_DELETED, SQL_FLAG, 0},
    {"_fivetran_synced", COMPANION_SYNCED_AT, SQL_TIMESTAMPTZ, 0},
};

static const HistoryView FIVETRAN_HISTORY = {
    .schema_suffix = "_history",
    .name_suffix = "_fivetran_history",
    .start = "_fivetran_start",
    .end = "_fivetran_end",
    .active = "_fivetran_active",
    .synced = "_fivetran_synced",
};

static const Companion HEROKU_COMPANIONS[] = {
    {"id", COMPANION_SERIAL, SQL_SERIAL, 0},
    {"systemmodstamp", COMPANION_LAST_CHANGE, SQL_RISING_TIMESTAMP, 0},
    {"_hc_lastop", COMPANION_UNUSED, SQL_VARCHAR, 32},
    {"_hc_err", COMPANION_UNUSED, SQL_TEXT, 0},
};

static const Shape SFMIRROR = {
    .traits = {.name = "sfmirror"},
    .spell = lower_case,
    .sql_type = exact_type,
    .id = {"Id", "id", "id", SQL_ID},
    .is_deleted = {"IsDeleted", "isdeleted", "boolean", SQL_FLAG},
    .key_prefix = OWN_PREFIX "key_",
    .index_prefix = OWN_PREFIX "index_",
};

static const Shape FIVETRAN = {
    .traits = {.name = "fivetran",
               .tool = "Fivetran",
               .companions = {FIVETRAN_COMPANIONS, COUNT_OF(FIVETRAN_COMPANIONS)},
               .history_view = &FIVETRAN_HISTORY,
               .deletes_softly = true,
               .has_per_user_fields = true},
    .spell = snake_case,
    .sql_type = exact_type,
    .id = {"Id", "id", "id", SQL_ID},
    .is_deleted = {"IsDeleted", "is_deleted", "boolean", SQL_FLAG},
    .key_prefix = OWN_PREFIX "key_",
    .index_prefix = OWN_PREFIX "index_",
};

static const Shape HEROKU = {
    .traits = {.name = "heroku",
               .tool = "Heroku Connect",
               .tool_trigger_prefix = "hc_",
               .companions = {HEROKU_COMPANIONS, COUNT_OF(HEROKU_COMPANIONS)},
               .needs_postgres = true,
               .rounds_numbers = true},
    .spell = lower_case,
    .sql_type = narrow_type,
    .id = {"Id", "sfid", "id", SQL_VARCHAR_ID},
    .is_deleted = {"IsDeleted", "isdeleted", "boolean", SQL_FLAG},
    .stamp_name = "_systemmodstamp",
    .key_prefix = "hcu_idx_",
    .index_prefix = "hc_idx_",
};

const Shape *shape_of(ShapeId id)
{
    static const Shape *const shapes[SHAPE_COUNT] = {&SFMIRROR, &FIVETRAN, &HEROKU};

    assert(id < SHAPE_COUNT);
    return shapes[id];
}

const Shape *shape_default(void)
{
    return &SFMIRROR;
}

const Shape *shape_named(const char *name)
{
    for (ShapeId id = 0; id < SHAPE_COUNT; id++)
        if (text_equal(shape_of(id)->traits.name, name))
            return shape_of(id);
    return NULL;
}

const ShapeTraits *shape_traits(const Shape *shape)
{
    return &shape->traits;
}

const FixedColumn *shape_fixed_column(const Shape *shape, size_t column)
{
    assert(column < FIRST_FIELD_COLUMN);
    if (column >= FIRST_OWN_COLUMN)
        return &OWN_COLUMNS[column];
    return column == COLUMN_ID ? &shape->id : &shape->is_deleted;
}

SqlType shape_sql_type(const Shape *shape, const Field *field)
{
    return shape->sql_type(field);
}

static const char *numbered(const char *stem, int attempt, Arena *arena)
{
    assert(attempt >= 1);
    return attempt == 1 ? stem : arena_printf(arena, "%s_%d", stem, attempt);
}

const char *shape_table_name(const Shape *shape, const char *object, int attempt, Arena *arena)
{
    return shape->spell(numbered(object, attempt, arena), arena);
}

const char *shape_column_name(const Shape *shape, const char *field, int attempt, Arena *arena)
{
    if (shape->stamp_name && str_is_any_case(str_of(field), SYSTEM_STAMP_FIELD))
        return numbered(shape->stamp_name, attempt, arena);
    return shape->spell(numbered(field, attempt, arena), arena);
}

const char *shape_index_name(const Shape *shape, const char *table_name, const char *column_name, size_t column,
                             int attempt, Arena *arena)
{
    const char *prefix = column == COLUMN_ID ? shape->key_prefix : shape->index_prefix;

    return lower_case(numbered(arena_printf(arena, "%s%s_%s", prefix, table_name, column_name), attempt, arena), arena);
}

const char *shape_old_column_name(const char *column_name, int copy, Arena *arena)
{
    assert(copy >= 1);
    return fit_sql_name(column_name, arena_printf(arena, OLD_COLUMN_MARK "%d", copy), arena);
}

const char *shape_versions_name(const char *table_name, Arena *arena)
{
    return fit_sql_name(table_name, "__versions", arena);
}
