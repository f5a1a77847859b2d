/* Checks that each include, exclude and index pattern matches something. A misspelt exclusion would store the very
 * field that it was meant to keep out. */
#include "cli/check.h"

static bool matches_object(const Checker *checker, const char *pattern, const Describe *describe, bool stored_only)
{
    Table *table = table_new(describe->name);
    size_t fixed = stored_only ? FIRST_FIELD_COLUMN : COLUMN_IS_DELETED + 1;
    bool matches = false;

    for (size_t i = 0; i < fixed; i++)
        matches = matches || pattern_matches(pattern, describe->name, table->columns[i].name, NULL);
    table_free(table);

    for (size_t i = 0; !matches && i < describe->field_count; i++) {
        const Field *field = &describe->fields[i];

        matches =
            pattern_matches(pattern, describe->name, field->name, field->compound) &&
            (!stored_only || filter_allows(&checker->engine.filter, describe->name, field->name, field->compound));
    }
    return matches;
}

static size_t count_unmatched(Checker *checker, const char *setting, StrList patterns, bool stored_only)
{
    size_t unmatched = 0;

    for (size_t i = 0; i < patterns.count; i++) {
        bool matches = false;

        for (size_t at = 0; !matches && at < checker->survey.count; at++) {
            const Describe *describe = checker->survey.objects[at].describe;

            matches = describe && matches_object(checker, patterns.items[i], describe, stored_only);
        }
        if (!matches)
            check_report(checker, CHECK_FAILED, "patterns",
                         "correct or remove it; Setup > Object Manager > Fields & Relationships has the API names",
                         "the `%s` pattern %s matches no field of a mirrored object", setting, patterns.items[i]);
        unmatched += !matches;
    }
    return unmatched;
}

void check_patterns(Checker *checker)
{
    const EngineOptions *engine = &checker->engine;
    size_t unmatched = count_unmatched(checker, "include", engine->filter.include, false);

    unmatched += count_unmatched(checker, "exclude", engine->filter.exclude, false);
    unmatched += count_unmatched(checker, "index", engine->index, true);
    if (unmatched == 0 && (filter_is_set(&engine->filter) || engine->index.count > 0))
        check_report(checker, CHECK_OK, "patterns", NULL, "each matches a field");
}
