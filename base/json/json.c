/* Looking into parsed JSON, and writing JSON. */
#include "base/json/json.h"

#include <assert.h>

#include "base/json/scan.h"
#include "base/text/decimal.h"
#include "base/text/text.h"

enum { DELETE = 0x7F, LAST_C1 = 0x9F, LAST_CONTROL = 0xFFFF };

const Json *json_get(const Json *object, const char *key)
{
    return json_is_object(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

bool json_is_null(const Json *json)
{
    return cJSON_IsNull(json);
}

bool json_is_bool(const Json *json)
{
    return cJSON_IsBool(json);
}

bool json_is_true(const Json *json)
{
    return cJSON_IsTrue(json);
}

bool json_is_object(const Json *json)
{
    return cJSON_IsObject(json);
}

bool json_is_array(const Json *json)
{
    return cJSON_IsArray(json);
}

const char *json_text(const Json *json)
{
    return cJSON_GetStringValue(json);
}

const char *json_number(const Json *json)
{
    return json && cJSON_IsRaw(json) ? json->valuestring : NULL;
}

bool json_int64(const Json *json, int64_t *out)
{
    const char *number = json_number(json);
    Decimal decimal;
    return decimal_parse(str_of(number ? number : json_text(json)), &decimal) && decimal_is_whole(&decimal) &&
           decimal_floor(&decimal, out);
}

const Json *json_first(const Json *parent)
{
    return parent ? parent->child : NULL;
}

size_t json_count(const Json *parent)
{
    return (size_t)cJSON_GetArraySize(parent);
}

/* JSON allows DEL and the controls above it in a string, but a terminal may obey them. Those up to `last` are escaped,
 * and a byte that is not UTF-8 is replaced. */
static void add_plain(Buf *out, Str plain, uint32_t last)
{
    size_t start = 0;
    for (size_t i = 0; i < plain.len; i++) {
        if ((unsigned char)plain.data[i] < DELETE)
            continue;
        size_t length = utf8_character_length(str_after(plain, i));
        if (length == 0) {
            buf_add(out, plain.data + start, i - start);
            utf8_add(out, REPLACEMENT_CHARACTER);
            start = i + 1;
            continue;
        }
        uint32_t code_point = utf8_code_point(plain.data + i, length);
        if (code_point <= last && unicode_is_control(code_point)) {
            buf_add(out, plain.data + start, i - start);
            buf_printf(out, "\\u%04x", (unsigned)code_point);
            start = i + length;
        }
        i += length - 1;
    }
    buf_add(out, plain.data + start, plain.len - start);
}

static void add_escape(Buf *out, char byte)
{
    static const char bytes[] = "\"\\\n\r\t";
    static const char letters[] = "\"\\nrt";
    const char *known = memchr(bytes, byte, sizeof bytes - 1);
    if (known) {
        buf_add_char(out, '\\');
        buf_add_char(out, letters[known - bytes]);
    } else if ((unsigned char)byte < ' ') {
        buf_printf(out, "\\u%04x", (unsigned)byte);
    } else {
        utf8_add(out, REPLACEMENT_CHARACTER);
    }
}

void json_add_string(Buf *out, Str text)
{
    buf_add_char(out, '"');
    while (text.len > 0) {
        size_t plain = json_plain_length(text);
        if (plain > 0)
            add_plain(out, (Str){text.data, plain}, LAST_CONTROL);
        else
            add_escape(out, text.data[0]);
        text = str_after(text, plain > 0 ? plain : 1);
    }
    buf_add_char(out, '"');
}

static void add_printed(Buf *out, const Json *json, uint32_t last_escaped)
{
    char *text = cJSON_PrintUnformatted(json);
    if (!text)
        out_of("memory");
    add_plain(out, str_of(text), last_escaped);
    cJSON_free(text);
}

void json_add_value(Buf *out, const Json *json)
{
    /* This text is also stored as a field's value, so its spelling must stay the same in every release. */
    if (json)
        add_printed(out, json, LAST_C1);
    else
        buf_add_text(out, "null");
}

void json_add_document(Buf *out, const Json *document)
{
    assert(document);
    add_printed(out, document, LAST_CONTROL);
}
