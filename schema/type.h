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
    TYPE_ANY, /* anyType, whose values each have a type of their own; it is read as this, and its column is text */
} FieldType;

/* From a describe's type name, such as "currency". A name that is not known gives TYPE_TEXT. */
FieldType type_from_name(const char *name);

/* The same, except that anyType gives TYPE_ANY. */
FieldType type_to_read(const char *name);

/* A describe's name for the type, which type_to_read maps back: "string", "reference", "double" and so on. */
const char *type_name(FieldType type);

/* Whether a column of one type can go on holding the other: they are equal, or both are stored as text. */
bool type_shares_storage(FieldType a, FieldType b);

bool type_is_temporal(FieldType type);
