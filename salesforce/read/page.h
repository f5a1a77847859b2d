/* What a read hands over. A page owns all that it points to, so it can pass to another thread. */
#pragma once

#include "schema/value.h"

/* About a megabyte of records at most. It may have none, and only bring a cursor or the total. */
typedef struct {
    Arena arena;
    Value *values; /* row_count rows of field_count values, converted; each id is a valid one of 18 characters */
    size_t row_count;
    const char *cursor;     /* resumes the read with nothing after this page missed; NULL if there is no newer one */
    bool may_repeat;        /* it may hold records that an earlier page has held */
    int64_t rows_withdrawn; /* so many of the earlier pages' rows are asked for again, and should not be counted */
    int64_t total;          /* how many records the whole read is expected to give; -1 if that is not known */
} ReadPage;

/* Frees the page itself as well as its arena. */
void read_page_free(ReadPage *page);

/* Takes the page over. Returning false ends the read, with ORG_CANCELLED. */
typedef bool (*ReadHandler)(void *context, ReadPage *page);
