/* Finds where JSON values end. */
#include "base/json/scan.h"

#include <assert.h>

#include "base/text/text.h"

static bool is_space(char byte)
{
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

static bool is_opener(char byte)
{
    return byte == '{' || byte == '[';
}

static bool is_closer(char byte)
{
    return byte == '}' || byte == ']';
}

static bool is_punctuation(char byte)
{
    return is_closer(byte) || byte == ',' || byte == ':';
}

Str json_skip_space(Str text)
{
    while (text.len > 0 && is_space(text.data[0]))
        text = str_after(text, 1);
    return text;
}

size_t json_plain_length(Str text)
{
    size_t length = 0;
    while (length < text.len) {
        unsigned char byte = (unsigned char)text.data[length];
        if (byte < ' ' || byte == '"' || byte == '\\')
            break;
        size_t step = byte < 0x80 ? 1 : utf8_character_length(str_after(text, length));
        if (step == 0)
            break;
        length += step;
    }
    return length;
}

/* The first byte always belongs to the value, so that a caller makes progress even on stray punctuation. */
static JsonScanResult scan_bare(JsonScan *scan, Str text)
{
    if (scan->length == 0)
        scan->length = 1;
    for (; scan->length < text.len; scan->length++) {
        char byte = text.data[scan->length];
        if (is_space(byte) || is_punctuation(byte) || is_opener(byte) || byte == '"')
            return JSON_SCAN_DONE;
    }
    return JSON_SCAN_MORE;
}

/* Moves past the closing quote, or to the end of the text. */
static void scan_string(JsonScan *scan, Str text)
{
    size_t at = scan->length;
    bool escaped = scan->escaped;
    for (; at < text.len && (escaped || text.data[at] != '"'); at++)
        escaped = !escaped && text.data[at] == '\\';
    scan->escaped = escaped;
    scan->in_string = at == text.len;
    scan->length = scan->in_string ? at : at + 1;
}

JsonScanResult json_scan(JsonScan *scan, Str text)
{
    assert(scan->length <= text.len);
    if (text.len > 0 && !is_opener(text.data[0]) && text.data[0] != '"')
        return scan_bare(scan, text);
    while (scan->length < text.len) {
        if (scan->in_string) {
            scan_string(scan, text);
        } else {
            char byte = text.data[scan->length++];
            scan->in_string = byte == '"';
            if (is_opener(byte) && ++scan->depth > JSON_MAX_DEPTH)
                return JSON_SCAN_TOO_DEEP;
            if (is_closer(byte))
                scan->depth--;
        }
        if (scan->depth == 0 && !scan->in_string)
            return JSON_SCAN_DONE;
    }
    return JSON_SCAN_MORE;
}

JsonWalk json_walk(Str container)
{
    JsonWalk walk = {.rest = json_skip_space(container)};
    if (str_take(&walk.rest, '{'))
        walk.closer = '}';
    else if (str_take(&walk.rest, '['))
        walk.closer = ']';
    else
        walk.broken = true;
    return walk;
}

static bool take_byte(JsonWalk *walk, char byte)
{
    walk->rest = json_skip_space(walk->rest);
    return str_take(&walk->rest, byte);
}

static bool take_value(JsonWalk *walk, Str *value)
{
    Str rest = json_skip_space(walk->rest);
    JsonScan scan = {0};
    if (rest.len == 0 || is_punctuation(rest.data[0]) || json_scan(&scan, rest) != JSON_SCAN_DONE)
        return false;
    *value = (Str){rest.data, scan.length};
    walk->rest = str_after(rest, scan.length);
    return true;
}

static bool take_key(JsonWalk *walk, Str *key)
{
    if (!take_value(walk, key) || !str_take(key, '"'))
        return false;
    key->len--;
    return take_byte(walk, ':');
}

bool json_walk_next(JsonWalk *walk, Str *key, Str *value)
{
    if (walk->broken || !walk->closer)
        return false;
    if (take_byte(walk, walk->closer)) {
        walk->closer = '\0';
        walk->broken = json_skip_space(walk->rest).len > 0;
        return false;
    }
    Str name = str_of("");
    bool found = (!walk->started || take_byte(walk, ',')) && (walk->closer == ']' || take_key(walk, &name)) &&
                 take_value(walk, value);
    walk->started = true;
    walk->broken = !found;
    if (key)
        *key = name;
    return found;
}
