/* Seeded stories of what happens to an org and its mirror, and what must hold throughout and at the end. */
#pragma once

#include "sim.h"

typedef enum {
    /* Every change is announced in some way, and there are no audits or refreshes: the stream and what it asks for must
     * get the mirror right by themselves. */
    STORY_ANNOUNCED,
    /* Also lost events, silent changes and polled objects, with audits and refreshes on. */
    STORY_ROUGH,
    /* Only crashes, stalls and lost connections, after the load: every commit must show the org as it was between two
     * transactions, and each event must be counted once. */
    STORY_ATOMIC,
    STORY_KIND_COUNT,
} StoryKind;

/* Plays the story that sim->seed gives, until the mirror has settled. sim->failure says what went wrong, if anything.
 * A sink failure that has been arranged beforehand replaces those of the story. */
void story_play(Sim *sim, StoryKind kind);
