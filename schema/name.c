/* Checking and converting Salesforce's names and ids. */
#include "schema/name.h"

#include "base/text/text.h"

enum { SHORT_ID_LENGTH = 15, ID_GROUP_LENGTH = 5, LONGEST_NAME_SHOWN = 80 };

#define EVENT_SUFFIX "ChangeEvent"

static const char *const name_parts[] = {"LastName", "FirstName", "Salutation", "MiddleName", "Suffix"};
static const char *const place_parts[] = {"Latitude",   "Longitude", "Street",    "City",        "State",
                                          "PostalCode", "Country",   "StateCode", "CountryCode", "GeocodeAccuracy"};
const StrList NAME_PARTS = {name_parts, COUNT_OF(name_parts)};
const StrList PLACE_PARTS = {place_parts, COUNT_OF(place_parts)};

bool name_is_api_name(Str name)
{
    if (name.len == 0 || name.len > API_NAME_MAX || !ascii_is_letter(name.data[0]))
        return false;
    for (size_t i = 1; i < name.len; i++)
        if (!ascii_is_alphanumeric(name.data[i]) && name.data[i] != '_')
            return false;
    return true;
}

Str name_folded(const char *name, Arena *arena)
{
    char *lower = arena_text(arena, str_of(name));
    for (char *letter = lower; *letter; letter++)
        *letter = ascii_lower(*letter);
    return str_of(lower);
}

bool name_is_custom(const char *name)
{
    return strstr(name, "__") != NULL;
}

static bool has_prefix(Str name, const char *prefix)
{
    return name.len >= strlen(prefix) && str_is_any_case((Str){name.data, strlen(prefix)}, prefix);
}

/* Cuts the suffix off, if the name ends in it, in any case. */
static bool cut_suffix(Str *name, const char *suffix)
{
    size_t len = strlen(suffix);
    if (name->len < len || !str_is_any_case(str_after(*name, name->len - len), suffix))
        return false;
    name->len -= len;
    return true;
}

static bool refuse(const char *role, Str name, const char *reason, Err *err)
{
    Buf shown = {0};
    text_add_printable(&shown, (Str){name.data, name.len < LONGEST_NAME_SHOWN ? name.len : LONGEST_NAME_SHOWN});
    err_record(err, ERR_INPUT, 0, "the %s name \"%s%s\" %s", role, buf_text(&shown),
               name.len > LONGEST_NAME_SHOWN ? "..." : "", reason);
    buf_free(&shown);
    return false;
}

static bool check_api_name(const char *role, Str name, Err *err)
{
    if (name_is_api_name(name))
        return true;
    refuse(role, name, "is not an API name", err);
    return err_hint(err, "an API name is a letter, then letters, digits and underscores, %d at most", API_NAME_MAX);
}

bool name_check_object(Str name, Err *err)
{
    if (has_prefix(name, "pg_") || has_prefix(name, "sqlite_"))
        return refuse("object", name, "is reserved for the database's own tables", err);
    return check_api_name("object", name, err);
}

static bool is_old_column(Str name)
{
    Str stem = name;
    while (stem.len > 0 && ascii_is_digit(stem.data[stem.len - 1]))
        stem.len--;
    return stem.len < name.len && cut_suffix(&stem, OLD_COLUMN_MARK);
}

bool name_check_field(Str name, Err *err)
{
    static const char *const system_columns[] = {"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"};
    for (size_t i = 0; i < COUNT_OF(system_columns); i++)
        if (str_is_any_case(name, system_columns[i]))
            return refuse("field", name, "is reserved for a system column of PostgreSQL", err);
    if (is_old_column(name))
        return refuse("field", name, "is reserved for the old column of a retyped field", err);
    return check_api_name("field", name, err);
}

