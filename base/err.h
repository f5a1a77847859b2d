/* Errors. The fault sets the kind, the message and the hint; callers add context; only the top loop logs.
 * Messages never hold secrets or record contents. */
#pragma once

#include <stdbool.h>

#include "base/alloc.h"

/* Each value is the exit status that it ends the program with. */
typedef enum {
    ERR_NONE = 0,
    ERR_USAGE = 2,
    ERR_INPUT = 3,
    ERR_ORG = 4,
    ERR_TARGET = 5,
    ERR_LOCKED = 6,
} ErrKind;

typedef struct {
    ErrKind kind;
    int fault; /* a finer class, whose values belong to the kind; 0 means that trying again will not help */
    char message[768];
    char hint[512]; /* the fix; may be empty */
} Err;

PRINTF_LIKE(4, 5) void err_record(Err *err, ErrKind kind, int fault, const char *format, ...);
PRINTF_LIKE(2, 3) void err_record_hint(Err *err, const char *format, ...);
PRINTF_LIKE(2, 3) void err_record_context(Err *err, const char *format, ...);

static inline bool err_false(int ignored)
{
    (void)ignored;
    return false;
}

/* All of these yield false, in a way that static analysis can see, so that they can be returned.
 * err_set and err_set_fault clear the hint; err_wrap puts "context: " before the message. */
#define err_set(err, kind, ...) err_false((err_record(err, kind, 0, __VA_ARGS__), 0))
#define err_set_fault(err, kind, fault, ...) err_false((err_record(err, kind, fault, __VA_ARGS__), 0))
#define err_hint(err, ...) err_false((err_record_hint(err, __VA_ARGS__), 0))
#define err_wrap(err, ...) err_false((err_record_context(err, __VA_ARGS__), 0))

static inline bool err_is(const Err *err, ErrKind kind, int fault)
{
    return err->kind == kind && err->fault == fault;
}
