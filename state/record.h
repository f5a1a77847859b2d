/* Loads and saves a struct as a row of a bookkeeping table, from one list that pairs its members with columns. */
#pragma once

#include "sinks/portable_sql.h"

typedef enum {
    MEMBER_TEXT,   /* char *, owned */
    MEMBER_TIME,   /* Millis */
    MEMBER_NUMBER, /* int64_t */
    MEMBER_BOOL,   /* bool */
    MEMBER_FLAG,   /* bool, stored as one of two names */
    MEMBER_CHOICE, /* an enum, stored as one of the names */
} MemberKind;

typedef struct {
    const char *column;
    MemberKind kind;
    int since; /* the format that added the column; an earlier one reads as NULL */
    size_t offset;
    const char *const *names;
    size_t name_count;
} Member;

#define MEMBER(type, member, kind)                                                                                     \
    {                                                                                                                  \
#member, kind, 1, offsetof(type, member), NULL, 0                                                              \
    }
#define MEMBER_SINCE(format, type, member, kind)                                                                       \
    {                                                                                                                  \
#member, kind, format, offsetof(type, member), NULL, 0                                                         \
    }
#define NAMED_MEMBER(type, member, column, kind, names)                                                                \
    {                                                                                                                  \
        column, kind, 1, offsetof(type, member), names, COUNT_OF(names)                                                \
    }

typedef struct {
    const char *table;
    const char *const *keys; /* columns that the struct has no member for; the first is the primary key */
    size_t key_count;
    const Member *members;
    size_t member_count;
} RecordMapping;

/* Every row, in order of the primary key. A row's cells are its keys, then its members. */
bool records_select(Sink *sink, const RecordMapping *mapping, Arena *arena, QueryResult *rows, Err *err);

/* Fills a struct from one of those rows. */
void record_fill(const RecordMapping *mapping, const char *const *cells, void *record);

bool record_save(Sink *sink, const RecordMapping *mapping, const char *const *keys, const void *record, Err *err);

/* Both go by the members alone. A zeroed struct may be copied to. */
bool record_equal(const RecordMapping *mapping, const void *a, const void *b);
void record_copy(const RecordMapping *mapping, void *to, const void *from);

/* Frees the texts, and sets each member to nothing: NULL, TIME_NONE or 0. A zeroed struct may be cleared. */
void record_clear(const RecordMapping *mapping, void *record);
