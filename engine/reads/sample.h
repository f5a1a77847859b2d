/* The rows that a spot check reads: some at random; for each column some that have a value there, which a random
 * sample would miss in a sparse one; and for each lookup some that name a deleted record, since Salesforce clears those
 * silently. They are chosen in short steps, so that the stream never waits for a large table, and are few enough for
 * one read by id. */
#pragma once

#include "state/object.h"

typedef struct Sample Sample;

/* Of the rows that last changed before `before`. */
Sample *sample_new(const ObjectRecord *record, Millis before);
void sample_free(Sample *sample);

/* Looks through the next stretch of the table. Columns may have been added or changed since the last step. */
bool sample_step(Sample *sample, Sink *sink, const ObjectRecord *record, Err *err);

bool sample_is_chosen(const Sample *sample);
StrList sample_ids(const Sample *sample);

/* Whether a spot check compares the column. A refresh reads derived ones for every row. */
bool sample_covers(const Column *column);
