/* Reads by one query for each range, in ascending order, halving any range that is too much for the org. Ranges meet
 * without a gap, and stamps only move up, so no record that was there when the read began is passed over. */
#include "salesforce/read/by_ranges.h"

#include <assert.h>

#include "base/log.h"
#include "salesforce/read/by_query.h"
#include "salesforce/read/clauses.h"
#include "salesforce/rest_query.h"
#include "salesforce/soql.h"

typedef struct {
    Reader *reader;
    /* Where the current range ends, last, and before it those of the ranges that it was halved from. */
    RangeKey ends[RANGE_KEY_BITS + 2];
    size_t depth;
    bool axis_is_proven; /* the org answers a query for a range so narrow that it is all but empty */
} Walk;

typedef enum { NARROWED, FOUND_EMPTY, CANNOT_NARROW, NARROWING_FAILED } Narrowing;

/* Asks for one id of the range. Gives NARROWED if there is one. */
static Narrowing find_id(Walk *walk, const Range *range, const char *order, RangeKey *key, Err *err)
{
    Reader *reader = walk->reader;
    if (!reader_may_call(reader, err))
        return NARROWING_FAILED;
    Buf soql = {0};
    soql_add_select(&soql, reader->spec, 1, 1);
    soql_add_range(&soql, "WHERE", reader->spec, range);
    buf_printf(&soql, "%s LIMIT 1", order);
    RestFailure failure;
    Err problem;
    Json *records = rest_query(reader->client, QUERY_ALL, buf_text(&soql), &failure, &problem);

    Narrowing result = CANNOT_NARROW;
    if (records && json_count(records) == 0) {
        result = FOUND_EMPTY;
    } else if (records && range_key_parse(str_of(json_text(json_get(json_first(records), "Id"))), key)) {
        result = NARROWED;
    } else if (!records && !query_was_too_heavy(&failure) && !rest_was_refused(&failure, &problem)) {
        *err = problem;
        result = NARROWING_FAILED;
    }
    json_free(records);
    buf_free(&soql);
    return result;
}

static Narrowing end_at(Walk *walk, RangeKey middle)
{
    assert(walk->depth > 0);
    if (walk->depth == COUNT_OF(walk->ends) || range_key_compare(middle, walk->reader->range.after) <= 0 ||
        range_key_compare(middle, walk->ends[walk->depth - 1]) >= 0)
        return CANNOT_NARROW;
    walk->ends[walk->depth++] = middle;
    return NARROWED;
}

/* Ids lie in a few dense runs, far apart, so the middle of a range's bounds would seldom part its records. */
static Narrowing halve_between_ids(Walk *walk, Err *err)
{
    const Range *range = &walk->reader->range;
    RangeKey first, last;
    Narrowing result = find_id(walk, range, " ORDER BY Id", &first, err);
    if (result == NARROWED)
        result = find_id(walk, range, " ORDER BY Id DESC", &last, err);
    if (result != NARROWED)
        return result;
    if (range_key_compare(first, last) > 0 || range_key_compare(last, range->through) > 0 ||
        range_key_compare(last, range->after) <= 0)
        return CANNOT_NARROW;
    bool has_shrunk = range_key_compare(last, range->through) < 0;
    walk->ends[walk->depth - 1] = last;
    return end_at(walk, range_key_between(first, last)) == NARROWED || has_shrunk ? NARROWED : CANNOT_NARROW;
}

/* One call finds out what would otherwise take a refusal for each halving. */
static Narrowing prove_axis(Walk *walk, Err *err)
{
    Range narrowest = walk->reader->range;
    RangeKey unwanted;
    narrowest.through = narrowest.after;
    Narrowing result = walk->axis_is_proven ? NARROWED : find_id(walk, &narrowest, "", &unwanted, err);
    walk->axis_is_proven = result == NARROWED || result == FOUND_EMPTY;
    return walk->axis_is_proven ? NARROWED : result;
}

