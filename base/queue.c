/* A queue between threads, with lanes that are bounded in bytes. */
#include "base/queue.h"

#include <assert.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "base/alloc.h"

/* A signal handler cannot wake a condition variable, so a waiting push looks at its Cancel this often. */
enum { CANCEL_CHECK_MS = 25 };

typedef struct Entry {
    struct Entry *next;
    void *item;
    size_t bytes;
} Entry;

typedef struct {
    Entry *oldest, *newest;
    size_t bytes, limit;
} Lane;

struct Queue {
    pthread_mutex_t lock;
    pthread_cond_t pushed, popped;
    size_t lane_count;
    Lane lanes[];
};

Queue *queue_new(size_t lane_count, const size_t *lane_bytes)
{
    assert(lane_count > 0 && lane_count <= CHAR_BIT * sizeof(unsigned));
    Queue *queue = xcalloc(1, sizeof *queue + lane_count * sizeof(Lane));
    queue->lane_count = lane_count;
    for (size_t i = 0; i < lane_count; i++)
        queue->lanes[i].limit = lane_bytes[i];
    pthread_mutex_init(&queue->lock, NULL);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&queue->pushed, &monotonic);
    pthread_cond_init(&queue->popped, &monotonic);
    pthread_condattr_destroy(&monotonic);
    return queue;
}

void queue_free(Queue *queue)
{
    if (!queue)
        return;
    pthread_cond_destroy(&queue->pushed);
    pthread_cond_destroy(&queue->popped);
    pthread_mutex_destroy(&queue->lock);
    free(queue);
}

/* Waits for the condition, but for no more than `longest`. False if the deadline had passed already. */
static bool wait_for(Queue *queue, pthread_cond_t *condition, Millis deadline, Millis longest)
{
    Millis now = clock_monotonic();
    if (now >= deadline)
        return false;
    Millis until = time_earlier(deadline, now + longest);
    struct timespec time = {.tv_sec = (time_t)(until / 1000), .tv_nsec = (long)(until % 1000) * 1000000};
    pthread_cond_timedwait(condition, &queue->lock, &time);
    return true;
}

static bool has_room(const Lane *lane, size_t bytes)
{
    return bytes == 0 || lane->bytes == 0 || (bytes <= lane->limit && lane->bytes <= lane->limit - bytes);
}

static void append(Lane *lane, void *item, size_t bytes)
{
    Entry *entry = xmalloc(sizeof *entry);
    *entry = (Entry){.item = item, .bytes = bytes};
    if (lane->oldest)
        lane->newest->next = entry;
    else
        lane->oldest = entry;
    lane->newest = entry;
    lane->bytes += bytes;
}

bool queue_push(Queue *queue, size_t lane, void *item, size_t bytes, Millis timeout, const Cancel *cancel)
{
    assert(lane < queue->lane_count);
    Millis deadline = time_after(clock_monotonic(), timeout);
    Lane *target = &queue->lanes[lane];
    pthread_mutex_lock(&queue->lock);
    bool fits = has_room(target, bytes);
    while (!fits && !cancel_raised(cancel) && wait_for(queue, &queue->popped, deadline, CANCEL_CHECK_MS))
        fits = has_room(target, bytes);
    if (fits) {
        append(target, item, bytes);
        pthread_cond_broadcast(&queue->pushed);
    }
    pthread_mutex_unlock(&queue->lock);
    return fits;
}

static Entry *take_first(Queue *queue, unsigned lanes)
{
    for (size_t i = 0; i < queue->lane_count; i++, lanes >>= 1) {
        Lane *lane = &queue->lanes[i];
        Entry *entry = lane->oldest;
        if ((lanes & 1) && entry) {
            lane->oldest = entry->next;
            assert(lane->bytes >= entry->bytes);
            lane->bytes -= entry->bytes;
            pthread_cond_broadcast(&queue->popped);
            return entry;
        }
    }
    return NULL;
}

void *queue_pop(Queue *queue, unsigned lanes, Millis timeout)
{
    Millis deadline = time_after(clock_monotonic(), timeout);
    pthread_mutex_lock(&queue->lock);
    Entry *entry = take_first(queue, lanes);
    while (!entry && wait_for(queue, &queue->pushed, deadline, HOURS(1)))
        entry = take_first(queue, lanes);
    pthread_mutex_unlock(&queue->lock);
    void *item = entry ? entry->item : NULL;
    free(entry);
    return item;
}
