/* What a sink can tell of a table that another tool made, for deciding whether it can be adopted. */
#pragma once

#include "base/str.h"
#include "schema/type.h"

typedef struct {
    const char *name;
    const char *type;     /* as the database spells it */
    unsigned field_types; /* a bit for each FieldType whose values it can hold, at once or when it is widened */
    bool has_default;     /* or is an identity */
    bool is_required;     /* NOT NULL */
    bool is_generated;
} SurveyedColumn;

typedef struct {
    const char *qualified_name; /* quoted, for SQL that is shown to the user */
    bool is_alterable;          /* by this role */
    SurveyedColumn *columns;    /* none unless it is a table */
    size_t column_count;
    StrList triggers;
} TableSurvey;

static inline unsigned field_type_bit(FieldType type)
{
    return 1U << type;
}

/* NULL if there is none. */
static inline const SurveyedColumn *survey_find(const TableSurvey *survey, const char *name)
{
    for (size_t i = 0; i < survey->column_count; i++)
        if (text_equal(survey->columns[i].name, name))
            return &survey->columns[i];
    return NULL;
}
