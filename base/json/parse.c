/* The strict reader of JSON text. It builds a cJSON tree in which each number is a raw node that holds its digits.
 *
 * cJSON_Parse could only run behind a pass that checks the grammar and keeps the digits, which is most of this file.
 * By callgrind, on events of 770 bytes: this takes 42,700 instructions each, and that pass (20,100) with cJSON_Parse
 * (41,300) would add 15% to the 125,800 that `apply` spends on one. */
#include "base/json/parse.h"

#include <assert.h>

#include "base/text/text.h"

typedef struct {
    Str rest;
    Buf key, scalar;
    Json *root;
    Json *open[JSON_MAX_DEPTH]; /* the containers that are not closed yet, outermost first */
    size_t depth;
    Err *err;
} Parser;

static bool fail_cut_off(Parser *parser)
{
    parser->rest = str_after(parser->rest, parser->rest.len);
    return err_set(parser->err, ERR_INPUT, "the JSON is cut off before its end");
}

static bool fail_encoding(Parser *parser)
{
    err_record(parser->err, ERR_INPUT, 0, "the JSON is not valid UTF-8");
    return err_hint(parser->err, "save it as UTF-8");
}

static bool fail(Parser *parser, const char *cause)
{
    if (parser->rest.len == 0)
        return fail_cut_off(parser);
    if (utf8_character_length(parser->rest) == 0)
        return fail_encoding(parser);
    return err_set(parser->err, ERR_INPUT, "invalid JSON: %s", cause);
}

/* Names the usual slips of people and of other languages' printers, where one stands next. */
static bool fail_unexpected(Parser *parser, const char *otherwise)
{
    static const struct {
        const char *start, *cause;
    } slips[] = {
        {"'", "text needs double quotes, not single quotes"},
        {"\xE2\x80\x9C", "text needs straight double quotes, not curly ones"},
        {"//", "comments are not allowed"},
        {"/*", "comments are not allowed"},
        {"#", "comments are not allowed"},
        {"NaN", "NaN is not a number that JSON allows"},
        {"Infinity", "Infinity is not a number that JSON allows"},
        {"True", "true must be in lower case"},
        {"False", "false must be in lower case"},
        {"None", "a missing value is written null"},
    };
    for (size_t i = 0; i < COUNT_OF(slips); i++)
        if (str_starts_with(parser->rest, slips[i].start))
            return fail(parser, slips[i].cause);
    return fail(parser, otherwise);
}

/* Skips white space, and returns the next byte without taking it; NUL at the end. */
static char peek(Parser *parser)
{
    parser->rest = json_skip_space(parser->rest);
    return (char)(parser->rest.len > 0 ? parser->rest.data[0] : '\0');
}

static bool take(Parser *parser, char byte)
{
    return peek(parser) == byte && str_take(&parser->rest, byte);
}

/* Takes the four hex digits of a UTF-16 unit, or stops at the first byte that is none. */
static bool take_unit(Str *rest, uint32_t *unit)
{
    *unit = 0;
    for (int i = 0; i < 4; i++) {
        int digit = rest->len > 0 ? ascii_hex_value(rest->data[0]) : -1;
        if (digit < 0)
            return false;
        *unit = *unit << 4 | (uint32_t)digit;
        *rest = str_after(*rest, 1);
    }
    return true;
}

static bool read_unicode_escape(Parser *parser, Buf *out)
{
    uint32_t unit = 0;
    if (!take_unit(&parser->rest, &unit))
        return fail(parser, "a \\u escape needs four hex digits");
    Str ahead = parser->rest;
    uint32_t low = 0;
    if (str_take(&ahead, '\\') && str_take(&ahead, 'u') && take_unit(&ahead, &low) && utf16_join(unit, low)) {
        unit = utf16_join(unit, low);
        parser->rest = ahead;
    }
    /* Dropping a NUL from a key would make it another key. */
    if (unit != 0 || out == &parser->key)
        utf8_add(out, unit != 0 ? unit : 0xFFFD);
    return true;
}

static bool read_escape(Parser *parser, Buf *out)
{
    static const char letters[] = "\"\\/bfnrt";
    static const char meanings[] = "\"\\/\b\f\n\r\t";
    if (str_take(&parser->rest, 'u'))
        return read_unicode_escape(parser, out);
    for (size_t i = 0; letters[i]; i++) {
        if (str_take(&parser->rest, letters[i])) {
            buf_add_char(out, meanings[i]);
            return true;
        }
    }
    return fail(parser, "a backslash starts an unknown escape");
}

/* Reads up to and including the closing quote. */
static bool read_string(Parser *parser, Buf *out)
{
    out->len = 0;
    for (;;) {
        size_t plain = json_plain_length(parser->rest);
        buf_add(out, parser->rest.data, plain);
        parser->rest = str_after(parser->rest, plain);
        if (str_take(&parser->rest, '"'))
            return true;
        if (!str_take(&parser->rest, '\\'))
            break;
        if (!read_escape(parser, out))
            return false;
    }
    bool ends_inside_character = parser->rest.len > 0 && parser->rest.len < 4 &&
                                 (unsigned char)parser->rest.data[0] >= 0xC2 &&
                                 !memchr(parser->rest.data, '"', parser->rest.len);
    if (ends_inside_character)
        return fail_cut_off(parser);
    return fail(parser, "text holds a line break or other control character that is not escaped, or lacks its "
                        "closing quote");
}

