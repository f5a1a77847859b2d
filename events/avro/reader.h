/* Reads Avro's binary encoding within bounds. The first fault sticks and empties the input, after which every read
 * gives zero, so a caller need only look at `fault` when it has finished. */
#pragma once

#include "events/avro/type.h"

enum { AVRO_MAX_DEPTH = 32, AVRO_MAX_VALUES = 2000000 };

typedef enum {
    AVRO_OK,
    AVRO_CUT_OFF,
    AVRO_BAD_NUMBER,
    AVRO_BAD_LENGTH,
    AVRO_BAD_CHOICE,
    AVRO_TOO_DEEP,
    AVRO_TOO_MANY,
    AVRO_LEFT_OVER,
} AvroFault;

typedef struct {
    const unsigned char *at, *end;
    size_t values; /* counted so far, because values of no bytes could otherwise go on for ever */
    AvroFault fault;
} AvroReader;

AvroReader avro_reader(Str datum);
void avro_reader_fail(AvroReader *reader, AvroFault fault);

/* False, with ERR_INPUT, if there was a fault. */
bool avro_reader_check(const AvroReader *reader, Err *err);

int64_t avro_read_long(AvroReader *reader);
bool avro_read_boolean(AvroReader *reader);
double avro_read_real(AvroReader *reader, AvroKind kind);

/* A string or bytes, borrowed from the datum. */
Str avro_read_bytes(AvroReader *reader);
Str avro_read_symbol(AvroReader *reader, const AvroType *type);

/* The number of items in an array's or map's next block; 0 at its end. */
size_t avro_read_block(AvroReader *reader);

const AvroType *avro_read_any_branch(AvroReader *reader, const AvroType *type);

/* The type of the value that follows: the chosen branch of a union, or else `type` itself. */
static inline const AvroType *avro_read_branch(AvroReader *reader, const AvroType *type)
{
    if (type->kind != AVRO_UNION)
        return type;
    if (reader->at < reader->end && (*reader->at & 0x81) == 0 && *reader->at / 2U < type->count)
        return type->members[*reader->at++ / 2].type;
    return avro_read_any_branch(reader, type);
}

void avro_skip(AvroReader *reader, const AvroType *type);
