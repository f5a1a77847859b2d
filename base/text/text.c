/* Checking, writing and escaping UTF-8, and converting to it. */
#include "base/text/text.h"

#include <assert.h>
#include <errno.h>
#include <iconv.h>
#include <stdio.h>

enum { READ_SIZE = 16 * 1024 };
static const char UTF_8[] = "UTF-8";

static bool is_continuation(unsigned char byte)
{
    return (byte & 0xC0) == 0x80;
}

size_t utf8_character_length(Str text)
{
    const unsigned char *bytes = (const unsigned char *)text.data;
    if (text.len == 0)
        return 0;
    unsigned char lead = bytes[0];
    if (lead < 0x80)
        return 1;
    size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
    if (lead < 0xC2 || lead > 0xF4 || text.len < length)
        return 0;
    for (size_t i = 1; i < length; i++)
        if (!is_continuation(bytes[i]))
            return 0;
    bool overlong = (lead == 0xE0 && bytes[1] < 0xA0) || (lead == 0xF0 && bytes[1] < 0x90);
    bool surrogate = lead == 0xED && bytes[1] >= 0xA0;
    bool beyond_unicode = lead == 0xF4 && bytes[1] >= 0x90;
    return overlong || surrogate || beyond_unicode ? 0 : length;
}

static size_t skip_ascii(Str text, size_t at)
{
    uint64_t word = 0;
    for (; text.len - at >= sizeof word; at += sizeof word) {
        memcpy(&word, text.data + at, sizeof word);
        if (word & 0x8080808080808080U)
            break;
    }
    while (at < text.len && (unsigned char)text.data[at] < 0x80)
        at++;
    return at;
}

size_t utf8_valid_length(Str text)
{
    size_t at = skip_ascii(text, 0);
    while (at < text.len) {
        size_t length = utf8_character_length(str_after(text, at));
        if (length == 0)
            break;
        at = skip_ascii(text, at + length);
    }
    return at;
}

void utf8_add(Buf *out, uint32_t code_point)
{
    static const unsigned char leads[] = {0x00, 0xC0, 0xE0, 0xF0};
    if (!unicode_is_character(code_point))
        code_point = REPLACEMENT_CHARACTER;
    int following = (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000);
    buf_add_char(out, (char)(leads[following] | code_point >> (6 * following)));
    while (following-- > 0)
        buf_add_char(out, (char)(0x80 | (code_point >> (6 * following) & 0x3F)));
}

bool unicode_is_character(uint32_t code_point)
{
    return code_point < 0xD800 || (code_point > 0xDFFF && code_point <= 0x10FFFF);
}

uint32_t utf16_join(uint32_t high, uint32_t low)
{
    if (high < 0xD800 || high > 0xDBFF || low < 0xDC00 || low > 0xDFFF)
        return 0;
    return 0x10000 + ((high - 0xD800) << 10) + (low - 0xDC00);
}

uint32_t utf8_code_point(const char *character, size_t length)
{
    assert(length >= 1 && length <= 4);
    const unsigned char *bytes = (const unsigned char *)character;
    uint32_t code_point = length == 1 ? bytes[0] : bytes[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++)
        code_point = code_point << 6 | (bytes[i] & 0x3FU);
    return code_point;
}

bool unicode_is_control(uint32_t code_point)
{
    static const struct {
        uint32_t first, last;
    } controls[] = {{0x00, 0x1F}, {0x7F, 0x9F}, {0x061C, 0x061C}, {0x200E, 0x200F}, {0x2028, 0x202E}, {0x2066, 0x206F}};
    for (size_t i = 0; i < COUNT_OF(controls) && code_point >= controls[i].first; i++)
        if (code_point <= controls[i].last)
            return true;
    return false;
}

