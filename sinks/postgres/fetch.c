/* Looks rows up by id on PostgreSQL, at once or ahead of time, and notes where each one lies. */
#include "sinks/postgres/fetch.h"

#include <endian.h>
#include <stdlib.h>

#include "sinks/postgres/client/result.h"
#include "sinks/postgres/client/types.h"
#include "sinks/postgres/client/wire.h"
#include "sinks/postgres/session.h"
#include "sinks/sql.h"

/* An address is a ctid, "(block,line)", as it is sent in binary: 32 bits and then 16. Lines count from 1. */
enum { LINE_BITS = 16, TID_SIZE = 6 };

static RowAddress address_of(const char *ctid)
{
    char *comma = NULL;
    RowAddress block = strtoull(ctid + 1, &comma, 10);
    return *comma == ',' ? block << LINE_BITS | strtoull(comma + 1, NULL, 10) : 0;
}

void address_array_add(Buf *array, RowAddress address)
{
    uint64_t bytes = htobe64(address);
    text_array_add(array, (Str){(const char *)&bytes + sizeof bytes - TID_SIZE, TID_SIZE});
}

/* Reading a ctid takes a right to the whole table, which a reader may lack. */
static bool send_select(Postgres *pg, const Fetch *fetch, PGresult **result, Err *err)
{
    Buf sql = {0}, ids = {0};
    bool of_versions = table_holds_versions(fetch->table);
    if (of_versions)
        buf_add_text(&sql, "SELECT newest.* FROM unnest($1::text[]) AS wanted (id), LATERAL (");
    sql_add_select(&sql, fetch, pg->role == SINK_WRITER ? ", t.ctid" : ", '(0,0)'");
    sql_add_about(&sql,
                  of_versions ? " WHERE t.{id} = wanted.id ORDER BY t._version DESC LIMIT 1) AS newest"
                              : " WHERE t.{id} = ANY ($1::text[])",
                  fetch->table);
    array_start(&ids, OID_TEXT, fetch->id_count);
    for (size_t i = 0; i < fetch->id_count; i++)
        text_array_add(&ids, fetch->ids[i]);

    const char *param = ids.data;
    Statement select = {.sql = buf_text(&sql),
                        .params = &param,
                        .lengths = &(int){(int)ids.len},
                        .formats = &(int){1},
                        .param_count = 1,
                        .keep = true,
                        .result = result};
    bool ok = wire_send(&pg->wire, &select, err);
    buf_free(&sql);
    buf_free(&ids);
    return ok;
}

static void place_rows(Fetch *fetch, const PGresult *found, Arena *arena)
{
    Map places = {0};
    int count = PQntuples(found);
    for (size_t i = 0; count > 0 && i < fetch->id_count; i++)
        map_put(&places, fetch->ids[i], &fetch->rows[i]);
    for (int row = 0; row < count; row++) {
        Value **place = map_get(&places, str_of(PQgetvalue(found, row, 0)));
        if (!place)
            continue;
        *place = arena_calloc(arena, fetch->table->column_count, sizeof(Value));
        for (size_t k = 0; k < fetch->column_count; k++) {
            const char *cell = postgres_cell(found, row, (int)k + 1, arena);
            (*place)[fetch->columns[k]] = cell ? value_of(str_of(cell)) : value_null();
        }
        fetch->addresses[place - fetch->rows] = address_of(PQgetvalue(found, row, (int)fetch->column_count + 1));
    }
    map_free(&places);
}

static Prefetch *slot_of(Postgres *pg, uint64_t ticket)
{
    return &pg->prefetches[ticket % COUNT_OF(pg->prefetches)];
}

/* Frees the slot, and gives its answer: NULL if it has none, or it failed earlier. */
static bool take_answer(Postgres *pg, Prefetch *slot, PGresult **result, Err *err)
{
    bool ok = !slot->ticket || slot->result || wire_sync(&pg->wire, err);
    *result = slot->result;
    *slot = (Prefetch){0};
    return ok;
}

bool postgres_prefetch(Sink *sink, Fetch *fetch, Err *err)
{
    Postgres *pg = postgres_of(sink);
    Prefetch *slot = slot_of(pg, ++pg->last_ticket);
    PGresult *unclaimed = NULL;
    bool ok = take_answer(pg, slot, &unclaimed, err);
    PQclear(unclaimed);
    slot->ticket = fetch->ticket = pg->last_ticket;
    return ok && send_select(pg, fetch, &slot->result, err);
}

static Fetch piece_from(const Fetch *fetch, size_t from)
{
    enum { PIECE_IDS = 256 }; /* enough that the statement is sent at once */
    Fetch piece = *fetch;
    piece.ids += from;
    piece.rows += from;
    piece.addresses += from;
    piece.id_count = fetch->id_count - from < PIECE_IDS ? fetch->id_count - from : PIECE_IDS;
    return piece;
}

/* Versions are read whole, which takes the client nearly as long as the server. So the server finds one piece while
 * the one before is converted. */
static bool fetch_in_pieces(Postgres *pg, Fetch *fetch, Arena *arena, Err *err)
{
    Fetch answered = *fetch;
    PGresult *answer = NULL;
    bool ok = true;
    for (size_t from = 0; ok && from < fetch->id_count; from += answered.id_count) {
        Fetch piece = piece_from(fetch, from);
        PGresult *next = NULL;
        ok = send_select(pg, &piece, &next, err);
        if (ok && answer)
            place_rows(&answered, answer, arena);
        ok = ok && wire_sync(&pg->wire, err);
        PQclear(answer);
        answer = next;
        answered = piece;
    }
    if (ok)
        place_rows(&answered, answer, arena);
    PQclear(answer);
    return ok;
}

bool postgres_fetch(Sink *sink, Fetch *fetch, Arena *arena, Err *err)
{
    Postgres *pg = postgres_of(sink);
    if (table_holds_versions(fetch->table) && !fetch->ticket)
        return fetch_in_pieces(pg, fetch, arena, err);

    Prefetch *slot = slot_of(pg, fetch->ticket);
    PGresult *found = NULL;
    bool ok = !fetch->ticket || slot->ticket != fetch->ticket || take_answer(pg, slot, &found, err);
    if (ok && !found)
        ok = send_select(pg, fetch, &found, err) && wire_sync(&pg->wire, err);
    if (ok)
        place_rows(fetch, found, arena);
    PQclear(found);
    return ok;
}

void postgres_free_prefetches(Postgres *pg)
{
    for (size_t i = 0; i < COUNT_OF(pg->prefetches); i++)
        PQclear(pg->prefetches[i].result);
}
