/* Walks a table's key, and picks from each stretch its share of the sample. */
#include "engine/reads/sample.h"

#include <stdlib.h>

#include "salesforce/read/read.h"
#include "state/tables/sample.h"

enum {
    RANDOM_ROWS = 200,
    ROWS_PER_COLUMN = 3, /* of each CellKind, one from a stretch; with so many, the column is no longer looked at */
    CELLS_PER_STEP = 200000,
    CELLS_PER_LOOKUP = 5, /* what looking for its tombstone costs */
    CELLS_PER_ROW = 10,   /* what a row costs before any column is looked at */
};

struct Sample {
    Arena arena;
    Millis before;
    char *after; /* the last id looked at; NULL once the table's end is reached */
    size_t rows_passed, random_rows;
    unsigned (*picked)[CELL_KIND_COUNT]; /* how many rows, for each column that there was at the start */
    size_t column_count;

    const char **ids;
    size_t id_count, id_capacity;
    Map has_id;
};

/* The columns in which more cells of one kind are wanted. */
typedef struct {
    CellKind kind;
    size_t *columns;
    size_t count;
} Search;

bool sample_covers(const Column *column)
{
    return column->state == COLUMN_LIVE && column_is_written(column) && !column->field.derived;
}

Sample *sample_new(const ObjectRecord *record, Millis before)
{
    Sample *sample = xcalloc(1, sizeof *sample);

    sample->before = before;
    sample->after = xstrdup("");
    sample->column_count = record->table->column_count;
    sample->picked = arena_calloc(&sample->arena, sample->column_count, sizeof *sample->picked);
    return sample;
}

void sample_free(Sample *sample)
{
    if (!sample)
        return;
    map_free(&sample->has_id);
    arena_free(&sample->arena);
    free(sample->ids);
    free(sample->after);
    free(sample);
}

bool sample_is_chosen(const Sample *sample)
{
    return !sample->after;
}

StrList sample_ids(const Sample *sample)
{
    return (StrList){sample->ids, sample->id_count};
}

static void add_id(Sample *sample, const char *id)
{
    if (sample->id_count == READ_MAX_IDS || map_get(&sample->has_id, str_of(id)))
        return;
    id = arena_strdup(&sample->arena, id);
    sample->ids = xgrow(sample->ids, &sample->id_capacity, sample->id_count + 1, sizeof id);
    sample->ids[sample->id_count++] = id;
    map_put(&sample->has_id, str_of(id), sample);
}

/* Spreads the random rows evenly. The table's last stretch gets whatever is left. */
static bool pick_random(Sample *sample, Sink *sink, const Stretch *stretch, size_t table_rows, Arena *arena, Err *err)
{
    size_t due = sample->rows_passed >= table_rows ? RANDOM_ROWS : RANDOM_ROWS * sample->rows_passed / table_rows;
    StrList ids = {0};

    if (due > sample->random_rows && !stretch_pick_random(sink, stretch, due - sample->random_rows, arena, &ids, err))
        return false;
    for (size_t i = 0; i < ids.count; i++)
        add_id(sample, ids.items[i]);
    sample->random_rows += ids.count;
    return true;
}

static Search plan_search(const Sample *sample, const Table *table, CellKind kind, Arena *arena)
{
    Search search = {kind, arena_alloc(arena, sample->column_count * sizeof(size_t)), 0};

    for (size_t i = FIRST_FIELD_COLUMN; i < sample->column_count; i++) {
        const Column *column = &table->columns[i];

        if (sample_covers(column) && sample->picked[i][kind] < ROWS_PER_COLUMN &&
            (kind == CELL_FILLED || column->field.type == TYPE_ID))
            search.columns[search.count++] = i;
    }
    return search;
}

static bool pick_oldest(Sample *sample, Sink *sink, const Stretch *stretch, const Search *search, Arena *arena,
                        Err *err)
{
    const char **ids = arena_calloc(arena, search->count, sizeof *ids);

    if (!stretch_pick_oldest(sink, stretch, search->kind, search->columns, search->count, arena, ids, err))
        return false;
    for (size_t i = 0; i < search->count; i++) {
        if (ids[i]) {
            add_id(sample, ids[i]);
            sample->picked[search->columns[i]][search->kind]++;
        }
    }
    return true;
}

static size_t stamp_column_of(const ObjectRecord *record)
{
    size_t index = record->stamp_field ? table_find(record->table, record->stamp_field) : NO_COLUMN;

    return index != NO_COLUMN && record->table->columns[index].field.type == TYPE_DATETIME ? index : NO_COLUMN;
}

static bool take_stretch(Sample *sample, Sink *sink, const ObjectRecord *record, Arena *arena, Err *err)
{
    Stretch stretch = {.table = record->table,
                       .after = sample->after,
                       .stamp_column = stamp_column_of(record),
                       .before = sample->before};
    Search filled = plan_search(sample, record->table, CELL_FILLED, arena);
    Search dangling = plan_search(sample, record->table, CELL_DANGLING, arena);
    size_t most = CELLS_PER_STEP / (CELLS_PER_ROW + filled.count + CELLS_PER_LOOKUP * dangling.count);

    if (!stretch_find_end(sink, &stretch, most, arena, err))
        return false;
    sample->rows_passed += stretch.rows;

    bool is_last = stretch.rows < most;
    if (stretch.rows > 0 && !(pick_oldest(sample, sink, &stretch, &filled, arena, err) &&
                              pick_oldest(sample, sink, &stretch, &dangling, arena, err) &&
                              pick_random(sample, sink, &stretch, is_last ? 0 : (size_t)record->row_count, arena, err)))
        return false;
    xreplace(&sample->after, is_last ? NULL : stretch.last);
    return true;
}

bool sample_step(Sample *sample, Sink *sink, const ObjectRecord *record, Err *err)
{
    Arena arena = {0};
    bool ok = take_stretch(sample, sink, record, &arena, err);

    arena_free(&arena);
    return ok;
}