void text_add_printable(Buf *out, Str text)
{
    while (text.len > 0) {
        const unsigned char *bytes = (const unsigned char *)text.data;
        size_t length = utf8_character_length(text);
        if (bytes[0] == '\n')
            buf_add_text(out, "\\n");
        else if (bytes[0] == '\r')
            buf_add_text(out, "\\r");
        else if (bytes[0] == '\t')
            buf_add_text(out, "\\t");
        else if (length == 0 || bytes[0] < ' ' || bytes[0] == 0x7F)
            buf_printf(out, "\\x%02x", bytes[0]);
        else if (unicode_is_control(utf8_code_point(text.data, length)))
            buf_printf(out, "\\u%04x", (unsigned)utf8_code_point(text.data, length));
        else
            buf_add(out, bytes, length);
        text = str_after(text, length > 0 ? length : 1);
    }
}

static const char *take_encoding(Str *start)
{
    static const struct {
        const char *mark, *encoding;
    } marks[] = {{UTF8_BYTE_ORDER_MARK, UTF_8}, {"\xFF\xFE", "UTF-16LE"}, {"\xFE\xFF", "UTF-16BE"}};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (str_starts_with(*start, marks[i].mark)) {
            *start = str_after(*start, strlen(marks[i].mark));
            return marks[i].encoding;
        }
    }
    if (start->len < 2 || (start->data[0] && start->data[1]))
        return UTF_8;
    return start->data[0] ? "UTF-16LE" : "UTF-16BE";
}

/* Leaves a last, unfinished character in *rest. False at a broken one. */
static bool convert(const char *encoding, Str *rest, Buf *out)
{
    if (encoding == UTF_8) {
        buf_add(out, rest->data, rest->len);
        rest->len = 0;
        return true;
    }
    iconv_t converter = iconv_open(UTF_8, encoding);
    if ((intptr_t)converter == -1)
        out_of("iconv converters for UTF-16");
    size_t room = size_multiply(rest->len, 2);
    char *from = (char *)rest->data, *to = buf_reserve(out, room);
    bool ok = iconv(converter, &from, &rest->len, &to, &room) != (size_t)-1 || errno == EINVAL;
    iconv_close(converter);
    rest->data = from;
    out->len = (size_t)(to - out->data);
    return ok;
}

bool text_decode(TextDecoder *decoder, Str chunk, bool last, Buf *out, Err *err)
{
    Buf joined = {0};
    if (decoder->held_count > 0) {
        buf_add(&joined, decoder->held, decoder->held_count);
        buf_add(&joined, chunk.data, chunk.len);
        chunk = buf_str(&joined);
    }
    if (!decoder->encoding && (last || chunk.len >= strlen(UTF8_BYTE_ORDER_MARK)))
        decoder->encoding = take_encoding(&chunk);
    bool whole = !decoder->encoding || convert(decoder->encoding, &chunk, out);
    decoder->held_count = whole ? chunk.len : 0;
    assert(decoder->held_count <= sizeof decoder->held);
    if (decoder->held_count > 0)
        memcpy(decoder->held, chunk.data, decoder->held_count);
    buf_free(&joined);
    if (whole && (!last || decoder->held_count == 0))
        return true;
    err_record(err, ERR_INPUT, 0, "the text is in UTF-16, and %s",
               whole ? "is cut off inside a character" : "holds a broken character");
    return err_hint(err, "save it as UTF-8");
}

bool text_read_stream(FILE *file, size_t limit, Buf *out, Err *err)
{
    TextDecoder decoder = {0};
    char chunk[READ_SIZE];
    size_t total = 0;
    for (bool last = false; !last;) {
        size_t count = fread(chunk, 1, sizeof chunk, file);
        if (ferror(file))
            return err_set(err, ERR_INPUT, "%s", strerror(errno));
        total += count;
        if (total > limit)
            return err_set(err, ERR_INPUT, "it is larger than %zu bytes", limit);
        last = count < sizeof chunk;
        if (!text_decode(&decoder, (Str){chunk, count}, last, out, err))
            return false;
    }
    return true;
}

bool text_read_file(const char *path, size_t limit, ErrKind kind, Buf *out, Err *err)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return err_set(err, kind, "cannot read %s: %s", path, strerror(errno));
    bool ok = text_read_stream(file, limit, out, err);
    fclose(file);
    if (ok)
        return true;
    err->kind = kind;
    return err_wrap(err, "cannot read %s", path);
}
