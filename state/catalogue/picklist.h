/* _sfmirror_picklist: the values that each mirrored picklist field offers. */
#pragma once

#include "sinks/sink.h"

typedef struct {
    const char *field;
    PicklistValue entry;
} PicklistRow;

/* Those of one field stand together, in the picklist's order. */
typedef struct {
    PicklistRow *items;
    size_t count;
} PicklistRows;

/* None for a mirror of format 1. */
bool picklists_load(Sink *sink, const char *object, Arena *arena, PicklistRows *rows, Err *err);

/* Inside a transaction. Replaces the object's rows, unless they are these already. */
bool picklists_save(Sink *sink, const char *object, PicklistRows rows, Err *err);

/* Inside a transaction. */
bool picklist_remove(Sink *sink, const char *object, const char *field, Err *err);

/* The rows of one field. */
PicklistRows picklist_of(PicklistRows rows, const char *field);
