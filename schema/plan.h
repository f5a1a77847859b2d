/* What must change for a table to match a describe. A pure comparison: nothing here touches a database. */
#pragma once

#include "schema/filter.h"
#include "schema/table.h"

typedef enum {
    STEP_ADD,      /* a new column */
    STEP_RETYPE,   /* another SQL type: the old column is kept under another name */
    STEP_RELOAD,   /* another Salesforce type in the same SQL type; converting may have changed values silently */
    STEP_RESTORE,  /* a retired field is back */
    STEP_RETIRE,   /* the field was removed or hidden */
    STEP_ANNOTATE, /* only what is known about the field changed, such as its label */
} StepKind;

typedef struct {
    StepKind kind;
    size_t column; /* NO_COLUMN for STEP_ADD */
    Field field;   /* as it is to be; borrowed */
    int typed_by;  /* as in Column */
} Step;

/* A zeroed Plan is empty. */
typedef struct {
    Step *steps;
    size_t count, capacity;
} Plan;

/* Fields that the filter leaves out count as absent. A column that only events brought, and that the describe lacks,
 * is retired only if `describe_is_current`. */
Plan plan_make(const Table *table, const Describe *describe, const FieldFilter *filter, bool describe_is_current);

/* Whether it takes a STEP_RETYPE for the column to hold the field. */
bool plan_needs_new_column(const Column *column, const Field *field);

void plan_add(Plan *plan, Step step);
size_t plan_count(const Plan *plan, StepKind kind);
void plan_free(Plan *plan);
