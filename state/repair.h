/* _sfmirror_repair: the rows that wait to be read from the org. */
#pragma once

#include "sinks/sink.h"

/* The one reason that casts no doubt on a row: it only asks what a deleted record was merged into. */
#define REPAIR_MAY_BE_MERGED "may_be_merged"

/* Inside a transaction. An id that is queued already keeps its first reason. */
bool repairs_add(Sink *sink, const char *object, const char *reason, const Str *ids, size_t count, Err *err);
bool repairs_remove(Sink *sink, const char *object, const Str *ids, size_t count, Err *err);

/* Queues every row of the table that is not flagged as deleted. */
bool repairs_add_table(Sink *sink, const Table *table, const char *reason, Err *err);

/* Queue the rows that the object's running read has not returned, and those touched since it was requested. */
bool repairs_add_unseen(Sink *sink, const Table *table, const char *reason, Err *err);
bool repairs_add_touched(Sink *sink, const Table *table, const char *reason, Err *err);

/* Queues the rows that have an unresolved rejection. */
bool repairs_add_rejected(Sink *sink, const char *object, Err *err);

bool repairs_clear(Sink *sink, const char *object, Err *err);

/* The first `limit` of the object's ids. */
bool repairs_peek(Sink *sink, const char *object, size_t limit, Arena *arena, StrList *ids, Err *err);

/* Which of these ids are queued, and which for any reason but one. */
bool repairs_among(Sink *sink, const char *object, const Str *ids, size_t count, Arena *arena, StrList *queued,
                   Err *err);
bool repairs_among_except(Sink *sink, const char *object, const char *reason, const Str *ids, size_t count,
                          Arena *arena, StrList *queued, Err *err);

/* The objects that have any row queued. */
bool repairs_objects(Sink *sink, Arena *arena, StrList *objects, Err *err);

/* Whether any of the object's rows is queued. */
bool repairs_exist(Sink *sink, const char *object, bool *any, Err *err);
bool repairs_count(Sink *sink, int64_t *count, Err *err);
