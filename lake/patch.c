/* Finds each of the mirror's rows in the range's files by its hash, which the files' row lists give. */
#include "lake/patch.h"

#include <stdlib.h>

#include "base/text/codec.h"
#include "lake/delta/vector.h"
#include "lake/parquet/bytes.h"

enum { MOST_MARKED_SHARE = 5, KEYS_AT_ONCE = 512 };

typedef struct {
    uint64_t hash;
    uint32_t file, row;
} Place;

typedef struct {
    bool *is_live; /* for each row: the mirror still has it so */
    int64_t live;
    bool is_kept;
} OldFile;

typedef struct {
    const Patch *patch;
    Arena arena;
    Place *places; /* in order of hash */
    size_t place_count;
    OldFile *old;

    Arena key_arena;
    Str keys[KEYS_AT_ONCE]; /* of rows to write, which have not been read yet */
    size_t key_count;
    DataFile *files;
    size_t file_count, file_capacity;
} Patcher;

static int compare_places(const void *a, const void *b)
{
    uint64_t first = ((const Place *)a)->hash, second = ((const Place *)b)->hash;

    return (first > second) - (first < second);
}

static const Place *find_place(const Patcher *patcher, uint64_t hash)
{
    return bsearch(&(Place){.hash = hash}, patcher->places, patcher->place_count, sizeof(Place), compare_places);
}

/* A file whose row list is lost or damaged gets no places, and so is written again. */
static bool load_places(Patcher *patcher, Err *err)
{
    const KeyRange *range = patcher->patch->old;
    Buf list = {0};
    bool ok = true;

    patcher->places = xmalloc(sizeof(Place));
    patcher->old = arena_calloc(&patcher->arena, range->file_count, sizeof(OldFile));
    for (uint32_t f = 0; ok && f < range->file_count; f++) {
        const DataFile *file = &range->files[f];

        if (!file->row_list.id)
            continue;
        if (!delta_table_get(patcher->patch->commit->table, FILE_ROW_LIST, file->row_list, &list, err)) {
            ok = lake_fault_is(err, LAKE_ABSENT) || lake_fault_is(err, LAKE_BAD_TABLE);
            continue;
        }
        patcher->old[f].is_live = arena_calloc(&patcher->arena, (size_t)file->rows, sizeof(bool));
        patcher->places = xrealloc(patcher->places, (patcher->place_count + (size_t)file->rows) * sizeof(Place));
        for (uint32_t row = 0; row < file->rows; row++)
            patcher->places[patcher->place_count++] = (Place){bytes_le64(list.data + row * sizeof(uint64_t)), f, row};
    }
    buf_free(&list);
    qsort(patcher->places, patcher->place_count, sizeof(Place), compare_places);
    return ok;
}

static bool note_live(void *context, const ScannedRow *row, Err *err)
{
    Patcher *patcher = context;
    const Place *place = find_place(patcher, row->hash);

    (void)err;
    if (place) {
        patcher->old[place->file].is_live[place->row] = true;
        patcher->old[place->file].live++;
    }
    return true;
}

/* Returns how many are kept. */
static size_t choose_files(Patcher *patcher, int64_t *rows_to_write)
{
    const KeyRange *range = patcher->patch->old;
    size_t kept = 0;

    *rows_to_write = patcher->patch->digest.rows;
    for (size_t f = 0; f < range->file_count; f++) {
        OldFile *file = &patcher->old[f];

        file->is_kept = (range->files[f].rows - file->live) * MOST_MARKED_SHARE < range->files[f].rows;
        *rows_to_write -= file->is_kept ? file->live : 0;
    }
    for (size_t f = range->file_count; f-- > 0;) {
        OldFile *file = &patcher->old[f];

        if (file->is_kept && file->live <= *rows_to_write) {
            file->is_kept = false;
            *rows_to_write += file->live;
        }
        kept += file->is_kept;
    }
    return kept;
}

static DataFile *add_file(Patcher *patcher)
{
    patcher->files = xgrow(patcher->files, &patcher->file_capacity, patcher->file_count + 1, sizeof(DataFile));
    return &patcher->files[patcher->file_count++];
}

static bool keep_file(Patcher *patcher, const DataFile *old, const OldFile *state, Err *err)
{
    DataFile *file = add_file(patcher);
    char sha256[SHA256_HEX_SIZE];
    Buf vector = {0};

    *file = *old;
    file->marked = file->rows - state->live;
    if (file->marked == 0) {
        file->vector = (FileRef){0};
        return true;
    }
    vector_write(state->is_live, (size_t)file->rows, &vector);
    sha256_hex(buf_str(&vector), sha256);
    bool ok = text_equal(sha256, old->vector.sha256) ||
              commit_put(patcher->patch->commit, FILE_VECTOR, buf_str(&vector), &file->vector, err);
    buf_free(&vector);
    return ok;
}

static bool is_in_kept_file(const Patcher *patcher, const ScannedRow *row)
{
    const Place *place = find_place(patcher, row->hash);

    return place && patcher->old[place->file].is_kept;
}

static bool write_row(void *context, const ScannedRow *row, Err *err)
{
    Patcher *patcher = context;
    DataWriter *writer = patcher->patch->writer;

    if (is_in_kept_file(patcher, row))
        return true;
    return (!data_writer_ends_before(writer, row) || data_writer_finish(writer, add_file(patcher), err)) &&
           data_writer_add(writer, row, err);
}

static bool write_queued(Patcher *patcher, Err *err)
{
    bool ok = scan_listed_rows(patcher->patch->scan, patcher->keys, patcher->key_count, write_row, patcher, err);

    patcher->key_count = 0;
    arena_reset(&patcher->key_arena);
    return ok;
}

/* A history table repeats a key, whose rows are all read together. */
static bool queue_row(void *context, const ScannedRow *row, Err *err)
{
    Patcher *patcher = context;

    if (is_in_kept_file(patcher, row) ||
        (patcher->key_count > 0 && str_is(patcher->keys[patcher->key_count - 1], row->key)))
        return true;
    if (patcher->key_count == KEYS_AT_ONCE && !write_queued(patcher, err))
        return false;
    patcher->keys[patcher->key_count++] = str_of(arena_strdup(&patcher->key_arena, row->key));
    return true;
}

static bool write_files(Patcher *patcher, Err *err)
{
    const Patch *patch = patcher->patch;
    int64_t rows_to_write;

    if (choose_files(patcher, &rows_to_write) == 0)
        return true;
    for (size_t f = 0; f < patch->old->file_count; f++)
        if (patcher->old[f].is_kept && !keep_file(patcher, &patch->old->files[f], &patcher->old[f], err))
            return false;
    if (rows_to_write == 0)
        return true;
    return scan_keys(patch->scan, patch->span, queue_row, patcher, err) && write_queued(patcher, err) &&
           data_writer_finish(patch->writer, add_file(patcher), err);
}

bool patch_range(const Patch *patch, KeyRange *out, Err *err)
{
    Patcher patcher = {.patch = patch};
    bool ok = load_places(&patcher, err) && scan_keys(patch->scan, patch->span, note_live, &patcher, err) &&
              write_files(&patcher, err);
    DataFile *files = arena_calloc(&patch->commit->table->arena, patcher.file_count, sizeof *files);

    for (size_t f = 0; f < patcher.file_count; f++)
        files[f] = patcher.files[f];
    *out = (KeyRange){patch->old->from, patch->digest, files, patcher.file_count};
    free(patcher.files);
    free(patcher.places);
    arena_free(&patcher.key_arena);
    arena_free(&patcher.arena);
    return ok;
}
