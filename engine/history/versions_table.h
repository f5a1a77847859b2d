/* Makes an object's versions table, and keeps its columns in step with the object's own table, also while history is
 * off. Nothing is ever dropped. All that writes needs an open transaction. */
#pragma once

#include "engine/mirror.h"

static inline bool object_keeps_history(const Object *object)
{
    return object->versions.record.is_on;
}

/* Whether the run is to keep the object's history. One that only repairs leaves that as it is. */
bool history_is_wanted(const EngineOptions *options, const HistoryRecord *history, const char *object);

/* The stored name, or the one that it would get. */
const char *versions_table_name(const HistoryRecord *history, const Table *table, Arena *arena);

/* Fails unless the name is free, or the table that has it, which `facts` are of, is sfmirror's. */
bool versions_table_check(const HistoryRecord *history, const char *object, const char *name, const TableFacts *facts,
                          Err *err);

/* The same for an object that is about to get its table, if its history is wanted. Writes nothing. */
bool versions_table_check_new(Mirror *mirror, const Object *object, Err *err);

/* Makes the table or the columns that it lacks, and stores that history is on. */
bool versions_table_ensure(Mirror *mirror, Object *object, Err *err);

/* The layout of the table as it is now, good until the object's table next changes. NULL on failure. */
const Table *versions_table_layout(Mirror *mirror, Object *object, Err *err);

/* The columns of the versions table; none if the object has no such table. */
bool versions_table_columns(Mirror *mirror, const Object *object, Arena *arena, StrList *columns, Err *err);

/* Does to the versions table, if there is one, what a DDL_REPLACE_COLUMN or DDL_ENSURE_TABLE did to the object's. */
bool versions_table_evolve(Mirror *mirror, const Object *object, const Ddl *ddl, Err *err);

/* Erases a field's values from all versions, old copies included, if there are any. */
bool versions_table_clear_column(Mirror *mirror, const Object *object, const Column *column, Err *err);
