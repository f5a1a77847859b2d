/* A Shape says how mirrored tables and their columns are named and typed. Nothing else in the program spells such a
 * name or chooses a type: SQL takes both from a Table.
 *
 * A shape is asked for a name only when a table or column is first made. The name is then stored in the bookkeeping and
 * read back from there, so a change to these rules never loses a table. Every name fits in SQL_NAME_MAX bytes. */
#pragma once

#include "base/arena.h"
#include "schema/describe.h"

enum { SQL_NAME_MAX = 63 };

/* Starts the name of every table and index that is sfmirror's own. */
#define OWN_PREFIX "_sfmirror_"

/* A regular expression for the names that any shape gives to indexes. */
#define OWN_INDEX_PATTERN "^(" OWN_PREFIX "|hcu?_idx_)"

/* Every table starts with these fixed columns, in this order. For a new column on every row, add its place before
 * FIRST_FIELD_COLUMN and its line to OWN_COLUMNS in shape.c. The sinks then create it, and store the value that a
 * row has in that place. An older mirror lacks it, which the next start mends like any lost column. */
enum {
    COLUMN_ID,
    COLUMN_IS_DELETED,
    COLUMN_SYNCED_AT, /* the only one that a sink fills itself */
    COLUMN_TRANSACTION_KEY,
    COLUMN_COMMIT_AT,
    COLUMN_COMMIT_USER,
    COLUMN_COMMIT_NUMBER,
    COLUMN_SEQUENCE_NUMBER,
    FIRST_FIELD_COLUMN,

    /* From here to the fields, the columns are sfmirror's own, and stand for nothing in Salesforce. */
    FIRST_OWN_COLUMN = COLUMN_SYNCED_AT,
    /* These tell which event was last applied to the row. */
    FIRST_VERSION_COLUMN = COLUMN_TRANSACTION_KEY,
    LAST_VERSION_COLUMN = COLUMN_SEQUENCE_NUMBER,
};

/* A column's type in the target. Each sink has one table that spells them for its database. */
typedef enum {
    SQL_TEXT,
    SQL_ID, /* text that sorts by its bytes */
    SQL_BOOLEAN,
    SQL_FLAG, /* a boolean that is false, not NULL, in a new row that gives it no value */
    SQL_BIGINT,
    SQL_NUMERIC,
    SQL_DATE,
    SQL_TIME,
    SQL_TIMESTAMPTZ,
    SQL_VARCHAR,    /* of its field's length */
    SQL_VARCHAR_ID, /* SQL_ID, of 18 characters */
    SQL_INTEGER,
    SQL_DOUBLE,
    SQL_TIMESTAMP,        /* in UTC, with no zone */
    SQL_RISING_TIMESTAMP, /* the same, but an update to an earlier time leaves it as it is */
    SQL_SERIAL,           /* the primary key, from a sequence */
    SQL_TYPE_COUNT,
} SqlType;

typedef struct {
    const char *field;     /* the API name; for one of sfmirror's own, its name in SQL */
    const char *name;      /* in SQL */
    const char *type_name; /* as a describe would give it */
    SqlType sql_type;
} FixedColumn;

/* A companion is a column that another tool's tables have, and that holds nothing which sfmirror reads. It is none of a
 * Table's columns, and no row has a value for it: the sinks make it, and keep it in step. */
typedef enum {
    COMPANION_SERIAL,      /* numbered by the database when the row is inserted */
    COMPANION_UNUSED,      /* NULL */
    COMPANION_SYNCED_AT,   /* equal to COLUMN_SYNCED_AT */
    COMPANION_DELETED,     /* equal to COLUMN_IS_DELETED */
    COMPANION_LAST_CHANGE, /* the latest SystemModstamp or commit time that the row has had; indexed */
} CompanionKind;

typedef struct {
    const char *name;
    CompanionKind kind;
    SqlType sql_type;
    int length; /* of SQL_VARCHAR */
} Companion;

typedef struct {
    const Companion *items;
    size_t count;
} Companions;

/* How another tool shows a record's past: the names of a view of the versions table, and of its own columns. */
typedef struct {
    const char *schema_suffix; /* on PostgreSQL it has the table's name, in the mirror's schema with this ending */
    const char *name_suffix;   /* on SQLite */
    const char *start, *end, *active, *synced;
} HistoryView;

/* All that differs between shapes, other than names and types. */
typedef struct {
    const char *name; /* as in the setting */
    const char *tool; /* whose tables these are like, and may be: they can be adopted, and have narrow types. Or NULL */
    const char *tool_trigger_prefix; /* of that tool's own triggers, or NULL */
    Companions companions;
    const HistoryView *history_view; /* or NULL */
    bool needs_postgres;
    bool deletes_softly;      /* unless the setting says otherwise */
    bool rounds_numbers;      /* to doubles */
    bool has_per_user_fields; /* as columns that stay NULL */
} ShapeTraits;

typedef struct Shape Shape;

/* In the order of the setting's choices. */
typedef enum { SHAPE_SFMIRROR, SHAPE_FIVETRAN, SHAPE_HEROKU, SHAPE_COUNT } ShapeId;

const Shape *shape_of(ShapeId id);

/* NULL if there is none. */
const Shape *shape_named(const char *name);
const ShapeTraits *shape_traits(const Shape *shape);

/* The shape that docs/ describes: API names in lower case, and exact numbers. */
const Shape *shape_default(void);

const FixedColumn *shape_fixed_column(const Shape *shape, size_t column);
SqlType shape_sql_type(const Shape *shape, const Field *field);

/* In these three, `attempt` counts from 1, and each attempt gives another name: ask again while the name is taken. An
 * index is of COLUMN_ID, and so unique, or of any other `column`. */
const char *shape_table_name(const Shape *shape, const char *object, int attempt, Arena *arena);
const char *shape_column_name(const Shape *shape, const char *field, int attempt, Arena *arena);
const char *shape_index_name(const Shape *shape, const char *table_name, const char *column_name, size_t column,
                             int attempt, Arena *arena);

/* Where a retyped field's nth earlier column is kept: NAME__old1, in every shape. The suffix survives shortening. */
const char *shape_old_column_name(const char *column_name, int copy, Arena *arena);

/* TABLE__versions, in every shape. */
const char *shape_versions_name(const char *table_name, Arena *arena);
