#include "salesforce/read/gathered.h"

#include <assert.h>

#include "base/log.h"
#include "salesforce/composite.h"
#include "salesforce/read/by_query.h"

/* A page is held as text, of which one record at a time is parsed. From a larger one on, the reads go alone. */
enum { MOST_PAGE_BYTES = 4 << 20 };

static_assert((int)READ_MAX_GATHERED <= (int)COMPOSITE_MAX_QUERIES, "one call must hold them all");

typedef struct {
    GatheredRead *reads[READ_MAX_GATHERED];
    Reader readers[READ_MAX_GATHERED];
    const char *paths[READ_MAX_GATHERED];
    size_t count;
    Arena arena;
} SharedCall;

static void add_read(SharedCall *call, OrgClient *client, GatheredRead *read, ReadHandler handler)
{
    Reader *reader = &call->readers[call->count];
    Buf path = {0};
    Err ignored;

    *reader = reader_new(client, read->spec, handler, read->context);
    if (reader_check_names(reader, &ignored) && read_first_page_path(reader, &path)) {
        call->reads[call->count] = read;
        call->paths[call->count++] = arena_text(&call->arena, buf_str(&path));
    } else {
        pager_free(&reader->pager);
    }
    buf_free(&path);
}

static void take_page(void *context, size_t index, Str page)
{
    SharedCall *call = context;

    call->reads[index]->pause = read_first_page_from(&call->readers[index], page);
}

void org_read_gathered(OrgClient *client, GatheredRead *reads, size_t count, ReadHandler handler)
{
    SharedCall call = {0};
    Err err;

    assert(count <= READ_MAX_GATHERED);
    for (size_t i = 0; i < count; i++) {
        assert(reads[i].spec->ids.count == 0 && !reads[i].spec->cursor);
        reads[i].pause = PAUSE_TO_GO_ALONE;
        add_read(&call, client, &reads[i], handler);
    }
    /* A call that fails halfway still serves the reads whose pages came whole. */
    if (call.count > 0 &&
        (!reader_may_call(&call.readers[0], &err) ||
         !composite_get(client, (StrList){call.paths, call.count}, MOST_PAGE_BYTES, take_page, &call, &err)))
        log_debug("a call for %zu reads failed: %s", call.count, err.message);
    for (size_t i = 0; i < call.count; i++)
        pager_free(&call.readers[i].pager);
    arena_free(&call.arena);
}
