/* A growing byte buffer. A zeroed Buf is ready to use. */
#pragma once

#include <stdarg.h>

#include "base/alloc.h"
#include "base/str.h"

typedef struct {
    char *data;
    size_t len, capacity;
} Buf;

void buf_grow(Buf *buf, size_t extra);

/* Room for `extra` more bytes and a terminator. Write there, then add to len. */
static inline char *buf_reserve(Buf *buf, size_t extra)
{
    if (!buf->data || buf->capacity - buf->len <= extra)
        buf_grow(buf, extra);
    return buf->data + buf->len;
}

static inline void buf_add(Buf *buf, const void *bytes, size_t len)
{
    if (len > 0) {
        memcpy(buf_reserve(buf, len), bytes, len);
        buf->len += len;
    }
}

static inline void buf_add_char(Buf *buf, char byte)
{
    *buf_reserve(buf, 1) = byte;
    buf->len++;
}

void buf_add_text(Buf *buf, const char *text);
PRINTF_LIKE(2, 3) void buf_printf(Buf *buf, const char *format, ...);
PRINTF_LIKE(2, 0) void buf_vprintf(Buf *buf, const char *format, va_list arguments);

/* The contents, terminated. Valid until the buffer next changes. */
NEVER_NULL const char *buf_text(Buf *buf);
Str buf_str(Buf *buf);

void buf_drop_front(Buf *buf, size_t len);
void buf_free(Buf *buf);
