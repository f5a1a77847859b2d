#include "salesforce/objects/trial.h"

#include "salesforce/composite.h"
#include "salesforce/read/read.h"
#include "salesforce/read/record_id.h"
#include "salesforce/soql.h"

static void note_readable(void *context, size_t index, Str body)
{
    bool *readable = context;
    char id[ID_SIZE];
    Err ignored;
    Json *reply = rest_parse(body, &ignored);
    const Json *records = json_get(reply, "records");

    readable[index] =
        json_is_array(records) && (!json_first(records) || record_id_of(json_first(records), id, &ignored));
    json_free(reply);
}

static bool try_together(OrgClient *client, StrList objects, bool *readable, Err *err)
{
    Arena arena = {0};
    Buf path = {0};
    const char **paths = (const char **)arena_calloc(&arena, objects.count, sizeof *paths);

    for (size_t i = 0; i < objects.count; i++) {
        soql_make_path(&path, QUERY_ALL, arena_printf(&arena, "SELECT Id FROM %s LIMIT 1", objects.items[i]));
        paths[i] = arena_strdup(&arena, buf_text(&path));
    }

    bool ok =
        composite_try_all(client, (StrList){paths, objects.count}, COMPOSITE_MAX_QUERIES, note_readable, readable, err);
    buf_free(&path);
    arena_free(&arena);
    return ok;
}

bool objects_try_reading(OrgClient *client, StrList objects, Arena *arena, const Err ***refusals, Err *err)
{
    bool *readable = arena_calloc(arena, objects.count, sizeof *readable);

    *refusals = (const Err **)arena_calloc(arena, objects.count, sizeof(Err *));
    if (objects.count > COMPOSITE_MAX_QUERIES && !try_together(client, objects, readable, err))
        return false;
    /* Asked alone, the org's answer is judged as any read's is. */
    for (size_t i = 0; i < objects.count; i++) {
        if (readable[i] || org_try_read(client, objects.items[i], err))
            continue;
        if (err->fault == ORG_CANCELLED || err->fault == ORG_UNREACHABLE || err->fault == ORG_LOGIN ||
            err->fault == ORG_REPLACED)
            return false;

        Err *refusal = arena_alloc(arena, sizeof *refusal);
        *refusal = *err;
        (*refusals)[i] = refusal;
    }
    return true;
}