static Narrowing narrow(Walk *walk, Err *err)
{
    const Reader *reader = walk->reader;
    if (reader->range.axis == RANGE_BY_ID)
        return halve_between_ids(walk, err);
    Narrowing result = prove_axis(walk, err);
    if (result != NARROWED)
        return result;

    RangeKey high = reader->range.through;
    if (reader->range.axis == RANGE_BY_TIME && range_key_compare(high, RANGE_KEY_LAST) == 0) {
        Millis until = reader->spec->until;
        high = range_key_of_time(time_in_range(until) ? until : org_time(client_org(reader->client)));
    }
    return end_at(walk, range_key_between(reader->range.after, high));
}

static bool move_to_next_range(Walk *walk, Err *err)
{
    assert(walk->depth > 0);
    Reader *reader = walk->reader;
    reader->range.after = walk->ends[--walk->depth];
    if (walk->depth == 0)
        return true;
    reader->range.through = walk->ends[walk->depth - 1];
    return pager_flush(&reader->pager, &(ReadCursor){.range = reader->range}, err);
}

/* Without a cursor, the range is known to be too much. READ_TOO_MANY means that halving on this axis does not help. */
static ReadOutcome walk_axis(Reader *reader, const ReadCursor *cursor, Err *err)
{
    Walk walk = {.reader = reader, .ends = {RANGE_KEY_LAST}, .depth = 1};
    end_at(&walk, reader->range.through);
    for (; walk.depth > 0; cursor = &READ_FROM_START) {
        reader->range.through = walk.ends[walk.depth - 1];
        ReadOutcome outcome = cursor ? read_by_query(reader, cursor, err) : READ_TOO_MANY;
        if (outcome != READ_DONE && outcome != READ_TOO_MANY)
            return outcome;
        if (outcome == READ_TOO_MANY) {
            pager_rewind(&reader->pager);
            Narrowing result = narrow(&walk, err);
            if (result == NARROWED)
                continue;
            if (result != FOUND_EMPTY)
                return result == CANNOT_NARROW ? READ_TOO_MANY : READ_FAILED;
        }
        if (!move_to_next_range(&walk, err))
            return READ_FAILED;
    }
    return READ_DONE;
}

static Range all_on_next_axis(const ReadSpec *spec, RangeAxis axis)
{
    assert(axis != RANGE_BY_GUESSED_ID);
    Range range = {(RangeAxis)(axis + 1), RANGE_KEY_FIRST, RANGE_KEY_LAST};
    if (range.axis == RANGE_BY_TIME && !spec->stamp_field)
        range.axis = RANGE_BY_GUESSED_ID;
    if (range.axis == RANGE_BY_TIME && time_in_range(spec->from))
        range.after = range_key_of_time(spec->from - SECONDS(1));
    return range;
}

ReadOutcome read_by_ranges(Reader *reader, const ReadCursor *cursor, Err *err)
{
    reader->bulk_refused = true;
    reader->range = cursor->range;
    ReadOutcome outcome = READ_TOO_MANY;
    if (cursor->range.axis == RANGE_WHOLE)
        log_info("reading %s in ranges, since it is too much for one query: %s", reader->spec->object, err->message);
    else
        outcome = walk_axis(reader, cursor, err);

    while (outcome == READ_TOO_MANY && reader->range.axis != RANGE_BY_GUESSED_ID) {
        reader->range = all_on_next_axis(reader->spec, reader->range.axis);
        Err too_much = *err;
        outcome = walk_axis(reader, NULL, err);
        /* An org may refuse a guessed id as a bound, but that is not the cause to report. */
        if (outcome == READ_FAILED && reader->range.axis == RANGE_BY_GUESSED_ID &&
            strcasestr(err->message, "invalid ID field")) {
            *err = too_much;
            outcome = READ_TOO_MANY;
        }
    }
    reader->range = (Range){0};
    if (outcome != READ_TOO_MANY)
        return outcome;
    /* The cursor stays, so that the next attempt does not pay again for the ranges that worked. */
    err_record_context(err, "no narrower range helps");
    return READ_FAILED;
}
