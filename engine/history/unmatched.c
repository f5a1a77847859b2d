#include "engine/history/unmatched.h"

#define NOTICE_UNMATCHED "history_unmatched"

static bool matches_any_object(const Mirror *mirror, const char *entry)
{
    for (size_t i = 0; i < mirror->object_count; i++)
        if (glob_matches(entry, object_name(mirror->objects[i])))
            return true;
    return false;
}

void history_report_unmatched(Mirror *mirror)
{
    StrList entries = mirror->options->history;
    Arena arena = {0};

    notices_clear(mirror->notices, NOTICE_UNMATCHED, NULL);
    for (size_t i = 0; mirror->object_count > 0 && i < entries.count; i++) {
        if (matches_any_object(mirror, entries.items[i]))
            continue;

        const char *message = arena_printf(&arena, "%s, in `history`, matches no mirrored object", entries.items[i]);
        notices_raise(mirror->notices, (Notice){.code = NOTICE_UNMATCHED,
                                                .subject = entries.items[i],
                                                .severity = SEVERITY_WARNING,
                                                .message = message,
                                                .hint = "correct it, or add the object to `objects`"});
    }
    arena_free(&arena);
}
