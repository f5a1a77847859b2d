/* Turns text files, as people save them, into UTF-8. */
#include "base/text/text.h"

#include <errno.h>
#include <stdio.h>

enum { UNDECIDED, UTF_8, UTF_16_LE, UTF_16_BE, UTF_32_LE, UTF_32_BE };
enum { LONGEST_MARK = 4, READ_SIZE = 16 * 1024 };

/* How each encoding starts, most particular first. In a pattern, a question mark is any ASCII character but NUL. */
static const struct {
    const char *pattern;
    size_t length;
    bool is_mark;
    int encoding;
} STARTS[] = {
    {"\xFF\xFE\0\0", 4, true, UTF_32_LE}, {"\0\0\xFE\xFF", 4, true, UTF_32_BE},   {"?\0\0\0", 4, false, UTF_32_LE},
    {"\0\0\0?", 4, false, UTF_32_BE},     {UTF8_BYTE_ORDER_MARK, 3, true, UTF_8}, {"\xFF\xFE", 2, true, UTF_16_LE},
    {"\xFE\xFF", 2, true, UTF_16_BE},     {"?\0", 2, false, UTF_16_LE},           {"\0?", 2, false, UTF_16_BE},
};

static bool could_start_with(const TextDecoder *decoder, const char *pattern, size_t length)
{
    for (size_t i = 0; i < length && i < decoder->held_count; i++) {
        unsigned char byte = decoder->held[i];
        if (pattern[i] == '?' ? byte == 0 || byte >= 0x80 : byte != (unsigned char)pattern[i])
            return false;
    }
    return true;
}

/* Decides as soon as the held bytes allow, so that a short first line on a pipe is not kept waiting.
 * Returns the length of the byte-order mark. */
static size_t detect(TextDecoder *decoder, bool last)
{
    for (size_t i = 0; i < COUNT_OF(STARTS); i++) {
        if (!could_start_with(decoder, STARTS[i].pattern, STARTS[i].length))
            continue;
        if (decoder->held_count >= STARTS[i].length) {
            decoder->encoding = STARTS[i].encoding;
            return STARTS[i].is_mark ? STARTS[i].length : 0;
        }
        if (!last)
            return 0;
    }
    decoder->encoding = UTF_8;
    return 0;
}

static size_t unit_size(const TextDecoder *decoder)
{
    return decoder->encoding == UTF_16_LE || decoder->encoding == UTF_16_BE ? 2 : 4;
}

static uint32_t held_unit(const TextDecoder *decoder, size_t index)
{
    bool big_endian = decoder->encoding == UTF_16_BE || decoder->encoding == UTF_32_BE;
    size_t size = unit_size(decoder);
    uint32_t unit = 0;
    for (size_t i = 0; i < size; i++)
        unit = unit << 8 | decoder->held[index * size + (big_endian ? i : size - 1 - i)];
    return unit;
}

static bool fail_decoding(const TextDecoder *decoder, const char *fault, Err *err)
{
    err_record(err, ERR_INPUT, 0, "the text is in UTF-%zu, and %s", unit_size(decoder) * 8, fault);
    return err_hint(err, "save it as UTF-8");
}

static bool convert(TextDecoder *decoder, Str bytes, Buf *out, Err *err)
{
    if (decoder->encoding == UTF_8) {
        buf_add(out, bytes.data, bytes.len);
        return true;
    }
    size_t size = unit_size(decoder);
    for (size_t i = 0; i < bytes.len; i++) {
        decoder->held[decoder->held_count++] = (unsigned char)bytes.data[i];
        if (decoder->held_count % size != 0)
            continue;
        uint32_t code_point = held_unit(decoder, 0);
        if (size == 2 && !unicode_is_character(code_point)) {
            if (decoder->held_count == size)
                continue;
            uint32_t joined = utf16_join(code_point, held_unit(decoder, 1));
            code_point = joined ? joined : code_point;
        }
        decoder->held_count = 0;
        if (!unicode_is_character(code_point))
            return fail_decoding(decoder, "holds a broken character", err);
        utf8_add(out, code_point);
    }
    return true;
}

bool text_decode(TextDecoder *decoder, Str chunk, bool last, Buf *out, Err *err)
{
    if (decoder->encoding == UNDECIDED) {
        for (; chunk.len > 0 && decoder->held_count < LONGEST_MARK; chunk = str_after(chunk, 1))
            decoder->held[decoder->held_count++] = (unsigned char)chunk.data[0];
        size_t mark_length = detect(decoder, last);
        if (decoder->encoding == UNDECIDED)
            return true;
        char start[LONGEST_MARK];
        memcpy(start, decoder->held, sizeof start);
        Str after_mark = str_after((Str){start, decoder->held_count}, mark_length);
        decoder->held_count = 0;
        if (!convert(decoder, after_mark, out, err))
            return false;
    }
    if (!convert(decoder, chunk, out, err))
        return false;
    return !last || decoder->held_count == 0 || fail_decoding(decoder, "is cut off inside a character", err);
}

static bool read_all(FILE *file, size_t limit, Buf *out, Err *err)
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
    bool ok = read_all(file, limit, out, err);
    fclose(file);
    if (ok)
        return true;
    err->kind = kind;
    return err_wrap(err, "cannot read %s", path);
}
