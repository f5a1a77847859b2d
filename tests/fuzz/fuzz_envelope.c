/* Recorded files: splitting, in pieces of a size that varies, then envelopes and payloads. */
#include "events/recorded/envelope.h"
#include "events/recorded/splitter.h"
#include "tests/fuzz/fuzz.h"

static void decode_all(const Piece *piece)
{
    Envelope envelope = {0};
    Arena arena = {0};
    envelope_open(&envelope, piece->json, piece->text, piece->line);
    for (size_t i = 0; i < envelope.count; i++) {
        Change change;
        Err err;
        if (envelope_decode(&envelope.events[i], NULL, &arena, &change, &err))
            require_printable(&change, &arena);
    }
    arena_free(&arena);
    envelope_free(&envelope);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Splitter splitter = {0};
    Piece piece;
    Err err;
    size_t fed = 0;
    for (SplitStep step; (step = splitter_next(&splitter, &piece, &err)) != SPLIT_END;) {
        if (step == SPLIT_MORE) {
            require(!splitter.ended);
            size_t length = size - fed < size % 97 + 1 ? size - fed : size % 97 + 1;
            buf_add(&splitter.input, data + fed, length);
            fed += length;
            splitter.ended = length == 0;
        } else if (step == SPLIT_VALUE) {
            decode_all(&piece);
            json_free(piece.json);
        } else {
            require(err.kind == ERR_INPUT && piece.line >= 1 && piece.text.len <= size);
        }
    }
    buf_free(&splitter.input);
    return 0;
}