const char *name_flatten(Str compound, Str part, Arena *arena)
{
    const char *suffix = "";
    if (cut_suffix(&compound, "__c"))
        suffix = "__s";
    else if (cut_suffix(&compound, "__pc"))
        suffix = "__ps";
    else if (str_is_any_case(compound, "Name"))
        compound.len = 0;
    else if (!cut_suffix(&compound, "Address"))
        cut_suffix(&compound, "Location");
    return arena_printf(arena, "%.*s%s%.*s%s", (int)compound.len, compound.data, *suffix ? "__" : "", (int)part.len,
                        part.data, suffix);
}

const char *name_event_of(const char *object, Arena *arena)
{
    Str stem = str_of(object);
    bool custom = cut_suffix(&stem, "__c");
    return arena_printf(arena, "%.*s%s" EVENT_SUFFIX, (int)stem.len, stem.data, custom ? "__" : "");
}

const char *name_object_of(const char *event_name, Arena *arena)
{
    Str stem = str_of(event_name);
    if (!cut_suffix(&stem, EVENT_SUFFIX))
        return NULL;
    bool custom = cut_suffix(&stem, "__");
    return stem.len > 0 ? arena_printf(arena, "%.*s%s", (int)stem.len, stem.data, custom ? "__c" : "") : NULL;
}

static const char CHECKSUM_DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ012345";

/* Each character of the checksum tells which of five characters are capitals. */
static char checksum_of(const char *group)
{
    unsigned capitals = 0;
    for (unsigned i = 0; i < ID_GROUP_LENGTH; i++)
        capitals |= (unsigned)ascii_is_upper(group[i]) << i;
    return CHECKSUM_DIGITS[capitals];
}

bool id_normalize(Str id, char out[ID_SIZE])
{
    if (id.len != ID_LENGTH && id.len != SHORT_ID_LENGTH)
        return false;
    /* Counting does not branch on the mix of letters and digits, which no processor can predict. */
    size_t valid = 0;
    for (size_t i = 0; i < id.len; i++)
        valid += (size_t)ascii_is_digit(id.data[i]) + (size_t)ascii_is_letter(id.data[i]);
    if (valid != id.len)
        return false;
    memmove(out, id.data, id.len);
    for (size_t i = id.len; i < ID_LENGTH; i++)
        out[i] = checksum_of(out + (i - SHORT_ID_LENGTH) * ID_GROUP_LENGTH);
    out[ID_LENGTH] = '\0';
    return true;
}

static char with_case(char c, bool upper)
{
    enum { CASE_BIT = 'a' - 'A' };
    if (!ascii_is_letter(c))
        return c;
    return (char)(upper ? c & ~CASE_BIT : c | CASE_BIT);
}

void id_restore_case(char id[ID_SIZE])
{
    char restored[ID_SIZE] = "";
    bool has_upper = false, has_lower = false;
    for (size_t i = 0; i < ID_LENGTH; i++) {
        has_upper |= ascii_is_upper(id[i]);
        has_lower |= ascii_is_letter(id[i]) && !ascii_is_upper(id[i]);
    }
    for (size_t i = 0; i < SHORT_ID_LENGTH; i++) {
        const char *digit = strchr(CHECKSUM_DIGITS, with_case(id[SHORT_ID_LENGTH + i / ID_GROUP_LENGTH], true));
        restored[i] = with_case(id[i], digit && ((digit - CHECKSUM_DIGITS) >> (i % ID_GROUP_LENGTH) & 1));
    }
    if (!(has_upper && has_lower) && id_normalize((Str){restored, SHORT_ID_LENGTH}, restored) &&
        str_is_any_case(str_of(id), restored))
        memcpy(id, restored, ID_SIZE);
}

const char *name_collapse_underscores(const char *name, Arena *arena)
{
    char *collapsed = arena_text(arena, str_of(name)), *out = collapsed;
    for (; *name; name++) {
        if (name[0] != '_' || name[1] != '_')
            *out++ = *name;
    }
    *out = '\0';
    return collapsed;
}
