/* CSV by libcsv, with columns matched to fields by the header's names. */
#include "salesforce/read/bulk/csv_rows.h"

#include <csv.h>
#include <stdlib.h>

#include "salesforce/fault.h"

enum { BUFFER_STEP_BYTES = 64 * 1024, MAX_COLUMNS = 32 * 1024 };

static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";

typedef enum {
    READING_HEADER,
    READING_ROWS,
    READING_FAILED, /* libcsv's callbacks cannot stop it, so they do nothing from then on */
} CsvStage;

struct CsvRows {
    struct csv_parser parser;
    Pager *pager;
    Err *err;
    CsvStage stage;
    size_t start_bytes_seen;

    size_t *field_of_column;
    size_t column_count, column_capacity;

    Value *row;
    size_t column;
    int64_t row_count;
};

static int is_never_space(unsigned char byte)
{
    (void)byte;
    return 0;
}

CsvRows *csv_rows_new(Pager *pager)
{
    CsvRows *rows = xcalloc(1, sizeof *rows);
    rows->pager = pager;
    csv_init(&rows->parser, CSV_STRICT | CSV_STRICT_FINI);
    csv_set_space_func(&rows->parser, is_never_space);
    csv_set_blk_size(&rows->parser, BUFFER_STEP_BYTES);
    return rows;
}

void csv_rows_free(CsvRows *rows)
{
    csv_free(&rows->parser);
    free(rows->field_of_column);
    free(rows);
}

static bool fail_malformed(Err *err, const char *how)
{
    return org_fail(err, ORG_PASSING, "a Bulk result is not the CSV that was expected: %s", how);
}

static bool fail_field_size(Err *err)
{
    return org_fail(err, ORG_LASTING, "a CSV field is over the limit of %d MB", CSV_MAX_FIELD_BYTES >> 20);
}

static bool add_column(CsvRows *rows, Str name)
{
    if (rows->column_count == MAX_COLUMNS)
        return org_fail(rows->err, ORG_PASSING, "a CSV header is over the limit of %d columns", MAX_COLUMNS);
    rows->field_of_column =
        xgrow(rows->field_of_column, &rows->column_capacity, rows->column_count + 1, sizeof *rows->field_of_column);
    rows->field_of_column[rows->column_count++] = pager_find_field(rows->pager, name);
    return true;
}

static bool end_header(CsvRows *rows)
{
    const ReadSpec *spec = rows->pager->spec;
    for (size_t field = 0; field < spec->field_count; field++) {
        size_t column = 0;
        while (column < rows->column_count && rows->field_of_column[column] != field)
            column++;
        if (column == rows->column_count && field == 0)
            return fail_malformed(rows->err, "it has no Id column");
        if (column == rows->column_count)
            return org_fail(rows->err, ORG_BAD_FIELD, "a Bulk result lacks the column %s", spec->fields[field].name);
    }
    rows->stage = READING_ROWS;
    return true;
}

static bool add_cell(CsvRows *rows, Str text)
{
    if (text.len > CSV_MAX_FIELD_BYTES)
        return fail_field_size(rows->err);
    if (rows->column == rows->column_count)
        return fail_malformed(rows->err, "a row has more cells than the header");
    if (rows->column == 0)
        rows->row = pager_begin_row(rows->pager, rows->err);
    if (!rows->row)
        return false;
    size_t field = rows->field_of_column[rows->column++];
    if (field != NO_FIELD)
        rows->row[field] = pager_convert(rows->pager, field, (Raw){RAW_TEXT, text});
    return true;
}

static bool end_row(CsvRows *rows)
{
    if (rows->column != rows->column_count)
        return fail_malformed(rows->err, "a row has fewer cells than the header");
    rows->column = 0;
    rows->row_count++;
    return pager_end_row(rows->pager, rows->err);
}

static void on_cell(void *bytes, size_t length, void *context)
{
    CsvRows *rows = context;
    Str text = {bytes ? bytes : "", length};
    if (rows->stage != READING_FAILED && !(rows->stage == READING_ROWS ? add_cell(rows, text) : add_column(rows, text)))
        rows->stage = READING_FAILED;
}

static void on_line_end(int terminator, void *context)
{
    (void)terminator;
    CsvRows *rows = context;
    if (rows->stage != READING_FAILED && !(rows->stage == READING_ROWS ? end_row(rows) : end_header(rows)))
        rows->stage = READING_FAILED;
}

static Str without_byte_order_mark(CsvRows *rows, Str chunk)
{
    while (rows->start_bytes_seen < strlen(BYTE_ORDER_MARK) && chunk.len > 0) {
        if (chunk.data[0] == BYTE_ORDER_MARK[rows->start_bytes_seen++])
            chunk = (Str){chunk.data + 1, chunk.len - 1};
        else
            rows->start_bytes_seen = strlen(BYTE_ORDER_MARK);
    }
    return chunk;
}

bool csv_rows_feed(void *context, Str chunk, Err *err)
{
    CsvRows *rows = context;
    rows->err = err;
    chunk = without_byte_order_mark(rows, chunk);
    size_t parsed = csv_parse(&rows->parser, chunk.data, chunk.len, on_cell, on_line_end, rows);
    if (rows->stage == READING_FAILED)
        return false;
    if (parsed != chunk.len)
        return fail_malformed(err, "a quote is out of place");
    return csv_get_buffer_size(&rows->parser) <= CSV_MAX_FIELD_BYTES + 2 * BUFFER_STEP_BYTES || fail_field_size(err);
}

bool csv_rows_finish(CsvRows *rows, int64_t *count, Err *err)
{
    rows->err = err;
    if (csv_fini(&rows->parser, on_cell, on_line_end, rows) != 0)
        return fail_malformed(err, "it ends inside a cell");
    *count = rows->row_count;
    return rows->stage != READING_FAILED;
}
