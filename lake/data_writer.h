/* Turns the mirror's rows into a commit's data files, one after another. */
#pragma once

#include "lake/delta/commit.h"
#include "lake/scan.h"

/* A file is full at this size, or at the writer's number of rows. */
enum { FULL_FILE_BYTES = 16 << 20 };

typedef struct DataWriter DataWriter;

/* The manifest gives the columns, which are the source's, and says whether files need a row list. Both arguments must
 * outlive the writer. */
DataWriter *data_writer_new(Commit *commit, const Manifest *manifest, int64_t file_rows);
void data_writer_free(DataWriter *writer);

/* Fails with LAKE_MISFIT for a number that its column's type cannot hold. After a failure the writer can only be freed.
 */
bool data_writer_add(DataWriter *writer, const ScannedRow *row, Err *err);

/* Of the rows in the file that is under way. */
Digest data_writer_digest(const DataWriter *writer);

/* Whether that file should end before this row: it is full, and no row of it has the same key. */
bool data_writer_ends_before(const DataWriter *writer, const ScannedRow *row);

/* Stores that file, which must have a row. `out` lives in the table's arena. */
bool data_writer_finish(DataWriter *writer, DataFile *out, Err *err);

/* The failure for a value that no type of its column can hold, as only a hand in the mirror can put there. */
bool fail_unfit_value(const char *key, const DeltaColumn *column, Err *err);
