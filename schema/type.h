/* How a Salesforce field is stored. */
#pragma once

#include <stdbool.h>

typedef enum {
    TYPE_UNKNOWN, /* nothing says; never a column's type */
    TYPE_TEXT,
    TYPE_ID,
    TYPE_BOOL,
    TYPE_NUMBER,
    TYPE_DATE,
    TYPE_TIME,
    TYPE_DATETIME,
} FieldType;

/* From a describe's type name, such as "currency". A name that is not known gives TYPE_TEXT. */
FieldType type_from_name(const char *name);

/* A describe's name for the type, which type_from_name maps back: "string", "reference", "double" and so on. */
const char *type_name(FieldType type);

/* Whether a column of one type can go on holding the other: they are equal, or are text and id. */
bool type_shares_storage(FieldType a, FieldType b);

bool type_is_temporal(FieldType type);
