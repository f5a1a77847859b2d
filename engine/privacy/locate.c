#include "engine/privacy/locate.h"

#include "state/tables/rows.h"

enum { PREFIX_LENGTH = 3 };

typedef struct {
    Mirror *mirror;
    Arena *arena;
    const Str *ids;
    size_t count;
    Located *located;
    Map by_id;
    Map owners; /* from a prefix to the name of its object, or to SHARED */
} Search;

/* All field-history objects have one prefix, for instance. */
static char SHARED[] = "";

static void note_prefix(Search *search, const char *id_or_prefix, const char *object)
{
    Str prefix = {id_or_prefix, strnlen(id_or_prefix, PREFIX_LENGTH)};
    const char *owner = map_get(&search->owners, prefix);

    map_put(&search->owners, prefix,
            owner && !text_equal(owner, object) ? SHARED : arena_strdup(search->arena, object));
}

static bool find_rows(Search *search, const Table *table, const char *prefix, Err *err)
{
    Str *ids = arena_calloc(search->arena, search->count, sizeof *ids);
    Str *found = NULL;
    size_t count = 0;

    for (size_t i = 0; i < search->count; i++)
        if (strncmp(search->ids[i].data, prefix, PREFIX_LENGTH) == 0)
            ids[count++] = search->ids[i];
    if (count > 0 &&
        !rows_matching(search->mirror->sink, table, COLUMN_ID, ids, count, search->arena, &found, NULL, &count, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        RecordRef *record = map_get(&search->by_id, found[i]);

        search->located->with_rows += !record->object;
        record->object = table->object;
    }
    return true;
}

/* A table that only `apply` has written has no stored prefix, but its rows show it. */
static bool search_table(Search *search, const ObjectRecord *record, Err *err)
{
    Sink *sink = search->mirror->sink;
    const Table *table = record->table;
    TableFacts facts = {0};
    StrList prefixes = {0};

    if (record->key_prefix)
        note_prefix(search, record->key_prefix, table->object);
    if (!sink_inspect(sink, table->name, NULL, search->arena, &facts, err) ||
        (strlist_has(facts.columns, table->columns[COLUMN_ID].name) &&
         !rows_id_prefixes(sink, table, search->arena, &prefixes, err)))
        return false;
    for (size_t i = 0; i < prefixes.count; i++) {
        note_prefix(search, prefixes.items[i], table->object);
        if (!find_rows(search, table, prefixes.items[i], err))
            return false;
    }
    return true;
}

static bool search_bookkeeping(Search *search, Err *err)
{
    RecordRef *traces = NULL;
    size_t count = 0;

    if (!erased_find_traces(search->mirror->sink, search->ids, search->count, search->arena, &traces, &count, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        RecordRef *record = map_get(&search->by_id, str_of(traces[i].id));

        if (!record->object && mirror_find(search->mirror, traces[i].object))
            record->object = traces[i].object;
    }
    return true;
}

/* An id that fails its own checksum was mistyped, and erasing it would leave the record that was meant. */
static bool has_right_checksum(Str id)
{
    char whole[ID_SIZE];

    return id_normalize((Str){id.data, ID_LENGTH - 3}, whole) && str_is(id, whole);
}

static bool settle_by_prefix(const Search *search, RecordRef *record, Err *err)
{
    const char *owner = map_get(&search->owners, (Str){record->id, PREFIX_LENGTH});

    if (!has_right_checksum(str_of(record->id))) {
        err_record(err, ERR_INPUT, 0,
                   "%s is in no table, and its last three characters do not fit the rest, so nothing was erased",
                   record->id);
        return err_hint(err, "copy the id again");
    }
    if (!owner || owner == SHARED) {
        err_record(err, ERR_INPUT, 0, "%s is in no table, and %s ids that start with %.3s, so nothing was erased",
                   record->id, owner ? "several mirrored objects have" : "no mirrored object has", record->id);
        return err_hint(err, "check the id, or leave it out");
    }
    record->object = owner;
    return true;
}

bool locate_records(Mirror *mirror, const Str *ids, size_t count, Arena *arena, Located *located, Err *err)
{
    Search search = {.mirror = mirror, .arena = arena, .ids = ids, .count = count, .located = located};
    bool ok = true;

    *located = (Located){.records = arena_calloc(arena, count, sizeof(RecordRef))};
    for (size_t i = 0; i < count; i++) {
        located->records[i].id = ids[i].data;
        map_put(&search.by_id, ids[i], &located->records[i]);
    }
    for (size_t i = 0; ok && i < mirror->object_count; i++)
        ok = search_table(&search, &mirror->objects[i]->record, err);
    ok = ok && search_bookkeeping(&search, err);
    for (size_t i = 0; ok && i < count; i++)
        ok = located->records[i].object || settle_by_prefix(&search, &located->records[i], err);
    map_free(&search.by_id);
    map_free(&search.owners);
    return ok;
}
