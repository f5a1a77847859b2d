/* Salesforce's type names. */
#include "schema/type.h"

#include "base/alloc.h"
#include "base/str.h"

/* The first name of each type is the one that type_name gives. */
static const struct {
    const char *name;
    FieldType type;
} NAMES[] = {
    {"string", TYPE_TEXT},       {"reference", TYPE_ID},   {"id", TYPE_ID},          {"boolean", TYPE_BOOL},
    {"double", TYPE_NUMBER},     {"int", TYPE_NUMBER},     {"integer", TYPE_NUMBER}, {"long", TYPE_NUMBER},
    {"currency", TYPE_NUMBER},   {"percent", TYPE_NUMBER}, {"date", TYPE_DATE},      {"time", TYPE_TIME},
    {"datetime", TYPE_DATETIME}, {"anyType", TYPE_ANY},
};

FieldType type_to_read(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (str_is_any_case(str_of(name), NAMES[i].name))
            return NAMES[i].type;
    return TYPE_TEXT;
}

FieldType type_from_name(const char *name)
{
    FieldType type = type_to_read(name);

    return type == TYPE_ANY ? TYPE_TEXT : type;
}

const char *type_name(FieldType type)
{
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (NAMES[i].type == type)
            return NAMES[i].name;
    return "unknown";
}

static bool is_textual(FieldType type)
{
    return type == TYPE_TEXT || type == TYPE_ID || type == TYPE_ANY;
}

bool type_shares_storage(FieldType a, FieldType b)
{
    return a == b || (is_textual(a) && is_textual(b));
}

bool type_is_temporal(FieldType type)
{
    return type == TYPE_DATE || type == TYPE_TIME || type == TYPE_DATETIME;
}
