/* Records in order of arrival: in memory while they are few, and beyond that in a private temporary file that has no
 * name. Failures are ERR_TARGET with SINK_PASSING, since a full disk is the likely cause. All spools belong to one
 * thread. */
#pragma once

#include "base/arena.h"
#include "base/buf.h"
#include "base/err.h"

/* Raised while the writer waits for room, and cleared by its next start. */
#define NOTICE_NO_SPOOL "no_temp_space"

/* What one transaction may hold in memory. */
enum { SPOOL_MEMORY_BYTES = 8 << 20 };

/* A zeroed Spool is empty. */
typedef struct {
    Buf tail; /* the bytes that are not in the file */
    int file;
    bool has_file;
    size_t file_size;
    size_t record_count;
} Spool;

static inline size_t spool_size(const Spool *spool)
{
    return spool->file_size + spool->tail.len;
}

/* The spool takes a file once it would hold `memory_bytes`. */
bool spool_add(Spool *spool, Str record, size_t memory_bytes, Err *err);

/* Moves every record of `from` to the end of `to`. */
bool spool_move(Spool *to, Spool *from, size_t memory_bytes, Err *err);

/* Whether a spool of this process has failed since the last probe that passed. */
bool spool_has_failed(void);

/* Tries the temporary folder: for the room that spools lacked when one failed, and at least for a first spill. */
bool spool_probe(Err *err);

void spool_clear(Spool *spool);
void spool_free(Spool *spool);

/* Reads a spool that is not changing. Start it as (SpoolReader){.spool = spool}. */
typedef struct {
    const Spool *spool;
    size_t offset; /* of the next record; may be set to that of any */
    Buf window;    /* a piece of the file */
    size_t window_offset;
} SpoolReader;

static inline bool spool_reader_at_end(const SpoolReader *reader)
{
    return reader->offset >= spool_size(reader->spool);
}

/* The record is valid until the next call. */
bool spool_read(SpoolReader *reader, Str *record, Err *err);

/* The record is valid while the spool and the arena are: one from the file is copied. */
bool spool_read_lasting(SpoolReader *reader, Arena *arena, Str *record, Err *err);

void spool_reader_free(SpoolReader *reader);
