/* A REST query, a page at a time, with one record in memory at once. It finishes only when the org says that it is
 * done, and follows no link that leaves the org's own address. */
#pragma once

#include "salesforce/record_stream.h"
#include "salesforce/rest_call.h"
#include "salesforce/soql.h"

/* Salesforce itself gives up on a query after two minutes, and then says so. */
#define QUERY_PATIENCE MINUTES(3)

/* Which page comes next. A failed call leaves it as it was. */
typedef enum { QUERY_FIRST_PAGE, QUERY_LATER_PAGE, QUERY_FINISHED } QueryStage;

typedef struct {
    QueryStage stage;
    Buf path;      /* of the next page */
    int64_t total; /* totalSize, or -1, once a page has come */
    RecordStream records;
    RestFailure failure;
} RestQuery;

RestQuery query_start(QueryApi api, const char *soql, RecordHandler handler, void *context);
RestQuery query_resume(const char *path, RecordHandler handler, void *context);
void query_free(RestQuery *query);

/* Hands the next page's records to the handler. A page that is not whole, or leads nowhere, is ORG_PASSING. */
bool query_next(OrgClient *client, RestQuery *query, Err *err);

/* The same, for a page that came inside another call's reply. */
bool query_take_page(OrgClient *client, RestQuery *query, Str page, Err *err);

/* The query failed because it is too slow or too large for the REST API. */
bool query_was_too_heavy(const RestFailure *failure);

/* For small results: all the records of a query, from all its pages, as one array. Release it with json_free. */
Json *rest_query(OrgClient *client, QueryApi api, const char *soql, RestFailure *failure, Err *err);
