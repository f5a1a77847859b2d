#include "engine/history/next_versions.h"

#include "engine/history/recording.h"
#include "engine/history/versions_table.h"
#include "schema/history/versions.h"

bool next_versions_suit(const Object *object)
{
    return object->versions.doubts.count == 0 && !object->repairs.waiting && !history_doubts_object(object);
}

static bool sets_a_field(const Table *table, const Value *written)
{
    for (size_t i = FIRST_FIELD_COLUMN; written && i < table->column_count; i++)
        if (written[i].kind != VALUE_ABSENT)
            return true;
    return false;
}

bool next_versions_take(const Object *object, const Trail *trail)
{
    return trail->trust == TRAIL_SOUND && trail->count == 1 &&
           trail->steps[0].version.commit_at > object->versions.record.lagging_until &&
           sets_a_field(object->record.table, trail->steps[0].written);
}

static const Value *version_of(const Table *layout, const Value *written, Arena *arena)
{
    Value *version = arena_calloc(arena, layout->column_count, sizeof *version);

    for (size_t i = 0; i < versions_fields_end(layout); i++)
        if (!column_is_retired(&layout->columns[i]))
            version[i] = written[i];
    version[versions_column(layout, VERSION_VALID_FROM)] = written[COLUMN_COMMIT_AT];
    return version;
}

bool next_versions_write(Mirror *mirror, const PendingWrites *flushed, Err *err)
{
    const Table *layout = versions_table_layout(mirror, flushed->object, err);
    RowWrite *writes = arena_alloc(flushed->arena, flushed->count * sizeof *writes);
    size_t count = 0;

    if (!layout)
        return false;
    for (size_t i = 0; i < flushed->count; i++)
        if (flushed->rows[i]->outcome == OUTCOME_UPDATED)
            writes[count++] = (RowWrite){.kind = WRITE_PRESUMED,
                                         .values = version_of(layout, flushed->rows[i]->write, flushed->arena)};
    return count == 0 || sink_write(mirror->sink, layout, writes, count, flushed->arena, err);
}
