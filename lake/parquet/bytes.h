/* Integers as the bytes that file formats hold. */
#pragma once

#include <endian.h>

#include "base/buf.h"

static inline void bytes_add_le32(Buf *out, uint32_t number)
{
    number = htole32(number);
    buf_add(out, &number, sizeof number);
}

static inline void bytes_add_le64(Buf *out, uint64_t number)
{
    number = htole64(number);
    buf_add(out, &number, sizeof number);
}

static inline void bytes_add_be32(Buf *out, uint32_t number)
{
    number = htobe32(number);
    buf_add(out, &number, sizeof number);
}

/* Seven bits a byte, the lowest first. */
static inline void bytes_add_varint(Buf *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        buf_add_char(out, (char)(number | 0x80));
    buf_add_char(out, (char)number);
}

static inline uint32_t bytes_le32(const char *bytes)
{
    uint32_t number;
    memcpy(&number, bytes, sizeof number);
    return le32toh(number);
}

static inline uint64_t bytes_le64(const char *bytes)
{
    uint64_t number;
    memcpy(&number, bytes, sizeof number);
    return le64toh(number);
}
