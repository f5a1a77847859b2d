#include "state/history/record.h"

#include "state/record.h"

static const char *const STATES[] = {"off", "on"};
static const char *const KEYS[] = {"object"};
static const Member MEMBERS[] = {
    MEMBER(HistoryRecord, table_name, MEMBER_TEXT),
    MEMBER(HistoryRecord, table_identity, MEMBER_TEXT),
    NAMED_MEMBER(HistoryRecord, is_on, "state", MEMBER_FLAG, STATES),
    MEMBER(HistoryRecord, lagging_until, MEMBER_TIME),
};
static const RecordMapping MAPPING = {"_sfmirror_history", KEYS, COUNT_OF(KEYS), MEMBERS, COUNT_OF(MEMBERS)};

void history_record_free(HistoryRecord *record)
{
    record_clear(&MAPPING, record);
}

bool histories_load(Sink *sink, Arena *arena, StoredHistory **histories, size_t *count, Err *err)
{
    QueryResult rows = {0};

    *count = 0;
    if (sink->format >= 2 && !records_select(sink, &MAPPING, arena, &rows, err))
        return false;
    *histories = arena_calloc(arena, rows.row_count, sizeof **histories);
    for (; *count < rows.row_count; ++*count) {
        const char *const *cells = rows.cells + *count * rows.column_count;

        (*histories)[*count].object = cells[0];
        record_fill(&MAPPING, cells, &(*histories)[*count].record);
    }
    return true;
}

bool history_save(Sink *sink, const char *object, const HistoryRecord *record, Err *err)
{
    return record_save(sink, &MAPPING, &object, record, err);
}
