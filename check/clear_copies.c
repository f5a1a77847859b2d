#include "check/clear_copies.h"

#include <assert.h>

#include "schema/joined.h"
#include "schema/name.h"
#include "schema/privacy/field_history.h"
#include "schema/privacy/hashing.h"

static const char CLEAR_COPIES[] = "clear copies";

/* "hashed", "excluded", or NULL for a field that is stored in the clear. The describe may be NULL. */
static const char *concealment_of(const FieldFilter *filter, const char *object, const Describe *describe,
                                  const Field *field)
{
    if (describe ? !joined_filter_allows(filter, describe, field) : !filter_allows(filter, object, field->name, NULL))
        return "excluded";
    return hashing_covers(filter, object, field) ? "hashed" : NULL;
}

static const Describe *describe_named(const Checker *checker, const char *object)
{
    for (size_t i = 0; i < checker->org_facts.count; i++)
        if (str_is_any_case(str_of(object), checker->org_facts.objects[i].name))
            return checker->org_facts.objects[i].describe;
    return NULL;
}

static const Field *field_named(const Describe *describe, Str name)
{
    for (size_t i = 0; describe && i < describe->field_count; i++)
        if (str_is_any_case(name, describe->fields[i].name))
            return &describe->fields[i];
    return NULL;
}

static bool is_in_clear(const FieldFilter *filter, const Describe *describe, const char *name)
{
    const Field *field = field_named(describe, str_of(name));

    return field && !concealment_of(filter, describe->name, describe, field);
}

static void check_field_history(Checker *checker, const Describe *history, const Describe *describe)
{
    const FieldFilter *filter = &checker->engine.filter;
    const char *copy = is_in_clear(filter, history, "OldValue")   ? "OldValue"
                       : is_in_clear(filter, history, "NewValue") ? "NewValue"
                                                                  : NULL;

    for (size_t i = 0; copy && i < describe->field_count; i++) {
        const Field *field = &describe->fields[i];
        const char *concealment = concealment_of(filter, describe->name, describe, field);

        if (!concealment)
            continue;
        check_report(checker, CHECK_WARNING, CLEAR_COPIES,
                     arena_printf(&checker->arena, "add %s.OldValue and %s.NewValue to hash or exclude", history->name,
                                  history->name),
                     "%s.%s holds in the clear the values of tracked fields, and %s.%s is %s", history->name, copy,
                     describe->name, field->name, concealment);
        return;
    }
}

/* Where the object on this side is not described, the relationship's name is the best guess: Account, Invoice__r. */
static const char *related_object(const Describe *describe, Str relationship, Arena *arena)
{
    for (size_t i = 0; describe && i < describe->field_count; i++) {
        const Field *field = &describe->fields[i];

        if (field_notes(field).relationship && field_notes(field).refers_to &&
            str_is_any_case(relationship, field_notes(field).relationship))
            return field_notes(field).refers_to;
    }
    return str_ends_with(relationship, "__r")
               ? arena_printf(arena, "%.*sc", (int)relationship.len - 1, relationship.data)
               : arena_text(arena, relationship);
}

/* `path` is a word of the formula: Email, Account.Owner.Phone, or a function's name. True if it was warned of. */
static bool check_path(Checker *checker, const Describe *home, const Field *formula, Str path)
{
    const Describe *describe = home;
    const char *object = home->name;
    Str name = path;

    for (Str step; str_split(&path, '.', &step); name = step) {
        if (step.data == name.data)
            continue;
        object = related_object(describe, name, &checker->arena);
        describe = describe_named(checker, object);
    }

    const Field *field = describe ? field_named(describe, name) : &(Field){.name = arena_text(&checker->arena, name)};
    const char *concealment = field ? concealment_of(&checker->engine.filter, object, describe, field) : NULL;
    if (concealment)
        check_report(checker, CHECK_WARNING, CLEAR_COPIES,
                     arena_printf(&checker->arena, "add %s.%s to hash or exclude", home->name, formula->name),
                     "the formula %s.%s is stored in the clear, and names %s.%s, which is %s", home->name,
                     formula->name, object, field->name, concealment);
    return concealment != NULL;
}

/* The length of the text, the comment or the word that `at` starts with; else 1. */
static size_t token_length(const char *at)
{
    size_t len = 1;

    if (*at == '"' || *at == '\'') {
        while (at[len] && at[len] != *at)
            len += at[len] == '\\' && at[len + 1] ? 2 : 1;
        return len + (at[len] != '\0');
    }
    if (strncmp(at, "/*", 2) == 0)
        return strstr(at + 2, "*/") ? (size_t)(strstr(at + 2, "*/") - at) + 2 : strlen(at);
    while ((ascii_is_letter(*at) || *at == '$') && (ascii_is_alphanumeric(at[len]) || at[len] == '_' || at[len] == '.'))
        len++;
    return len;
}

static void check_formula(Checker *checker, const Describe *describe, const Field *formula)
{
    for (const char *at = field_notes(formula).formula_text; *at; at += token_length(at))
        if (ascii_is_letter(*at) && check_path(checker, describe, formula, (Str){at, token_length(at)}))
            return;
}

static void check_object(Checker *checker, const Describe *describe)
{
    for (size_t i = 0; i < describe->field_count; i++) {
        const Field *field = &describe->fields[i];

        if (field_notes(field).formula_text &&
            !concealment_of(&checker->engine.filter, describe->name, describe, field))
            check_formula(checker, describe, field);
    }
    for (size_t i = 0; i < checker->org_facts.count; i++) {
        const Describe *history = checker->org_facts.objects[i].describe;

        if (history && field_history_is_of(history->name, describe->name))
            check_field_history(checker, history, describe);
    }
}

void check_clear_copies(Checker *checker)
{
    assert(checker->stage == REACHED_OBJECTS);
    for (size_t i = 0; filter_is_set(&checker->engine.filter) && i < checker->org_facts.count; i++)
        if (checker->org_facts.objects[i].describe)
            check_object(checker, checker->org_facts.objects[i].describe);
}
