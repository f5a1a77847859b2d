/* Shorthand for the portable SQL that the bookkeeping is written in. A param_ function gives a value
 * as both databases take it, and a cell_ function reads one back, giving 0, false or TIME_NONE for NULL. */
#pragma once

#include "sinks/sink.h"

/* A Query that runs once, from its SQL and one or more parameters. */
#define QUERY(text, ...)                                                                                               \
    (&(Query){text, (const char *const[]){__VA_ARGS__}, sizeof((const char *const[]){__VA_ARGS__}) / sizeof(char *), 1})
#define PLAIN_QUERY(text) (&(Query){text, NULL, 0, 1})

/* The ids in $2, for use after IN. */
#define LISTED_IDS "(SELECT value FROM json_each($2))"

/* Follows a mirrored table's id where it is compared with another table's. An adopted column may have a collation of
 * its own, as Heroku Connect's has, and PostgreSQL will not choose between two. */
#define BYTEWISE " COLLATE BINARY"

bool sql_run(Sink *sink, const Query *query, Err *err);

/* The first cell as a number; 0 if it is NULL or there is no row. */
bool sql_number(Sink *sink, const Query *query, int64_t *out, Err *err);

/* How many rows the statement changed. */
bool sql_changed(Sink *sink, const Query *query, int64_t *out, Err *err);

/* The first column of every row. */
bool sql_column(Sink *sink, const Query *query, Arena *arena, StrList *out, Err *err);

/* Runs a statement whose $1 is an object and whose $2 is a list of ids, unless there are none. */
bool sql_run_on_ids(Sink *sink, const char *sql, const char *object, const Str *ids, size_t count, Err *err);

const char *param_number(Arena *arena, int64_t number);
const char *param_time(Arena *arena, Millis time);
const char *param_bool(bool truth);

/* For json_each. */
const char *param_ids(Arena *arena, const Str *ids, size_t count);

int64_t cell_number(const char *cell);
Millis cell_time(const char *cell);
bool cell_bool(const char *cell);

/* The index of the cell's text among `names`, or `otherwise`. */
int cell_choice(const char *cell, const char *const *names, size_t count, int otherwise);
