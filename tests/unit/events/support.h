/* What the tests of events share: made-up events, and changes as short text to compare. */
#pragma once

#include "events/event.h"
#include "events/recorded/file_source.h"
#include "tests/unit/base/check.h"

#define ID "001000000000001AAA"
#define OTHER_ID "001000000000002AAA"

/* JSON in these tests has ' for ", which json_of undoes. */
#define HEADER(type, more)                                                                                             \
    "'ChangeEventHeader':{'entityName':'Account','recordIds':['" ID "'],'changeType':'" type                           \
    "','transactionKey':'k','sequenceNumber':1,'commitTimestamp':1700000000000" more "}"

/* The made-up schema's positions: 1 Name, 2 BillingAddress (Street, Xyz, City), 3 ShippingAddress, 4 Phone, 5 Born__c.
 */
#define ACCOUNT_FIELDS                                                                                                 \
    "{'name':'Name','type':['null','string',{'type':'record','name':'Switchable_PersonName','fields':["                \
    "{'name':'LastName','type':['null','string']}]}],'doc':'Data:Switchable_PersonName'},"                             \
    "{'name':'BillingAddress','type':['null',{'type':'record','name':'Address','fields':["                             \
    "{'name':'Street','type':['null','string']},{'name':'Xyz','type':['null','string']},"                              \
    "{'name':'City','type':['null','string']}]}]},{'name':'ShippingAddress','type':['null','Address']},"               \
    "{'name':'Phone','type':['null','string'],'doc':'Data:Phone'},"                                                    \
    "{'name':'Born__c','type':['null','long'],'doc':'Data:DateOnly:00N000000000001'}"

/* Holds all that the functions below return, until support_teardown. */
extern Arena scratch;
int support_teardown(void **state);

const char *json_of(const char *text);

/* An event's schema: the standard header and then these fields. */
const char *schema_text(const char *fields);
AvroSchema *schema_with(const char *fields);

/* The standard header for ID and then the body. Lists are comma-separated. */
Str avro_payload(ChangeType type, const char *nulled, const char *diff, const char *changed, Str body);
void avro_add_long(Buf *out, int64_t number);

/* Path=value for each field, with :type after the path if `with_types`. Text is in <>, and a diff has ~ before it. */
const char *fields_text(const Change *change, bool with_types);
const char *header_text(const Change *change);

/* Fails the test unless change_add_json gives a message that reads back as the same change. */
void check_round_trip(const char *why, const Change *change);

/* In a folder that support_teardown removes. `name` may have one folder before it. */
const char *scratch_path(const char *name);
const char *scratch_file(const char *name, Str contents);

/* Reads a file to its end. Each event gives LINE{fields}, with @replay id if it has one; each bad one gives LINE!. */
typedef struct {
    const char *steps;
    Err first_error;
} Reading;
Reading read_events(Str contents, const SchemaDir *schemas);
