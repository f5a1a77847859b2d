/* Where a read is on the ladder. */
#include "salesforce/read/reader.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/log.h"
#include "salesforce/read/clauses.h"
#include "salesforce/rest.h"
#include "schema/name.h"

Reader reader_new(OrgClient *client, const ReadSpec *spec, ReadHandler handler, void *context)
{
    return (Reader){.client = client,
                    .spec = spec,
                    .pager = pager_new(spec, handler, context),
                    .memory = read_memory_of(client_org(client), spec->object)};
}

bool read_check_name(const char *name, OrgFault fault, Err *err)
{
    return name_is_api_name(str_of(name)) || org_fail(err, fault, "\"%s\" is not a Salesforce API name", name);
}

bool reader_check_names(const Reader *reader, Err *err)
{
    const ReadSpec *spec = reader->spec;
    bool ok = read_check_name(spec->object, ORG_BAD_OBJECT, err) &&
              (!spec->stamp_field || read_check_name(spec->stamp_field, ORG_LASTING, err));
    for (size_t i = 0; ok && i < spec->field_count; i++)
        ok = read_check_name(spec->fields[i].name, ORG_LASTING, err);
    return ok;
}

ReadOutcome reader_pause(const Reader *reader, ReadPause pause)
{
    *reader->pause = pause;
    return READ_PAUSED;
}

bool reader_may_call(const Reader *reader, Err *err)
{
    Org *org = client_org(reader->client);
    Allowance api = org_api_allowance(org);
    if (!allowance_is_under(api, org_settings(org)->api_reserve))
        return true;
    err_record(err, ERR_ORG, ORG_API_LIMIT,
               "the org has used %" PRId64 " of its %" PRId64 " daily API calls, which leaves less than api_reserve",
               api.used, api.max);
    return err_hint(err, "wait for the allowance to come back, or lower api_reserve");
}

/* The list of API versions costs the org no work, and none of its allowance. */
static bool org_is_up(const Reader *reader)
{
    RestFailure failure;
    Err problem;
    Json *versions = rest_json(reader->client, NULL, "/services/data/", NULL, &failure, &problem);
    bool is_up = versions || rest_was_refused(&failure, &problem);
    json_free(versions);
    return is_up;
}

/* A gateway's error or a cut reply looks the same in an outage, when stepping down would only throw progress away. */
static bool is_an_outage(const Reader *reader, ReadCall call, const RestFailure *failure, const Err *err)
{
    return call != CALL_JOB && err->fault == ORG_PASSING && failure->status / 100 != 4 && !failure->timed_out &&
           !org_is_up(reader);
}

/* The field that the org will not filter by may be one that the condition names. */
static bool may_blame_stamp(const ReadSpec *spec, const Err *refusal)
{
    char quoted[API_NAME_MAX + sizeof "''"];
    snprintf(quoted, sizeof quoted, "'%s'", spec->stamp_field);
    return !spec->condition || strcasestr(refusal->message, quoted);
}

LadderStep reader_step(Reader *reader, ReadCall call, const RestFailure *failure, Err *err)
{
    /* An org that is away or busy says nothing about this way of reading. */
    bool counts = err->fault != ORG_UNREACHABLE && err->fault != ORG_BUSY && err->fault != ORG_API_LIMIT &&
                  err->fault != ORG_CANCELLED && failure->status != 503;
    LadderStep step = ladder_step(call, failure, err, counts ? ++reader->memory->failures[call] : 1);
    if (step != LADDER_NONE && is_an_outage(reader, call, failure, err)) {
        reader->memory->failures[call] = 0;
        return LADDER_NONE;
    }
    if (step != LADDER_NEXT_STAMP)
        return step;
    if (!soql_has_window(reader->spec) || !may_blame_stamp(reader->spec, err))
        return LADDER_NONE;
    err->fault = ORG_BAD_STAMP;
    err->hint[0] = '\0';
    return step;
}

void reader_call_worked(Reader *reader, ReadCall call)
{
    reader->memory->failures[call] = 0;
}

size_t reader_group_end(const Reader *reader, size_t first)
{
    const ReadSpec *spec = reader->spec;
    size_t end = first + 1;
    while (end < spec->field_count &&
           !read_memory_is_split_at(client_org(reader->client), spec->object, spec->fields[end].name))
        end++;
    return end < spec->field_count ? end : spec->field_count;
}

bool reader_split_group(Reader *reader, size_t first, size_t end, Err *err)
{
    assert(first >= 1 && end <= reader->spec->field_count);
    const ReadSpec *spec = reader->spec;
    if (end == first + 1)
        return err_hint(err, "the org refuses even the one field %s: simplify its formula, or set exclude = %s.%s",
                        spec->fields[first].name, spec->object, spec->fields[first].name);
    if (end <= first)
        return false;
    bool is_news = first == 1 && end == spec->field_count;
    log_at(is_news ? LOG_INFO : LOG_DEBUG, "reading %s in groups of fields, since %zu at once are too many: %s",
           spec->object, end - first, err->message);
    read_memory_split_at(client_org(reader->client), spec->object, spec->fields[first + (end - first) / 2].name);
    return true;
}

bool reader_start_over(Reader *reader, Err *err)
{
    pager_discard(&reader->pager);
    return pager_flush(&reader->pager, &READ_FROM_START, err);
}
