/* Finds the parts of a joined text. */
#include "schema/joined.h"

#include <strings.h>

static const char *const PEOPLE[] = {"Contact", "Lead", "User", "Individual"};
/* A Name does not hold the salutation. */
static const char *const PARTS_OF_NAME[] = {"FirstName", "MiddleName", "LastName", "Suffix"};
static const char *const PARTS_OF_FISCAL[] = {"FiscalYear", "FiscalQuarter"};

static bool is_same(const char *a, const char *b)
{
    return a && strcasecmp(a, b) == 0;
}

static bool excludes_any(const FieldFilter *filter)
{
    return filter && (filter->exclude.count > 0 || filter->hash.count > 0);
}

static bool conceals_part(const FieldFilter *filter, const char *object, const char *joined, const char *part)
{
    return patterns_match(filter->exclude, object, part, NULL) ||
           (patterns_match(filter->hash, object, part, NULL) && !patterns_match(filter->hash, object, joined, NULL));
}

const char *joined_excluded_part(const FieldFilter *filter, const Describe *describe, const char *field)
{
    for (size_t i = 0; excludes_any(filter) && i < describe->field_count; i++) {
        const Field *part = &describe->fields[i];

        if (is_same(part->compound, field) && !is_same(part->name, "Salutation") &&
            conceals_part(filter, describe->name, field, part->name))
            return part->name;
    }
    return NULL;
}

static bool has_name_parts(const Table *table)
{
    for (size_t i = FIRST_FIELD_COLUMN; i < table->column_count; i++)
        if (is_same(table->columns[i].field.compound, "Name"))
            return true;
    return strlist_has((StrList){PEOPLE, COUNT_OF(PEOPLE)}, table->object);
}

/* Account.LastName says that accounts have one, where *.LastName and Account.Last* do not. */
static bool is_spelled_out(StrList patterns, const char *object, const char *part)
{
    for (size_t i = 0; i < patterns.count; i++)
        if (pattern_is_literal(patterns.items[i]) && pattern_matches(patterns.items[i], object, part, NULL))
            return true;
    return false;
}

const char *joined_excluded_part_of_table(const FieldFilter *filter, const Table *table, const char *field)
{
    bool is_fiscal = is_same(field, "Fiscal") && is_same(table->object, "Opportunity");
    StrList parts = is_fiscal ? (StrList){PARTS_OF_FISCAL, COUNT_OF(PARTS_OF_FISCAL)}
                              : (StrList){PARTS_OF_NAME, COUNT_OF(PARTS_OF_NAME)};

    if (!excludes_any(filter) || !(is_fiscal || is_same(field, "Name")))
        return NULL;
    for (size_t i = 0; i < parts.count; i++)
        if (conceals_part(filter, table->object, field, parts.items[i]) &&
            (is_fiscal || has_name_parts(table) || is_spelled_out(filter->exclude, table->object, parts.items[i]) ||
             is_spelled_out(filter->hash, table->object, parts.items[i])))
            return parts.items[i];
    return NULL;
}

bool joined_filter_allows(const FieldFilter *filter, const Describe *describe, const Field *field)
{
    return filter_allows(filter, describe->name, field->name, field->compound) &&
           !joined_excluded_part(filter, describe, field->name);
}