static bool read_number(Parser *parser)
{
    Str *rest = &parser->rest;
    const char *start = rest->data;
    str_take(rest, '-');
    Str whole = str_take_digits(rest);
    if (whole.len == 0)
        return fail_unexpected(parser, "a number needs a digit after its minus sign");
    if (whole.len > 1 && whole.data[0] == '0')
        return err_set(parser->err, ERR_INPUT, "invalid JSON: a number has a leading zero");
    if (str_take(rest, '.') && str_take_digits(rest).len == 0)
        return fail(parser, "a number needs a digit after its point");
    if (str_take(rest, 'e') || str_take(rest, 'E')) {
        if (!str_take(rest, '+'))
            str_take(rest, '-');
        if (str_take_digits(rest).len == 0)
            return fail(parser, "a number needs a digit in its exponent");
    }
    parser->scalar.len = 0;
    buf_add(&parser->scalar, start, (size_t)(rest->data - start));
    return true;
}

static bool in_object(const Parser *parser)
{
    return parser->depth > 0 && cJSON_IsObject(parser->open[parser->depth - 1]);
}

/* The tree owns each node from the start, so that one call frees everything after a failure. */
static bool attach(Parser *parser, Json *node)
{
    bool attached = node != NULL;
    if (parser->depth == 0)
        parser->root = node;
    else if (in_object(parser))
        attached = cJSON_AddItemToObject(parser->open[parser->depth - 1], buf_text(&parser->key), node);
    else
        attached = cJSON_AddItemToArray(parser->open[parser->depth - 1], node);
    if (!attached)
        out_of("memory");
    return true;
}

static bool read_word(Parser *parser, const char *word, Json *(*create)(void))
{
    if (str_starts_with(parser->rest, word)) {
        parser->rest = str_after(parser->rest, strlen(word));
        return attach(parser, create());
    }
    if (parser->rest.len < strlen(word) && memcmp(parser->rest.data, word, parser->rest.len) == 0)
        return fail_cut_off(parser);
    return fail(parser, "expected a value; text needs double quotes");
}

static bool open_container(Parser *parser, Json *(*create)(void))
{
    if (parser->depth == JSON_MAX_DEPTH)
        return err_set(parser->err, ERR_INPUT, "the JSON is nested more than %d levels deep", JSON_MAX_DEPTH);
    Json *container = create();
    attach(parser, container);
    parser->open[parser->depth++] = container;
    parser->rest = str_after(parser->rest, 1);
    return true;
}

/* Reads a scalar, or the opening bracket of a container. */
static bool start_value(Parser *parser)
{
    char first = peek(parser);
    switch (first) {
    case '{':
        return open_container(parser, cJSON_CreateObject);
    case '[':
        return open_container(parser, cJSON_CreateArray);
    case '"':
        str_take(&parser->rest, '"');
        return read_string(parser, &parser->scalar) && attach(parser, cJSON_CreateString(buf_text(&parser->scalar)));
    case 't':
        return read_word(parser, "true", cJSON_CreateTrue);
    case 'f':
        return read_word(parser, "false", cJSON_CreateFalse);
    case 'n':
        return read_word(parser, "null", cJSON_CreateNull);
    default:
        if (first != '-' && !ascii_is_digit(first))
            return fail_unexpected(parser, "expected a value");
        return read_number(parser) && attach(parser, cJSON_CreateRaw(buf_text(&parser->scalar)));
    }
}

static bool read_key(Parser *parser)
{
    if (!take(parser, '"'))
        return fail_unexpected(parser, "expected a member's name in double quotes");
    return read_string(parser, &parser->key) &&
           (take(parser, ':') || fail_unexpected(parser, "expected a colon after a member's name"));
}

/* Closes the innermost container, or starts its next value. */
static bool continue_container(Parser *parser)
{
    assert(parser->depth > 0 && parser->depth <= JSON_MAX_DEPTH);
    bool object = in_object(parser);
    char closer = object ? '}' : ']';
    if (take(parser, closer)) {
        parser->depth--;
        return true;
    }
    if (parser->open[parser->depth - 1]->child) {
        if (!take(parser, ','))
            return fail_unexpected(parser, object ? "expected a comma or }" : "expected a comma or ]");
        if (peek(parser) == closer)
            return fail(parser, "a trailing comma stands before a closing bracket");
    }
    return (!object || read_key(parser)) && start_value(parser);
}

static bool read_document(Parser *parser)
{
    if (str_starts_with(parser->rest, UTF8_BYTE_ORDER_MARK))
        parser->rest = str_after(parser->rest, strlen(UTF8_BYTE_ORDER_MARK));
    if (json_skip_space(parser->rest).len == 0)
        return err_set(parser->err, ERR_INPUT, "the JSON is empty");
    bool ok = start_value(parser);
    while (ok && parser->depth > 0)
        ok = continue_container(parser);
    if (!ok)
        return false;
    parser->rest = json_skip_space(parser->rest);
    return parser->rest.len == 0 || fail_unexpected(parser, "more text follows the end of the value");
}

Json *json_parse(Str text, size_t *error_offset, Err *err)
{
    Parser parser = {.rest = text, .err = err};
    bool ok = read_document(&parser);
    buf_free(&parser.key);
    buf_free(&parser.scalar);
    if (ok)
        return parser.root;
    if (error_offset)
        *error_offset = text.len - parser.rest.len;
    json_free(parser.root);
    return NULL;
}

void json_free(Json *json)
{
    cJSON_Delete(json);
}
