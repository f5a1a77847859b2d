/* Feeds a file or a pipe to the splitter, and decodes the events in each value that it gives. */
#include "events/recorded/file_source.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/text/text.h"
#include "events/recorded/envelope.h"
#include "events/recorded/splitter.h"

enum { CHUNK_BYTES = 64 << 10 };

struct FileSource {
    int fd;
    bool is_stdin;
    const SchemaDir *schemas;
    const Cancel *cancel;
    TextDecoder decoder;
    Splitter splitter;
    Err failure; /* of reading; reported once all that was read before it has been given out */

    Json *value;
    Envelope envelope; /* of the value */
    size_t next_event;
    Arena arena; /* of the current event */
    Buf place;   /* the name, a colon, and then the current line */
    size_t name_length;
    size_t last_bad_line;
    char chunk[CHUNK_BYTES];
};

/* Without blocking, so that the wait for a named pipe's writer can be cancelled. */
static int open_input(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat status;
    if (fd >= 0 && fstat(fd, &status) == 0 && S_ISDIR(status.st_mode)) {
        close(fd);
        errno = EISDIR;
        return -1;
    }
    return fd;
}

FileSource *file_source_open(const char *path, const SchemaDir *schemas, const Cancel *cancel, Err *err)
{
    bool is_stdin = strcmp(path, "-") == 0;
    int fd = is_stdin ? STDIN_FILENO : open_input(path);
    if (fd < 0) {
        err_record(err, ERR_INPUT, 0, "cannot read %s: %s", path, strerror(errno));
        return NULL;
    }
    FileSource *source = xcalloc(1, sizeof *source);
    source->fd = fd;
    source->is_stdin = is_stdin;
    source->schemas = schemas;
    source->cancel = cancel;
    buf_printf(&source->place, "%s:", is_stdin ? "stdin" : path);
    source->name_length = source->place.len;
    return source;
}

void file_source_close(FileSource *source)
{
    if (!source)
        return;
    if (!source->is_stdin)
        close(source->fd);
    envelope_free(&source->envelope);
    json_free(source->value);
    arena_free(&source->arena);
    buf_free(&source->splitter.input);
    buf_free(&source->place);
    free(source);
}

static const char *place_at(FileSource *source, size_t line)
{
    source->place.len = source->name_length;
    source->place.len += int64_to_text((int64_t)line, buf_reserve(&source->place, INT64_TEXT_SIZE));
    return buf_text(&source->place);
}

/* False at the deadline, or on a request to stop. */
static bool wait_for_input(const FileSource *source, Millis deadline)
{
    struct pollfd fds[] = {{.fd = source->fd, .events = POLLIN}, {.fd = cancel_fd(source->cancel), .events = POLLIN}};
    while (!cancel_raised(source->cancel)) {
        Millis left = time_later(deadline - clock_monotonic(), 0);
        int ready = poll(fds, COUNT_OF(fds), (int)time_earlier(left, INT_MAX));
        if (ready < 0 ? errno != EINTR : fds[0].revents != 0)
            return true;
        if (left == 0)
            break;
    }
    return false;
}

static void read_chunk(FileSource *source)
{
    Splitter *splitter = &source->splitter;
    ssize_t length = read(source->fd, source->chunk, sizeof source->chunk);
    if (length < 0) {
        if (errno != EINTR && errno != EAGAIN)
            err_record(&source->failure, ERR_INPUT, 0, "cannot read on: %s", strerror(errno));
        return;
    }
    splitter->ended = length == 0;
    Err err;
    if (text_decode(&source->decoder, (Str){source->chunk, (size_t)length}, splitter->ended, &splitter->input, &err))
        return;
    /* Half a character at the end is an event that was cut off, and is reported as one. */
    if (splitter->ended)
        buf_add_char(&splitter->input, '?');
    else
        source->failure = err;
}

static FileStep bad_event(FileSource *source, size_t line, FileEvent *event, Err *err)
{
    source->last_bad_line = line;
    event->place = place_at(source, line);
    err_record_context(err, "%s", event->place);
    return FILE_BAD_EVENT;
}

static FileStep give_event(FileSource *source, FileEvent *event, Err *err)
{
    assert(source->next_event < source->envelope.count);
    const Enclosed *enclosed = &source->envelope.events[source->next_event++];
    event->text = enclosed->text;
    event->schema = schema_dir_find(source->schemas, enclosed->schema_id);
    if (!envelope_decode(enclosed, source->schemas, &source->arena, &event->change, err))
        return bad_event(source, enclosed->line, event, err);
    event->place = place_at(source, enclosed->line);
    return FILE_EVENT;
}

static void open_value(FileSource *source, const Piece *piece)
{
    envelope_open(&source->envelope, piece->json, piece->text, piece->line);
    json_free(source->value);
    source->value = piece->json;
    source->next_event = 0;
}

FileStep file_source_next(FileSource *source, Millis wait, FileEvent *event, Err *err)
{
    *event = (FileEvent){.text = str_of("")};
    arena_reset(&source->arena);
    if (cancel_raised(source->cancel))
        return FILE_QUIET;
    Millis deadline = wait == TIME_NEVER ? TIME_NEVER : clock_monotonic() + wait;
    while (source->next_event == source->envelope.count) {
        Piece piece;
        SplitStep step = splitter_next(&source->splitter, &piece, err);
        if (step == SPLIT_END)
            return FILE_END;
        if (step == SPLIT_VALUE) {
            open_value(source, &piece);
        } else if (step == SPLIT_BROKEN) {
            if (piece.is_stray && piece.line == source->last_bad_line)
                continue; /* the tail of what was just reported */
            event->text = piece.text;
            return bad_event(source, piece.line, event, err);
        } else if (source->failure.kind) {
            *err = source->failure;
            bad_event(source, splitter_line(&source->splitter), event, err);
            return FILE_FAILED;
        } else if (wait_for_input(source, splitter_is_mid_value(&source->splitter) ? TIME_NEVER : deadline)) {
            read_chunk(source);
        } else {
            return FILE_QUIET;
        }
    }
    return give_event(source, event, err);
}
