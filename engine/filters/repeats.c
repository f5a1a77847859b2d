#include "engine/filters/repeats.h"

static bool is_numbered_earlier(const RepeatWatch *watch, const Change *change)
{
    if (change->commit_number != watch->commit_number)
        return change->commit_number < watch->commit_number;
    return change->commit_number == 0 ? change->commit_at < watch->commit_at
                                      : change->sequence_number < watch->sequence_number;
}

bool repeat_watch_suspects(RepeatWatch *watch, const Change *change, Millis committed_until)
{
    if (!watch->is_set)
        *watch = (RepeatWatch){true, committed_until, INT64_MAX, INT64_MAX};
    /* Times can go back a little, and numbers when the org moves, but not both at once. */
    if (change->commit_at <= watch->commit_at && is_numbered_earlier(watch, change)) {
        /* If this one is new after all, the one that was newest no longer is. */
        watch->sequence_number = INT64_MAX;
        return true;
    }
    *watch = (RepeatWatch){true, time_later(watch->commit_at, change->commit_at), change->commit_number,
                           change->sequence_number};
    return false;
}

/* Under a filter, the org is asked about a create or an undelete in any case. */
void repeat_reduce_to_gap(Change *change)
{
    if (change->type != CHANGE_UPDATE && change->type != CHANGE_DELETE)
        return;
    change->type = change->type == CHANGE_UPDATE ? CHANGE_GAP_UPDATE : CHANGE_GAP_DELETE;
    change->field_count = 0;
}
