/* Values, times and durations: whatever is accepted has a canonical text, which converts to itself. */
#include <stdlib.h>

#include "base/time/timestamp.h"
#include "schema/value.h"
#include "tests/fuzz/fuzz.h"

static void try_value(FieldType type, Raw raw, Arena *arena)
{
    Value value = value_convert(type, raw, arena);
    if (value.kind != VALUE_SET)
        return;
    require(value.len > 0 && !memchr(value.data, '\0', value.len));

    Value again = value_convert(type, (Raw){RAW_TEXT, value_str(value)}, arena);
    require(again.kind == VALUE_SET && str_equal(value_str(again), value_str(value)));
    require(value_equal(type, value, again, true));
    if (type == TYPE_NUMBER)
        require(number_to_double(value_str(value)) == strtod(arena_text(arena, value_str(value)), NULL));
    (void)value_within_range(type, value, true);
    (void)value_within_range(type, value, false);
}

static void try_times(Str text)
{
    char formatted[TIME_TEXT_SIZE];
    Millis time = 0, again = 0;
    bool is_time = time_parse(text, &time);
    require(is_time || !time_is_formatted(text));
    if (is_time) {
        Str canonical = {formatted, time_format(time, formatted)};

        require(time_parse(canonical, &again) && again == time);
        require(time_is_formatted(text) == str_equal(text, canonical));
    }
    if (duration_parse(text, &time))
        require(time >= 0 && *duration_format(time, formatted));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Str text = {(const char *)data, size};
    Arena arena = {0};
    Err err;
    Json *json = json_parse(text, NULL, &err);
    for (FieldType type = TYPE_TEXT; type <= TYPE_ANY; type++) {
        try_value(type, (Raw){RAW_TEXT, text}, &arena);
        if (json)
            try_value(type, raw_from_json(json, &arena), &arena);
    }
    try_times(text);
    json_free(json);
    arena_free(&arena);
    return 0;
}
