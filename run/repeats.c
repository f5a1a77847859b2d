/* Digests of inputs. They cover which events came and not how they were spelled, so a pipe counts as its file does. */
#include "run/repeats.h"

#include "state/applied.h"

enum { TRACE_BYTES = 64 << 10 };

void repeats_start(Repeats *repeats, const Mirror *mirror)
{
    repeats->clean_since = mirror->sink->commit_time - 1;
    repeats->events_then = mirror->checkpoint.events;
}

void repeats_free(Repeats *repeats)
{
    buf_free(&repeats->trace);
    buf_free(&repeats->new_digests);
}

static void add_word(Buf *trace, const char *word)
{
    buf_add(trace, word, strlen(word) + 1);
}

static void add_number(Buf *trace, int64_t number)
{
    char text[INT64_TEXT_SIZE];

    int64_to_text(number, text);
    add_word(trace, text);
}

static void take_digest(Buf *trace, char digest[SHA256_HEX_SIZE])
{
    sha256_hex(buf_str(trace), digest);
    trace->len = 0;
}

void repeats_note(Repeats *repeats, const Change *change)
{
    Buf *trace = &repeats->trace;

    if (trace->len >= TRACE_BYTES) {
        char digest[SHA256_HEX_SIZE];

        take_digest(trace, digest);
        add_word(trace, digest);
    }
    add_word(trace, change->object);
    add_word(trace, change->transaction_key);
    add_number(trace, change->sequence_number);
    add_number(trace, change->commit_at);
    add_number(trace, (int64_t)change->id_count);
    for (size_t i = 0; i < change->id_count; i++)
        add_word(trace, change->ids[i]);
}

bool repeats_end_input(Repeats *repeats, Mirror *mirror, bool *is_repeat, Err *err)
{
    char digest[SHA256_HEX_SIZE];

    take_digest(&repeats->trace, digest);
    if (!applied_inputs_has(mirror->sink, digest, is_repeat, err))
        return false;
    if (!*is_repeat) {
        buf_add(&repeats->new_digests, digest, sizeof digest);
        repeats->clean_since = TIME_NEVER;
    }
    return true;
}

bool repeats_withdraw(Repeats *repeats, Mirror *mirror, Err *err)
{
    bool is_needless = repeats->clean_since != TIME_NEVER && mirror->checkpoint.events == repeats->events_then;

    if (!mirror_begin(mirror, err) ||
        (is_needless && !applied_inputs_withdraw_repairs(mirror->sink, repeats->clean_since, err)))
        return false;
    repeats->clean_since = mirror->sink->commit_time;
    repeats->events_then = mirror->checkpoint.events;
    return mirror_commit(mirror, err);
}

bool repeats_save(Repeats *repeats, Mirror *mirror, Err *err)
{
    for (size_t at = 0; at < repeats->new_digests.len; at += SHA256_HEX_SIZE)
        if (!applied_inputs_add(mirror->sink, repeats->new_digests.data + at, err))
            return false;
    return true;
}
