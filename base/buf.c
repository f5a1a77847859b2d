/* A growing byte buffer. */
#include "base/buf.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

enum { SMALLEST_CAPACITY = 64 };

void buf_grow(Buf *buf, size_t extra)
{
    assert(buf->len <= buf->capacity);
    size_t needed = size_add(buf->len + 1, extra);
    buf->data = xgrow(buf->data, &buf->capacity, needed < SMALLEST_CAPACITY ? SMALLEST_CAPACITY : needed, 1);
}

void buf_add_text(Buf *buf, const char *text)
{
    Str bytes = str_of(text);
    buf_add(buf, bytes.data, bytes.len);
}

void buf_vprintf(Buf *buf, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    char *end = buf_reserve(buf, 0);
    size_t room = buf->capacity - buf->len;
    int length = vsnprintf(end, room, format, arguments);
    if (length > 0) {
        if ((size_t)length >= room)
            vsnprintf(buf_reserve(buf, (size_t)length), (size_t)length + 1, format, again);
        buf->len += (size_t)length;
    }
    va_end(again);
}

void buf_printf(Buf *buf, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(buf, format, arguments);
    va_end(arguments);
}

const char *buf_text(Buf *buf)
{
    *buf_reserve(buf, 0) = '\0';
    return buf->data;
}

Str buf_str(Buf *buf)
{
    return (Str){buf_text(buf), buf->len};
}

void buf_drop_front(Buf *buf, size_t len)
{
    if (len >= buf->len) {
        buf->len = 0;
    } else if (len > 0) {
        buf->len -= len;
        memmove(buf->data, buf->data + len, buf->len);
    }
}

void buf_free(Buf *buf)
{
    free(buf->data);
    *buf = (Buf){0};
}
