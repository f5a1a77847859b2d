/* A list in the Org: an org has few schemas, and each is looked up about once a reply. */
#include "salesforce/stream/schema_cache.h"

#include <assert.h>
#include <stdlib.h>

enum { FAILURES_TO_GIVE_UP = 4 };

#define GIVE_UP_FOR MINUTES(1)

typedef struct Entry {
    struct Entry *next;
    char *id;
    AvroSchema *schema;
    unsigned failures;
    Millis given_up_until;
} Entry;

static void entries_free(void *first)
{
    for (Entry *entry = first, *next = NULL; entry; entry = next) {
        next = entry->next;
        if (entry->schema)
            avro_schema_free(entry->schema);
        free(entry->id);
        free(entry);
    }
}

static Entry *lock_entry(Org *org, const char *id)
{
    void **first = org_lock_cache(org, ORG_CACHE_SCHEMAS, entries_free);
    for (Entry *entry = *first; entry; entry = entry->next)
        if (strcmp(entry->id, id) == 0)
            return entry;

    Entry *entry = xmalloc(sizeof *entry);
    *entry = (Entry){.next = *first, .id = xstrdup(id), .given_up_until = TIME_NONE};
    *first = entry;
    return entry;
}

static void unlock(Org *org)
{
    org_unlock_cache(org, ORG_CACHE_SCHEMAS);
}

bool schema_cache_find(Org *org, const char *id, const AvroSchema **schema)
{
    const Entry *entry = lock_entry(org, id);
    *schema = entry->schema;
    bool settled = entry->schema || clock_monotonic() < entry->given_up_until;
    unlock(org);
    return settled;
}

const AvroSchema *schema_cache_add(Org *org, const char *id, AvroSchema *schema)
{
    assert(schema);
    Entry *entry = lock_entry(org, id);
    if (entry->schema)
        avro_schema_free(schema);
    else
        entry->schema = schema;
    const AvroSchema *kept = entry->schema;
    unlock(org);
    return kept;
}

bool schema_cache_note_failure(Org *org, const char *id)
{
    Entry *entry = lock_entry(org, id);
    bool gives_up = ++entry->failures >= FAILURES_TO_GIVE_UP;
    if (gives_up)
        entry->given_up_until = clock_monotonic() + GIVE_UP_FOR;
    unlock(org);
    return gives_up;
}
