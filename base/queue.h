/* A queue between threads, with lanes. Each lane is first in, first out, and bounded in bytes, so that a reader can
 * leave one lane to fill while it serves another. */
#pragma once

#include "base/cancel.h"

typedef struct Queue Queue;

/* `lane_bytes` has each lane's bound. */
Queue *queue_new(size_t lane_count, const size_t *lane_bytes);

/* The queue must be empty. */
void queue_free(Queue *queue);

/* Waits for room in the lane; an empty lane takes an item of any size, and an item of 0 bytes never waits.
 * False, with the item not taken, after `timeout` (which may be TIME_NEVER) or within 50 ms of `cancel`. */
bool queue_push(Queue *queue, size_t lane, void *item, size_t bytes, Millis timeout, const Cancel *cancel);

/* The oldest item of the lowest lane whose bit is set in `lanes`, or NULL after `timeout`. */
void *queue_pop(Queue *queue, unsigned lanes, Millis timeout);
