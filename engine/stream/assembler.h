/* Groups events into Salesforce's transactions, each in order of sequence number. Salesforce marks no transaction's
 * end, so one ends when another key follows, when an event says so, or when the caller has waited long enough.
 * Values go through the projection before they are spooled, so what is excluded never reaches a temporary file. */
#pragma once

#include "engine/stream/entry.h"
#include "engine/stream/spool.h"

/* Consecutive events, with where in the stream they end. */
typedef struct {
    Spool entries;
    size_t event_count; /* also those of objects that are not mirrored, which have no entry */
    Buf position;       /* the last replay id; empty if none had one */
    Millis newest;      /* commit time, if any event was understood */
} EventRun;

typedef struct {
    EventRun open;  /* the transaction that may not be complete */
    EventRun ready; /* finished transactions, which share one commit */
    size_t full_bytes;
    Buf open_key;
    int64_t last_sequence;
    bool out_of_order;
    Buf packed;
    BoundValue *fields;
    size_t field_capacity;
    Arena arena; /* of the event in hand */
} Assembler;

void assembler_init(Assembler *assembler, const Mirror *mirror);

/* Ends the open transaction if the key is another's. A NULL key, as a bad event may have, ends nothing. */
bool assembler_meet_key(Assembler *assembler, const char *transaction_key, Err *err);

/* `object` is NULL for an event that is not mirrored: it still ends transactions and moves the position. */
bool assembler_add(Assembler *assembler, const Mirror *mirror, Object *object, const Change *change, Err *err);

/* An event that could not be decoded, with as much of its header as could. */
bool assembler_add_bad(Assembler *assembler, const Mirror *mirror, Object *object, const Change *header,
                       const char *reason, Str payload, Err *err);

bool assembler_end_transaction(Assembler *assembler, Err *err);

/* Enough is ready for a commit that more would gain nothing. */
bool assembler_is_full(const Assembler *assembler);

void event_run_clear(EventRun *run);
void assembler_free(Assembler *assembler);
