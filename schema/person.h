/* A person's Name. Events carry only its parts, so the mirror joins them until a read brings the org's own spelling. */
#pragma once

#include "schema/table.h"

#define PERSON_NAME "Name"

enum { PERSON_JOINED_PARTS = 4 };

/* Where a table keeps them; NO_COLUMN for what it lacks. */
typedef struct {
    size_t name;
    size_t parts[PERSON_JOINED_PARTS]; /* in the order of joining; the salutation is left out */
} PersonColumns;

bool person_is_name_part(const char *field);
PersonColumns person_columns(const Table *table);

/* The parts that are set, joined with spaces; NULL if there are none. */
Value person_join(const Value parts[PERSON_JOINED_PARTS], Arena *arena);

/* Whether a row's Name is just its parts joined. The row must hold them. */
bool person_name_is_joined(const PersonColumns *columns, const Value *row, Arena *arena);
