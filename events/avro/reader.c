/* Avro's binary encoding. */
#include "events/avro/reader.h"

AvroReader avro_reader(Str datum)
{
    const unsigned char *start = (const unsigned char *)(datum.data ? datum.data : "");
    return (AvroReader){.at = start, .end = start + datum.len};
}

void avro_reader_fail(AvroReader *reader, AvroFault fault)
{
    if (reader->fault == AVRO_OK)
        reader->fault = fault;
    reader->at = reader->end;
}

bool avro_reader_check(const AvroReader *reader, Err *err)
{
    static const char *const causes[] = {
        [AVRO_CUT_OFF] = "ends too early",
        [AVRO_BAD_NUMBER] = "holds a malformed number",
        [AVRO_BAD_LENGTH] = "holds a length that is negative or passes its end",
        [AVRO_BAD_CHOICE] = "chooses a branch, symbol or value that its schema does not allow",
        [AVRO_LEFT_OVER] = "has bytes left over after its last field",
    };
    if (reader->fault == AVRO_OK)
        return true;
    if (reader->fault == AVRO_TOO_DEEP)
        return err_set(err, ERR_INPUT, "the Avro payload is nested beyond the limit of %d levels", AVRO_MAX_DEPTH);
    if (reader->fault == AVRO_TOO_MANY)
        return err_set(err, ERR_INPUT, "the Avro payload passes the limit of %d values", AVRO_MAX_VALUES);
    return err_set(err, ERR_INPUT, "the Avro payload %s", causes[reader->fault]);
}

static Str take(AvroReader *reader, uint64_t length, AvroFault fault)
{
    if (length > (uint64_t)(reader->end - reader->at)) {
        avro_reader_fail(reader, fault);
        return str_of("");
    }
    Str bytes = {(const char *)reader->at, (size_t)length};
    reader->at += length;
    return bytes;
}

int64_t avro_read_long(AvroReader *reader)
{
    uint64_t zigzag = 0;
    for (unsigned shift = 0; reader->at < reader->end; shift += 7) {
        uint64_t byte = *reader->at++;
        if (shift == 63 && byte > 1) {
            avro_reader_fail(reader, AVRO_BAD_NUMBER);
            return 0;
        }
        zigzag |= (byte & 0x7F) << shift;
        if (byte < 0x80)
            return (int64_t)(zigzag >> 1) ^ -(int64_t)(zigzag & 1);
    }
    avro_reader_fail(reader, AVRO_CUT_OFF);
    return 0;
}

bool avro_read_boolean(AvroReader *reader)
{
    Str byte = take(reader, 1, AVRO_CUT_OFF);
    if ((unsigned char)byte.data[0] > 1)
        avro_reader_fail(reader, AVRO_BAD_CHOICE);
    return byte.data[0] == 1;
}

double avro_read_real(AvroReader *reader, AvroKind kind)
{
    Str bytes = take(reader, kind == AVRO_FLOAT ? 4 : 8, AVRO_CUT_OFF);
    uint64_t bits = 0;
    for (size_t i = 0; i < bytes.len; i++)
        bits |= (uint64_t)(unsigned char)bytes.data[i] << (8 * i);
    if (kind == AVRO_FLOAT) {
        uint32_t low = (uint32_t)bits;
        float single;
        memcpy(&single, &low, sizeof single);
        return single;
    }
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

Str avro_read_bytes(AvroReader *reader)
{
    return take(reader, (uint64_t)avro_read_long(reader), AVRO_BAD_LENGTH);
}

static const AvroMember *read_choice(AvroReader *reader, const AvroType *type)
{
    static const AvroType null_type = {.kind = AVRO_NULL};
    static const AvroMember nothing = {.name = "", .type = &null_type};
    uint64_t index = (uint64_t)avro_read_long(reader);
    if (index >= type->count)
        avro_reader_fail(reader, AVRO_BAD_CHOICE);
    return reader->fault ? &nothing : &type->members[index];
}

Str avro_read_symbol(AvroReader *reader, const AvroType *type)
{
    return str_of(read_choice(reader, type)->name);
}

const AvroType *avro_read_any_branch(AvroReader *reader, const AvroType *type)
{
    return read_choice(reader, type)->type;
}

/* `count`, or 0 if that many more values are too many. */
static size_t count_values(AvroReader *reader, uint64_t count)
{
    if (count > AVRO_MAX_VALUES - reader->values)
        avro_reader_fail(reader, AVRO_TOO_MANY);
    if (reader->fault)
        return 0;
    reader->values += (size_t)count;
    return (size_t)count;
}

size_t avro_read_block(AvroReader *reader)
{
    int64_t count = avro_read_long(reader);
    if (count >= 0)
        return count_values(reader, (uint64_t)count);
    avro_read_long(reader); /* the block's size in bytes */
    return count_values(reader, -(uint64_t)count);
}

static void skip_at(AvroReader *reader, const AvroType *type, unsigned depth);

static void skip_items(AvroReader *reader, const AvroType *type, unsigned depth)
{
    for (size_t left = avro_read_block(reader); left > 0; left = avro_read_block(reader)) {
        for (; left > 0 && !reader->fault; left--) {
            if (type->kind == AVRO_MAP)
                avro_read_bytes(reader);
            skip_at(reader, type->items, depth + 1);
        }
    }
}

static void skip_at(AvroReader *reader, const AvroType *type, unsigned depth)
{
    type = avro_read_branch(reader, type);
    if (depth > AVRO_MAX_DEPTH && (type->kind == AVRO_RECORD || type->kind == AVRO_ARRAY || type->kind == AVRO_MAP)) {
        avro_reader_fail(reader, AVRO_TOO_DEEP);
        return;
    }
    switch (type->kind) {
    case AVRO_BOOLEAN:
        avro_read_boolean(reader);
        break;
    case AVRO_INT:
    case AVRO_LONG:
        avro_read_long(reader);
        break;
    case AVRO_FLOAT:
    case AVRO_DOUBLE:
        avro_read_real(reader, type->kind);
        break;
    case AVRO_BYTES:
    case AVRO_STRING:
        avro_read_bytes(reader);
        break;
    case AVRO_ENUM:
        read_choice(reader, type);
        break;
    case AVRO_FIXED:
        take(reader, type->count, AVRO_CUT_OFF);
        break;
    case AVRO_RECORD:
        count_values(reader, type->count);
        for (size_t i = 0; i < type->count && !reader->fault; i++)
            skip_at(reader, type->members[i].type, depth + 1);
        break;
    case AVRO_ARRAY:
    case AVRO_MAP:
        skip_items(reader, type, depth);
        break;
    case AVRO_NULL:
    case AVRO_UNION:
        break;
    }
}

void avro_skip(AvroReader *reader, const AvroType *type)
{
    skip_at(reader, type, 1);
}
