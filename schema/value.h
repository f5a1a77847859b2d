/* Values. Whichever way one arrives, it becomes one canonical text, so that equal values are equal bytes:
 *
 *   text, id   UTF-8 without NUL characters; never empty
 *   checkbox   1 or 0
 *   number     decimal, with no exponent, plus sign, or needless zero or point: 12500000, -0.5, 0
 *   date       2026-12-25
 *   time       08:15:30.000
 *   datetime   2026-12-25T08:15:30.000Z
 *   anyType    a number or a datetime as above; true or false; any other text as it is
 */
#pragma once

#include "base/arena.h"
#include "base/buf.h"
#include "base/json/json.h"
#include "base/time/timestamp.h"
#include "schema/type.h"

/* A value as its source spelled it. */
typedef enum {
    RAW_NULL,
    RAW_TEXT,   /* also everything that came by CSV */
    RAW_NUMBER, /* in JSON's grammar */
    RAW_BOOL,   /* true or false */
    RAW_DIFF,   /* a unified diff of the old text; not a value, and never converted */
} RawKind;

typedef struct {
    RawKind kind;
    Str text;
} Raw;

typedef enum {
    VALUE_ABSENT, /* nothing is said, so what is stored stays */
    VALUE_NULL,
    VALUE_SET,
    VALUE_MISFIT, /* the source's value is not of the type */
} ValueKind;

/* The text is not terminated. Zeroed memory holds absent values. */
typedef struct {
    const char *data;
    uint32_t len;
    ValueKind kind;
} Value;

static inline Str value_str(Value value)
{
    return (Str){value.data, value.len};
}

static inline Value value_of(Str canonical)
{
    return (Value){canonical.data, (uint32_t)canonical.len, VALUE_SET};
}

static inline Value value_null(void)
{
    return (Value){NULL, 0, VALUE_NULL};
}

static inline Value value_bool(bool truth)
{
    return (Value){truth ? "1" : "0", 1, VALUE_SET};
}

static inline bool value_is_true(Value value)
{
    return value.kind == VALUE_SET && value.data[0] == '1';
}

/* The result borrows raw.text where that is canonical already, and otherwise lives in the arena or is static.
 * Empty text is NULL. A number given for a date, time or datetime counts milliseconds; text given for a number must
 * spell one; a number given for text is stored in its canonical form. Invalid UTF-8, a number that is not finite or
 * whose exponent is beyond 400, and a year outside 1 to 9999 are misfits. */
Value value_convert(FieldType type, Raw raw, Arena *arena);

/* The value, or a misfit if it is a number beyond what the target holds: a double's range if `as_doubles`, and
 * otherwise the digits of PostgreSQL's numeric. */
Value value_within_range(FieldType type, Value value, bool as_doubles);

Value value_from_int64(int64_t number, Arena *arena);
Value value_from_time(Millis time, Arena *arena); /* NULL for TIME_NONE */
Millis value_time(Value value);                   /* of a datetime; TIME_NONE unless it is set */

/* The shortest digits that read back as the same double, in canonical form. Empty if it is not finite. */
Str number_from_double(double number, Arena *arena);

/* The nearest double, or an infinity. */
double number_to_double(Str text);

/* A JSON value as a Raw that borrows it. An array of scalars is joined with semicolons, as a multi-select picklist is;
 * any other array or object becomes its JSON text. */
Raw raw_from_json(const Json *json, Arena *arena);

/* Two numbers are also equal when they are the same double, if `as_doubles`: that is all that Pub/Sub events and
 * SQLite's fractions keep. */
bool value_equal(FieldType type, Value a, Value b, bool as_doubles);

/* Appends the value as JSON: null, true, a bare number or a string. */
void value_add_json(Buf *out, FieldType type, Value value);
