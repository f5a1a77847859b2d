/* What the fuzz targets share. Beyond not crashing, each asserts a property of its parser. */
#pragma once

#include <stdlib.h>

#include "events/event.h"
#include "events/json/print.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool holds)
{
    if (!holds)
        abort();
}

/* Cuts the input at its first NUL, for targets that take two things. */
static inline Str take_first_part(Str *input)
{
    Str first = str_of("");
    str_split(input, '\0', &first);
    return first;
}

/* Whatever was decoded can be printed, and read again. */
static inline void require_printable(const Change *change, Arena *arena)
{
    Buf line = {0};
    change_add_json(&line, change, "/data/ChangeEvents");
    Change again;
    Err err;
    require(event_decode(&(Event){.encoding = EVENT_JSON, .payload = buf_str(&line)}, arena, &again, &err));
    require(again.type == change->type && again.id_count == change->id_count);
    buf_free(&line);
}

static inline void try_avro(const AvroSchema *schema, Str payload)
{
    Arena arena = {0};
    Change change;
    Err err;
    if (event_decode(&(Event){.payload = payload, .schema_id = "s", .schema = schema}, &arena, &change, &err))
        require_printable(&change, &arena);
    arena_free(&arena);
}
