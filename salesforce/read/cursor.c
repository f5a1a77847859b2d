/* A cursor is five words: its kind, a digest of what is read, the rows so far, the path and the locator. In a read
 * by ranges, four more come before them: the axis, the digest and the two bounds. */
#include "salesforce/read/cursor.h"

#include <assert.h>
#include <inttypes.h>

#include "base/text/codec.h"
#include "salesforce/http/url.h"
#include "salesforce/read/clauses.h"

enum { WORD_KIND, WORD_DIGEST, WORD_ROWS, WORD_PATH, WORD_LOCATOR, WORD_COUNT, DIGEST_BYTES = 6 };

static const char *const KIND_NAMES[] = {
    [CURSOR_START] = READ_CURSOR_START, [CURSOR_REST] = "rest", [CURSOR_REST_IDS] = "ids", [CURSOR_BULK] = "bulk"};

const ReadCursor READ_FROM_START = {.kind = CURSOR_START};

/* The order of the fields does not count, because values are matched to them by name. */
static const char *digest_of(const ReadSpec *spec, Arena *arena)
{
    Buf text = {0};
    buf_add_text(&text, spec->object);
    soql_add_where(&text, spec);
    unsigned char sum[MD5_SIZE], part[MD5_SIZE];
    md5_digest(buf_str(&text), sum);
    for (size_t i = 0; i < spec->field_count; i++) {
        md5_digest(str_of(spec->fields[i].name), part);
        for (size_t at = 0; at < DIGEST_BYTES; at++)
            sum[at] ^= part[at];
    }
    text.len = 0;
    hex_encode(&text, (Str){(const char *)sum, DIGEST_BYTES});
    const char *digest = arena_text(arena, buf_str(&text));
    buf_free(&text);
    return digest;
}

static const char *format_place(const ReadCursor *cursor, const ReadSpec *spec, Arena *arena)
{
    if (cursor->kind == CURSOR_START)
        return KIND_NAMES[CURSOR_START];
    return arena_printf(arena, "%s %s %" PRId64 " %s%s%s", KIND_NAMES[cursor->kind], digest_of(spec, arena),
                        cursor->rows, cursor->path, cursor->locator ? " " : "", cursor->locator ? cursor->locator : "");
}

static ReadCursor parse_place(Str rest, const ReadSpec *spec, Arena *arena)
{
    Str words[WORD_COUNT];
    size_t count = 0;
    while (count < WORD_COUNT && str_split(&rest, ' ', &words[count]))
        count++;

    ReadCursor cursor = {0};
    if (count <= WORD_PATH || !str_is(words[WORD_DIGEST], digest_of(spec, arena)) ||
        !str_to_int64(words[WORD_ROWS], &cursor.rows) || cursor.rows < 0)
        return (ReadCursor){0};
    if (rest.len > 0 || (count > WORD_LOCATOR && words[WORD_LOCATOR].len == 0))
        return (ReadCursor){0};
    cursor.path = url_path_on_instance(arena_text(arena, words[WORD_PATH]), "");
    cursor.locator = count > WORD_LOCATOR ? arena_text(arena, words[WORD_LOCATOR]) : NULL;
    for (size_t kind = 0; cursor.path && kind < COUNT_OF(KIND_NAMES); kind++) {
        if (str_is(words[WORD_KIND], KIND_NAMES[kind]))
            cursor.kind = (CursorKind)kind;
    }
    return cursor.kind == CURSOR_START ? (ReadCursor){0} : cursor;
}

/* Ranges of one stamp say nothing about another. */
static const char *axis_name(RangeAxis axis, const ReadSpec *spec, Arena *arena)
{
    if (axis == RANGE_BY_TIME)
        return arena_printf(arena, "by-time:%s", spec->stamp_field ? spec->stamp_field : "");
    return axis == RANGE_BY_ID ? "by-id" : "by-guessed-id";
}

const char *read_cursor_format(const ReadCursor *cursor, const ReadSpec *spec, Arena *arena)
{
    assert(cursor->kind == CURSOR_START || cursor->path);
    assert(cursor->kind != CURSOR_BULK || cursor->range.axis == RANGE_WHOLE);
    const Range *range = &cursor->range;
    const char *place = format_place(cursor, spec, arena);
    if (range->axis == RANGE_WHOLE)
        return place;
    return arena_printf(arena, "%s %s %s %s %s", axis_name(range->axis, spec, arena), digest_of(spec, arena),
                        range->after.digits, range->through.digits, place);
}

static bool take_range(Str *rest, const ReadSpec *spec, Arena *arena, Range *range)
{
    Str axis, digest, after, through;
    if (!str_split(rest, ' ', &axis) || !str_split(rest, ' ', &digest) || !str_split(rest, ' ', &after) ||
        !str_split(rest, ' ', &through))
        return false;
    for (int candidate = RANGE_BY_ID; candidate <= RANGE_BY_GUESSED_ID; candidate++) {
        if (str_is(axis, axis_name((RangeAxis)candidate, spec, arena)))
            range->axis = (RangeAxis)candidate;
    }
    return range->axis != RANGE_WHOLE && (range->axis != RANGE_BY_TIME || spec->stamp_field) &&
           str_is(digest, digest_of(spec, arena)) && range_key_parse(after, &range->after) &&
           range_key_parse(through, &range->through) && range_key_compare(range->after, range->through) < 0;
}

ReadCursor read_cursor_parse(const char *text, const ReadSpec *spec, Arena *arena)
{
    Str rest = str_of(text);
    Range range = {0};
    if (!take_range(&rest, spec, arena, &range))
        return parse_place(str_of(text), spec, arena);
    ReadCursor cursor = parse_place(rest, spec, arena);
    if (cursor.kind == CURSOR_BULK) /* no job reads a range, so this is not a cursor of ours */
        return READ_FROM_START;
    cursor.range = range;
    return cursor;
}
