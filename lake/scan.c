/* Pages through a table by its key. */
#include "lake/scan.h"

#include <stdlib.h>

#include "lake/store/store.h"
#include "sinks/portable_sql.h"
#include "sinks/sql.h"

enum { FIRST_PAGE = 64, LEAST_PAGE = 8, MOST_KEYS = 8192, MOST_ROWS = 1024, PAGE_BYTES = 4 << 20, MOST_PARAMS = 4 };

typedef struct {
    const Scan *scan;
    bool whole_rows;
    KeySpan span;
    const char *listed; /* keys, for json_each; or NULL */
    RowVisitor *visit;
    void *context;

    size_t key_at, stamp_at, version_at; /* among a row's cells */
    char *last_key, *last_version;       /* of the page before */
    size_t limit;
    bool is_done;
} Pager;

typedef struct {
    Buf sql;
    const char *params[MOST_PARAMS];
    size_t param_count;
} Statement;

KeySpan span_of_range(const Manifest *manifest, size_t range)
{
    return (KeySpan){manifest->ranges[range].from,
                     range + 1 < manifest->range_count ? manifest->ranges[range + 1].from : NULL};
}

/* FNV-1a, and a mix that spreads it over all bits, since the hashes are summed. Manifests keep them: never change it.
 */
static uint64_t hash_texts(const char *const *texts, size_t count)
{
    uint64_t hash = UINT64_C(0xcbf29ce484222325);

    for (size_t i = 0; i < count; i++) {
        const char *next = texts[i] ? texts[i] : "";
        do
            hash = (hash ^ (unsigned char)*next) * UINT64_C(0x100000001b3);
        while (*next++);
        hash = (hash ^ hash >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
        hash = (hash ^ hash >> 27) * UINT64_C(0x94d049bb133111eb);
        hash ^= hash >> 31;
    }
    return hash;
}

static void add_column(Buf *sql, const char *before, const SourceTable *table, size_t column)
{
    buf_add_text(sql, before);
    sql_add_name(sql, table->columns[column].name);
}

static void add_param(Statement *statement, const char *before, const char *value, const char *after)
{
    statement->params[statement->param_count++] = value;
    buf_printf(&statement->sql, "%s$%zu%s", before, statement->param_count, after);
}

static void add_whole_key(Buf *sql, const char *before, const SourceTable *table)
{
    add_column(sql, before, table, table->key);
    if (table->version != NO_COLUMN)
        add_column(sql, ", ", table, table->version);
}

static void add_start(const Pager *pager, Statement *statement)
{
    const SourceTable *table = pager->scan->table;

    if (pager->last_key) {
        add_whole_key(&statement->sql, " WHERE (", table);
        add_param(statement, ") > (", pager->last_key, "");
        if (table->version != NO_COLUMN)
            add_param(statement, ", CAST(", pager->last_version, " AS bigint)");
        buf_add_char(&statement->sql, ')');
        return;
    }
    add_column(&statement->sql, " WHERE ", table, table->key);
    if (pager->span.from)
        add_param(statement, " >= ", pager->span.from, "");
    else
        buf_add_text(&statement->sql, " IS NOT NULL");
}

/* The span's end is a last cell, not a condition, which would tempt a planner to sort the whole span for each page. */
static void build_page_query(const Pager *pager, Statement *statement)
{
    const SourceTable *table = pager->scan->table;
    Buf *sql = &statement->sql;

    for (size_t i = 0; pager->whole_rows && i < table->column_count; i++)
        add_column(sql, i ? ", " : "SELECT ", table, i);
    if (!pager->whole_rows) {
        add_column(sql, "SELECT ", table, table->stamp);
        add_whole_key(sql, ", ", table);
    }
    if (pager->span.until) {
        add_column(sql, ", ", table, table->key);
        add_param(statement, " >= ", pager->span.until, "");
    }
    buf_add_text(sql, " FROM ");
    sql_add_name(sql, table->name);
    add_start(pager, statement);
    if (pager->listed) {
        add_column(sql, " AND ", table, table->key);
        add_param(statement, " IN (SELECT value FROM json_each(", pager->listed, "))");
    }
    add_whole_key(sql, " ORDER BY ", table);
    buf_printf(sql, " LIMIT %zu", pager->limit);
}

static bool visit_page(Pager *pager, const QueryResult *page, Err *err)
{
    pager->is_done = page->row_count < pager->limit;
    for (size_t i = 0; i < page->row_count; i++) {
        const char *const *cells = page->cells + i * page->column_count;
        const char *version = pager->version_at == NO_COLUMN ? NULL : cells[pager->version_at];
        const char *const identity[] = {cells[pager->key_at], cells[pager->stamp_at], version};
        ScannedRow row = {identity[0], identity[1], hash_texts(identity, COUNT_OF(identity)),
                          pager->whole_rows ? cells : NULL};

        if (pager->span.until && cell_bool(cells[page->column_count - 1])) {
            pager->is_done = true;
            break;
        }
        if (!pager->visit(pager->context, &row, err))
            return false;
        if (i + 1 == page->row_count) {
            xreplace(&pager->last_key, row.key);
            xreplace(&pager->last_version, version);
        }
    }
    return true;
}

static void adapt_limit(Pager *pager, size_t page_bytes)
{
    if (page_bytes < PAGE_BYTES / 2 && pager->limit < (pager->whole_rows ? MOST_ROWS : MOST_KEYS))
        pager->limit *= 2;
    for (; page_bytes > PAGE_BYTES && pager->limit > LEAST_PAGE; page_bytes /= 2)
        pager->limit /= 2;
}

static bool read_page(Pager *pager, Arena *arena, Err *err)
{
    Statement statement = {0};
    QueryResult page;

    if (cancel_raised(pager->scan->stop))
        return lake_fail(err, LAKE_PASSING, "stopped on request");
    build_page_query(pager, &statement);
    Query query = {buf_text(&statement.sql), statement.params, statement.param_count, 1};
    bool ok = sink_query(pager->scan->sink, &query, arena, &page, err) && visit_page(pager, &page, err);
    adapt_limit(pager, arena->used);
    buf_free(&statement.sql);
    return ok;
}

static bool read_pages(Pager pager, Err *err)
{
    const SourceTable *table = pager.scan->table;
    Arena arena = {0};
    bool ok = true;

    pager.stamp_at = pager.whole_rows ? table->stamp : 0;
    pager.key_at = pager.whole_rows ? table->key : 1;
    pager.version_at = pager.whole_rows || table->version == NO_COLUMN ? table->version : 2;
    for (pager.limit = FIRST_PAGE; ok && !pager.is_done; arena_reset(&arena))
        ok = read_page(&pager, &arena, err);
    arena_free(&arena);
    free(pager.last_key);
    free(pager.last_version);
    return ok;
}

bool scan_keys(const Scan *scan, KeySpan span, RowVisitor *visit, void *context, Err *err)
{
    return read_pages((Pager){.scan = scan, .span = span, .visit = visit, .context = context}, err);
}

bool scan_rows(const Scan *scan, KeySpan span, RowVisitor *visit, void *context, Err *err)
{
    return read_pages((Pager){.scan = scan, .whole_rows = true, .span = span, .visit = visit, .context = context}, err);
}

bool scan_listed_rows(const Scan *scan, const Str *keys, size_t count, RowVisitor *visit, void *context, Err *err)
{
    Arena arena = {0};
    const char *listed = param_ids(&arena, keys, count);
    bool ok = read_pages(
        (Pager){.scan = scan, .whole_rows = true, .listed = listed, .visit = visit, .context = context}, err);

    arena_free(&arena);
    return ok;
}

static bool add_to_digest(void *digest, const ScannedRow *row, Err *err)
{
    (void)err;
    digest_add(digest, row->hash);
    return true;
}

bool scan_digest(const Scan *scan, KeySpan span, Digest *out, Err *err)
{
    *out = (Digest){0};
    return scan_keys(scan, span, add_to_digest, out, err);
}

bool scan_count(const Scan *scan, int64_t *out, Err *err)
{
    Buf sql = {0};

    add_column(&sql, "SELECT count(", scan->table, scan->table->key);
    buf_add_text(&sql, ") FROM ");
    sql_add_name(&sql, scan->table->name);
    bool ok = sql_number(scan->sink, PLAIN_QUERY(buf_text(&sql)), out, err);
    buf_free(&sql);
    return ok;
}

bool scan_has_value_from_before(const Scan *scan, size_t column, Millis time, bool *out, Err *err)
{
    char stamp[TIME_TEXT_SIZE];
    Buf sql = {0};
    int64_t found = 0;

    time_format(time, stamp);
    buf_add_text(&sql, "SELECT 1 FROM ");
    sql_add_name(&sql, scan->table->name);
    add_column(&sql, " WHERE ", scan->table, column);
    add_column(&sql, " IS NOT NULL AND ", scan->table, scan->table->stamp);
    buf_add_text(&sql, " <= $1 LIMIT 1");
    bool ok = sql_number(scan->sink, QUERY(buf_text(&sql), stamp), &found, err);
    *out = found != 0;
    buf_free(&sql);
    return ok;
}
