/* Cuts the setting into conditions, and those into words. */
#include "schema/privacy/row_filter.h"

#include <strings.h>

#include "base/buf.h"
#include "schema/name.h"

static const char SPACE[] = " \t\r\n";
static const char WORD_LETTERS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";

static bool fail_form(Err *err)
{
    return err_hint(err, "write each object with its condition in parentheses, and commas between them: "
                         "Account(BillingCountry = 'DE'), Case(IsClosed = false)");
}

/* Of the quoted text that starts here, with its quotes; 0 if it is not closed. */
static size_t quoted_length(const char *text)
{
    for (size_t i = 1; text[i]; i++) {
        if (text[i] == '\'')
            return i + 1;
        if (text[i] == '\\' && text[i + 1])
            i++;
    }
    return 0;
}

/* Account.Name changes with AccountId, and Parent__r.Name with Parent__c. */
static const char *lookup_of(Str relationship, Arena *arena)
{
    bool is_custom = relationship.len > 3 && strncasecmp(relationship.data + relationship.len - 3, "__r", 3) == 0;

    return arena_printf(arena, is_custom ? "%.*sc" : "%.*sId", (int)relationship.len - is_custom, relationship.data);
}

static StrList words_of(const char *condition, Arena *arena)
{
    const char **words = (const char **)arena_calloc(arena, strlen(condition) + 1, sizeof *words);
    size_t count = 0;

    for (const char *at = condition; *at;) {
        Str word = {at, strspn(at, WORD_LETTERS)};

        if (word.len == 0) {
            at += *at == '\'' ? quoted_length(at) : 1;
            continue;
        }
        at += word.len;
        words[count++] = arena_text(arena, word);
        if (*at == '.')
            words[count++] = lookup_of(word, arena);
    }
    return (StrList){words, count};
}

/* Copies the condition that starts at *at, up to the parenthesis that closes it, with each run of space as one. */
static bool take_condition(const char **at, const char *object, Buf *out, Err *err)
{
    for (size_t depth = 1, length = 0; **at; *at += length) {
        size_t space = strspn(*at, SPACE);

        length = space > 0 ? space : **at == '\'' ? quoted_length(*at) : 1;
        if (length == 0) {
            (void)err_set(err, ERR_USAGE, "the condition of %s has a quote that is not closed", object);
            return err_hint(err, "write text in single quotes, and a quote inside it as \\'");
        }
        depth += (size_t)(**at == '(') - (size_t)(**at == ')');
        if (depth == 0) {
            ++*at;
            return true;
        }
        buf_add(out, space > 0 ? " " : *at, space > 0 ? 1 : length);
    }
    (void)err_set(err, ERR_USAGE, "the condition of %s has a parenthesis that is not closed", object);
    return fail_form(err);
}

static bool take_filter(const char **at, Arena *arena, RowFilter *filter, Err *err)
{
    Str name = {*at, strspn(*at, WORD_LETTERS)};

    *at += name.len + strspn(*at + name.len, SPACE);
    if (!name_is_api_name(name) || **at != '(') {
        (void)err_set(err, ERR_USAGE, "a condition must follow one object's API name");
        return fail_form(err);
    }
    ++*at;
    filter->object = arena_text(arena, name);

    Buf text = {0};
    bool ok = take_condition(at, filter->object, &text, err);
    Str condition = str_trim(buf_str(&text));
    if (ok && condition.len == 0)
        ok = err_set(err, ERR_USAGE, "the condition of %s is empty", filter->object);
    if (ok && condition.len > ROW_FILTER_MAX_BYTES) {
        (void)err_set(err, ERR_USAGE, "the condition of %s is longer than the limit of %d bytes", filter->object,
                      ROW_FILTER_MAX_BYTES);
        ok = err_hint(err, "put it in a formula field, and name that");
    }
    if (ok) {
        filter->condition = arena_text(arena, condition);
        filter->words = words_of(filter->condition, arena);
    }
    buf_free(&text);
    return ok;
}

bool row_filters_parse(const char *text, Arena *arena, RowFilters *out, Err *err)
{
    static const char SEPARATORS[] = ", \t\r\n";
    RowFilter *filters = arena_calloc(arena, strlen(text) / strlen("A(b)") + 1, sizeof *filters);

    *out = (RowFilters){filters, 0};
    for (const char *at = text + strspn(text, SEPARATORS); *at; at += strspn(at, SEPARATORS)) {
        RowFilter *filter = &filters[out->count];

        if (!take_filter(&at, arena, filter, err))
            return false;
        if (row_filter_of(*out, filter->object)) {
            (void)err_set(err, ERR_USAGE, "%s has two conditions", filter->object);
            return err_hint(err, "join them with AND or OR");
        }
        /* Otherwise `Account(a) OR (b)` would be read as a condition for an object named OR. */
        at += strspn(at, SPACE);
        if (*at && *at != ',') {
            (void)err_set(err, ERR_USAGE, "something follows the closing parenthesis of %s", filter->object);
            return fail_form(err);
        }
        out->count++;
    }
    return out->count > 0 || err_set(err, ERR_USAGE, "the list names nothing");
}

const RowFilter *row_filter_of(RowFilters filters, const char *object)
{
    for (size_t i = 0; i < filters.count; i++)
        if (strcasecmp(filters.items[i].object, object) == 0)
            return &filters.items[i];
    return NULL;
}

const char *row_condition_of(RowFilters filters, const char *object)
{
    const RowFilter *filter = row_filter_of(filters, object);

    return filter ? filter->condition : NULL;
}

bool row_filter_names(const RowFilter *filter, const char *field, const char *compound)
{
    return strlist_has(filter->words, field) || (compound && strlist_has(filter->words, compound));
}
