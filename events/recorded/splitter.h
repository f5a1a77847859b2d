/* Cuts a stream of text into JSON values, and finds its way on after a broken one. It does no I/O.
 * The brackets and commas of top-level arrays are passed over, so that each element is a value of its own. */
#pragma once

#include "base/json/json.h"

/* In one value. Parsing takes far more memory for each than its text does. */
enum { SPLITTER_MAX_ITEMS = 2000000 };

typedef enum {
    SPLIT_VALUE,
    SPLIT_BROKEN, /* err says why */
    SPLIT_MORE,   /* append to `input`, or set `ended`, and call again */
    SPLIT_END,
} SplitStep;

typedef struct {
    Json *json;    /* the caller's to free */
    Str text;      /* valid until the next call; at most EVENT_MAX_BYTES */
    size_t line;   /* on which it starts, or has its fault */
    bool is_stray; /* it is not even the start of a value */
} Piece;

/* How far the search for a value's end has come. */
typedef struct {
    size_t length, items;
    unsigned depth;
    uint64_t arrays; /* a bit for each open bracket that is an array's, the innermost lowest */
    bool in_string, escaped;
    char previous; /* outside strings, and not white space */
} ValueScan;

typedef enum { SKIP_NOTHING, SKIP_LINE, SKIP_BLOCK } Skip;

/* A zeroed Splitter is ready to use. Release `input` with buf_free. */
typedef struct {
    Buf input;
    bool ended;

    size_t at; /* in input */
    size_t newlines, indent;
    bool past_indent;
    ValueScan scan;

    unsigned open_arrays;
    size_t array_line;
    bool array_has_values, last_was_broken;

    /* A broken value is reported once its end is found, so that all of its text can be kept. */
    Skip skip;
    size_t skip_indent;
    bool holding;
    size_t held_from;
    Piece held;
    Err held_err;
} Splitter;

SplitStep splitter_next(Splitter *splitter, Piece *piece, Err *err);

/* After SPLIT_MORE: whether part of a value has arrived. */
bool splitter_is_mid_value(const Splitter *splitter);

size_t splitter_line(const Splitter *splitter);
