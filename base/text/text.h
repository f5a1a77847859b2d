/* Unicode text, and text files as people save them. Any bytes are safe to pass, and nothing depends on the locale. */
#pragma once

#include <stdio.h>

#include "base/buf.h"
#include "base/err.h"

#define UTF8_BYTE_ORDER_MARK "\xEF\xBB\xBF"
enum { REPLACEMENT_CHARACTER = 0xFFFD };

/* The length of the longest prefix that is well-formed UTF-8. */
size_t utf8_valid_length(Str text);

/* The length of the well-formed character that the text starts with, or 0. */
size_t utf8_character_length(Str text);

/* False for a surrogate, and for a number beyond Unicode. utf8_add writes U+FFFD for those. */
bool unicode_is_character(uint32_t code_point);
void utf8_add(Buf *out, uint32_t code_point);

/* The code point that a UTF-16 surrogate pair stands for, or 0 if the two units are no such pair. */
uint32_t utf16_join(uint32_t high, uint32_t low);

/* The code point of a well-formed character of `length` bytes. */
uint32_t utf8_code_point(const char *character, size_t length);

/* Whether a terminal or a viewer may obey it rather than show it: C0, DEL, C1, the line and paragraph separators, and
 * the marks, embeddings, overrides and isolates that reorder text. All of them are below U+10000. */
bool unicode_is_control(uint32_t code_point);

/* Appends text that is safe on a terminal: controls and invalid bytes become escapes. */
void text_add_printable(Buf *out, Str text);

/* Turns a stream of bytes into UTF-8, without its byte-order mark. UTF-16 is told by its mark, or by a NUL in the first
 * two bytes; all else passes unchanged. A zeroed TextDecoder is ready to use. */
typedef struct {
    const char *encoding; /* iconv's name for it; NULL until enough bytes have come to tell */
    char held[3];         /* the start of a mark or a character that the next chunk completes */
    size_t held_count;
} TextDecoder;

/* `last` says that no more input follows. Fails with ERR_INPUT on a broken or cut-off character. */
bool text_decode(TextDecoder *decoder, Str chunk, bool last, Buf *out, Err *err);

/* Appends a whole file, decoded as above. Fails with `kind`, naming the path, if it is unreadable or over `limit`. */
bool text_read_file(const char *path, size_t limit, ErrKind kind, Buf *out, Err *err);

/* The same for the rest of an open stream, failing with ERR_INPUT. */
bool text_read_stream(FILE *file, size_t limit, Buf *out, Err *err);
