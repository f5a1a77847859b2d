/* cJSON's builders, with running out of memory handled as everywhere else. */
#include "base/json/document.h"

#include <assert.h>

Json *json_document_new(void)
{
    Json *document = cJSON_CreateObject();
    if (!document)
        out_of("memory");
    return document;
}

static Json *put(Json *parent, const char *key, Json *value)
{
    assert(key ? json_is_object(parent) && !json_get(parent, key) : json_is_array(parent));
    if (!value || !(key ? cJSON_AddItemToObject(parent, key, value) : cJSON_AddItemToArray(parent, value)))
        out_of("memory");
    return value;
}

Json *json_put_object(Json *parent, const char *key)
{
    return put(parent, key, cJSON_CreateObject());
}

Json *json_put_array(Json *parent, const char *key)
{
    return put(parent, key, cJSON_CreateArray());
}

void json_put_null(Json *parent, const char *key)
{
    put(parent, key, cJSON_CreateNull());
}

void json_put_bool(Json *parent, const char *key, bool value)
{
    put(parent, key, cJSON_CreateBool(value));
}

void json_put_int(Json *parent, const char *key, int64_t number)
{
    char digits[INT64_TEXT_SIZE];
    int64_to_text(number, digits);
    json_put_digits(parent, key, digits);
}

void json_put_digits(Json *parent, const char *key, const char *number)
{
    put(parent, key, cJSON_CreateRaw(number));
}

void json_put_text(Json *parent, const char *key, const char *text)
{
    put(parent, key, text ? cJSON_CreateString(text) : cJSON_CreateNull());
}

void json_put_time(Json *parent, const char *key, Millis time)
{
    char text[TIME_TEXT_SIZE];
    json_put_text(parent, key, time_in_range(time) && time_format(time, text) ? text : NULL);
}

void json_put_texts(Json *parent, const char *key, StrList texts)
{
    Json *array = json_put_array(parent, key);
    for (size_t i = 0; i < texts.count; i++)
        json_put_text(array, NULL, texts.items[i]);
}

void json_document_print(Json *document, FILE *file)
{
    Buf text = {0};
    json_add_document(&text, document);
    fprintf(file, "%s\n", buf_text(&text));
    buf_free(&text);
    json_free(document);
}
