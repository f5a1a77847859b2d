/* A record is its length and then its bytes, and lies wholly in the file or wholly in memory. */
#include "engine/stream/spool.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "sinks/sink.h"

enum { WRITE_BYTES = 1 << 20, WINDOW_BYTES = 64 << 10 };

/* The folder is the process's, and what it lacked outlives the spools, which are thrown away when one fails. */
static size_t bytes_in_files, bytes_wanted;

static const char *spool_folder(void)
{
    const char *folder = getenv("TMPDIR");

    return folder && *folder ? folder : "/tmp";
}

static bool fail(const char *action, Err *err)
{
    err_record(err, ERR_TARGET, SINK_PASSING, "cannot %s the temporary file for a large transaction in %s: %s", action,
               spool_folder(), strerror(errno));
    return err_hint(err, "make room there, or set TMPDIR to another folder");
}

static bool open_file(Spool *spool, Err *err)
{
    Buf path = {0};

    buf_printf(&path, "%s/sfmirror-XXXXXX", spool_folder());
    buf_text(&path);
    spool->file = mkostemp(path.data, O_CLOEXEC);
    spool->has_file = spool->file >= 0;

    bool ok = spool->has_file ? unlink(path.data) == 0 || fail("hide", err) : fail("create", err);
    buf_free(&path);
    return ok;
}

static bool write_tail(Spool *spool, Err *err)
{
    if (!spool->has_file && !open_file(spool, err))
        return false;
    for (size_t done = 0; done < spool->tail.len;) {
        ssize_t written =
            pwrite(spool->file, spool->tail.data + done, spool->tail.len - done, (off_t)(spool->file_size + done));
        if (written < 0 && errno != EINTR)
            return fail("write", err);
        done += written > 0 ? (size_t)written : 0;
    }
    return true;
}

static bool spill(Spool *spool, Err *err)
{
    if (!write_tail(spool, err)) {
        bytes_wanted = bytes_in_files + spool->tail.len;
        return false;
    }
    bytes_in_files += spool->tail.len;
    spool->file_size += spool->tail.len;
    buf_free(&spool->tail);
    return true;
}

bool spool_add(Spool *spool, Str record, size_t memory_bytes, Err *err)
{
    size_t limit = spool->has_file ? WRITE_BYTES : memory_bytes;

    if (spool->tail.len > 0 && spool->tail.len + sizeof record.len + record.len >= limit && !spill(spool, err))
        return false;
    buf_add(&spool->tail, &record.len, sizeof record.len);
    buf_add(&spool->tail, record.data, record.len);
    spool->record_count++;
    return true;
}

bool spool_move(Spool *to, Spool *from, size_t memory_bytes, Err *err)
{
    assert(to != from);
    /* A file changes hands, so that a huge transaction is not copied. */
    if (to->record_count == 0 && from->has_file) {
        spool_free(to);
        *to = *from;
        *from = (Spool){0};
        return true;
    }

    SpoolReader reader = {.spool = from};
    Str record;
    bool ok = true;
    while (ok && !spool_reader_at_end(&reader))
        ok = spool_read(&reader, &record, err) && spool_add(to, record, memory_bytes, err);
    spool_reader_free(&reader);
    spool_clear(from);
    return ok;
}

bool spool_has_failed(void)
{
    return bytes_wanted > 0;
}

static bool reserve(const Spool *spool, size_t size, Err *err)
{
    errno = posix_fallocate(spool->file, 0, (off_t)size);
    if (errno != 0 && errno != EOPNOTSUPP && errno != EINVAL)
        return fail("write", err);
    return pwrite(spool->file, "", 1, (off_t)size) == 1 || fail("write", err);
}

bool spool_probe(Err *err)
{
    Spool trial = {0};
    bool ok = open_file(&trial, err) &&
              reserve(&trial, bytes_wanted > SPOOL_MEMORY_BYTES ? bytes_wanted : SPOOL_MEMORY_BYTES, err);

    spool_free(&trial);
    if (ok)
        bytes_wanted = 0;
    return ok;
}

void spool_clear(Spool *spool)
{
    assert(bytes_in_files >= spool->file_size);
    bytes_in_files -= spool->file_size;
    if (spool->has_file)
        close(spool->file);
    *spool = (Spool){.tail = {spool->tail.data, 0, spool->tail.capacity}};
}

void spool_free(Spool *spool)
{
    spool_clear(spool);
    buf_free(&spool->tail);
}

/* Points at `len` bytes from `offset`, reading them into the window if need be. */
static bool look_at(SpoolReader *reader, size_t offset, size_t len, const char **bytes, Err *err)
{
    const Spool *spool = reader->spool;
    Buf *window = &reader->window;

    if (offset >= spool->file_size) {
        *bytes = spool->tail.data + (offset - spool->file_size);
        return true;
    }
    if (offset < reader->window_offset || offset + len > reader->window_offset + window->len) {
        size_t wanted = len > WINDOW_BYTES ? len : WINDOW_BYTES;

        reader->window_offset = offset;
        for (window->len = 0; window->len < len;) {
            size_t room = wanted - window->len;
            ssize_t got = pread(spool->file, buf_reserve(window, room), room, (off_t)(offset + window->len));

            if (got == 0 || (got < 0 && errno != EINTR))
                return fail("read", err);
            window->len += got > 0 ? (size_t)got : 0;
        }
    }
    *bytes = window->data + (offset - reader->window_offset);
    return true;
}

bool spool_read(SpoolReader *reader, Str *record, Err *err)
{
    const char *bytes = NULL;

    assert(!spool_reader_at_end(reader));
    if (!look_at(reader, reader->offset, sizeof record->len, &bytes, err))
        return false;
    memcpy(&record->len, bytes, sizeof record->len);
    if (!look_at(reader, reader->offset + sizeof record->len, record->len, &record->data, err))
        return false;
    reader->offset += sizeof record->len + record->len;
    return true;
}

bool spool_read_lasting(SpoolReader *reader, Arena *arena, Str *record, Err *err)
{
    bool is_in_file = reader->offset < reader->spool->file_size;

    if (!spool_read(reader, record, err))
        return false;
    if (is_in_file)
        record->data = arena_text(arena, *record);
    return true;
}

void spool_reader_free(SpoolReader *reader)
{
    buf_free(&reader->window);
}
