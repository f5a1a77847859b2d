/* The table of settings and of the commands' own flags, and the spellings of their names. */
#include "settings/options.h"

#include <assert.h>
#include <ctype.h>
#include <stdio.h>

#include "monitor/address.h"
#include "monitor/alerts/post.h"
#include "schema/privacy/hashing.h"
#include "settings/quote.h"
#include "settings/settings.h"
#include "sinks/open.h"

#define OF(command) (1U << COMMAND_##command)
#define OF_ALL ((1U << COMMAND_COUNT) - 1)

bool option_check_object(const char *name, Err *err)
{
    if (name_is_api_name(str_of(name)))
        return name_check_object(str_of(name), err);
    (void)err_set(err, ERR_USAGE, "%s is not an object's API name", quote_typed(str_of(name)).text);
    return err_hint(err, "write API names, with commas between them: Account, Invoice__c");
}

bool option_check_object_glob(const char *entry, Err *err)
{
    size_t length = 0;

    if (pattern_is_literal(entry))
        return option_check_object(entry, err);
    while (ascii_is_alphanumeric(entry[length]) || (entry[length] && strchr("_*?", entry[length])))
        length++;
    if (!entry[length] && length <= API_NAME_MAX)
        return true;
    (void)err_set(err, ERR_USAGE, "%s is not a glob of objects' API names", quote_typed(str_of(entry)).text);
    return err_hint(err, "write * for any run of characters and ? for one, with commas between globs: Account*, *__c");
}

static bool check_target(const char *target, Err *err)
{
    Buf label = {0};
    bool ok = sink_label(&(SinkOptions){.target = target, .db_schema = "salesforce"}, &label, err);
    buf_free(&label);
    return ok;
}

static bool check_word(const char *text, Err *err)
{
    return !strpbrk(text, " \t\r\n") || err_set(err, ERR_USAGE, "must not hold a space");
}

static bool check_address(const char *text, Err *err)
{
    Address address;
    return address_parse(text, &address, err);
}

static bool check_host_name(const char *text, Err *err)
{
    return !strpbrk(text, " \t/:@,") || err_set(err, ERR_USAGE, "must be one host's name, with no scheme or port");
}

static bool check_port(const char *text, Err *err)
{
    int64_t port = 0;
    return (str_to_int64(str_of(text), &port) && port >= 0 && port <= UINT16_MAX) ||
           err_set(err, ERR_USAGE, "a port is a number up to %d", UINT16_MAX);
}

static bool check_file_rows(const char *text, Err *err)
{
    int64_t rows = 0;
    return (str_to_int64(str_of(text), &rows) && rows >= 10 && rows <= 1000000) ||
           err_set(err, ERR_USAGE, "must be a number from 10 to 1000000");
}

static bool check_org_id(const char *text, Err *err)
{
    char id[ID_SIZE];
    if (id_normalize(str_of(text), id))
        return true;
    (void)err_set(err, ERR_USAGE, "an org id has 15 or 18 letters and digits");
    return err_hint(err, "find it in Setup, under Company Information");
}

const Option options[OPTION_COUNT] = {
#define OPTION(field, its_kind, ...)                                                                                   \
    {.name = #field, .offset = offsetof(Settings, field), .kind = OPTION_##its_kind, .placeholder = __VA_ARGS__},
#include "settings/option_list.h"
#undef OPTION
};

static char spell(char letter, Spelling spelling)
{
    if (letter == '_' || letter == '-')
        return spelling == AS_FLAG ? '-' : '_';
    return (char)(spelling == AS_VARIABLE ? toupper((unsigned char)letter) : tolower((unsigned char)letter));
}

OptionName option_name(const Option *option, Spelling spelling, bool file_form)
{
    assert(strlen("SFMIRROR__FILE") + strlen(option->name) < OPTION_NAME_SIZE);
    static const char *const prefixes[] = {[AS_KEY] = "", [AS_FLAG] = "--", [AS_VARIABLE] = "SFMIRROR_"};
    OptionName name;
    snprintf(name.text, sizeof name.text, "%s%s%s", prefixes[spelling], option->name, file_form ? "_file" : "");
    for (char *at = name.text; *at; at++)
        *at = spell(*at, spelling);
    return name;
}

const Option *option_find(Str name, bool *file_form)
{
    char key[OPTION_NAME_SIZE];
    if (name.len >= sizeof key)
        return NULL;
    for (size_t i = 0; i < name.len; i++)
        key[i] = spell(name.data[i], AS_KEY);
    key[name.len] = '\0';

    options_each(option)
    {
        *file_form = option->has_file_form && strcmp(key, option_name(option, AS_KEY, true).text) == 0;
        if (*file_form || strcmp(key, option->name) == 0)
            return option;
    }
    return NULL;
}

const Option *option_named(const char *name)
{
    bool file_form = false;
    const Option *option = option_find(str_of(name), &file_form);
    assert(option);
    return option;
}

const char *option_default(const Option *option)
{
    return option->fallback ? option->fallback : option->unset_means;
}
