/* JSON payloads of every family. */
#include "tests/unit/events/support.h"

#define COMETD(changed) "{" HEADER("UPDATE", ",'changedFields':[" changed "]") ","
#define PUBSUB(nulled, changed) "{" HEADER("UPDATE", ",'nulledFields':[" nulled "],'changedFields':[" changed "]") ","
#define DIFFS(diff) "{" HEADER("UPDATE", ",'diffFields':[" diff "]") ","

typedef struct {
    const char *why, *json;
    const char *expected; /* after !, a part of the error */
} Case;

static void check_case(Case row, bool of_header)
{
    Event event = {.encoding = EVENT_JSON, .payload = str_of(json_of(row.json))};
    Change change;
    Err err = {0};
    bool ok = event_decode(&event, &scratch, &change, &err);
    if (row.expected[0] == '!') {
        check(row.why, !ok && err.kind == ERR_INPUT);
        check_contains(row.why, err.message, row.expected + 1);
    } else {
        check_text(row.why,
                   !ok         ? err.message
                   : of_header ? header_text(&change)
                               : fields_text(&change, true),
                   row.expected);
        check_round_trip(row.why, &change);
    }
}

TEST(bodies)
{
    static const Case cases[] = {
        {"a null clears where there is no list", "{'A':null," HEADER("UPDATE", "") "}", "A=null"},
        {"a null that the list leaves out", COMETD("'A'") "'A':null,'B':null}", "A=null"},
        {"a part whose compound is named", COMETD("'C'") "'C':{'P':null,'Q':1}}", "C.P=null C.Q=1"},
        {"a null compound", COMETD("'C'") "'C':null}", "C=null"},
        {"a null compound with one part named", COMETD("'C.P'") "'C':null}", "C.P=null"},
        {"changed but not sent", COMETD("'A','C.P','B.P'") "'B':1}", "B=1"},
        {"numbers keep their digits, and text stays text",
         COMETD("") "'A':12345678901234567.89,'B':'1','C':'2026-01-01','D':false}",
         "A=12345678901234567.89 B=<1> C=<2026-01-01> D=false"},
        {"audit fields are typed by name",
         COMETD("") "'CreatedDate':'2023-11-14T23:13:20+01:00','LastModifiedDate':0,'OwnerId':'x'}",
         "CreatedDate:datetime=<2023-11-14T22:13:20.000Z> LastModifiedDate:datetime=<1970-01-01T00:00:00.000Z> "
         "OwnerId:reference=<x>"},
        {"a name does not give the shape", COMETD("") "'Location':'Hall','Name':{'LastName':'x'}}",
         "Location=<Hall> Name.LastName=<x>"},
        {"arrays are joined", COMETD("") "'A':['x','y']}", "A=<x;y>"},
        {"a diff", COMETD("") "'A':{'diff':'d'}}", "A=~<d>"},
        {"what is not mirrored",
         COMETD("") "'Id':'x','IsDeleted':false,'LastViewedDate':1,'attributes':{},'A':{'bytes':'x'},'C':{'Xyz':'x'}}",
         ""},
        {"padding is no clear", PUBSUB("", "") "'A':null,'C':{'P':null}}", ""},
        {"either list clears", PUBSUB("'a'", "'B'") "'A':null,'B':null,'C':null}", "A=null B=null"},
        {"nulledFields clears what was dropped", PUBSUB("'A','C.P','D.P'", "'C.Q'") "'D':{'Q':1}}",
         "D.Q=1 D.P=null A=null C.P=null"},
        {"a compound named beside its part", PUBSUB("", "'C','C.Q'") "'C':{'P':null,'Q':1}}", "C.Q=1"},
        {"a compound named alone", PUBSUB("", "'C'") "'C':{'P':null,'Q':1}}", "C.P=null C.Q=1"},
        {"union wrappers",
         PUBSUB("", "") "'A':{'long':5},'C':{'com.sforce.eventbus.Address':{'City':{'string':'x'}}},'D':{'City':{'"
                        "string':'y'}}}",
         "A=5 C.City=<x> D.City=<y>"},
        {"bitmaps over key order",
         PUBSUB("'0x04','3-0x02'", "'0x07','3-0x02'") "'B':1,'A':null,'C':{'P':null,'Q':null},'E':2}",
         "B=1 A=null C.Q=null E=2"},
        {"a diff by bitmap", DIFFS("'0x02'") "'A':'--- '}", "A=~<--- >"},
        {"a diff's bit on other text", DIFFS("'0x02'") "'A':'x'}", "!ambiguous"},
        {"nulls dropped", PUBSUB("", "'0x10'") "'A':1}", "!ambiguous"},
        {"a cleared field has a value", PUBSUB("'0x02'", "") "'A':1}", "!contradict"},
        {"keys moved", PUBSUB("", "'0x02'") "'B':null,'A':1}", "!contradict"},
        {"parts of a null", PUBSUB("'1-0x01'", "") "'A':null}", "!ambiguous"},
        {"the header moved", "{'A':null," HEADER("UPDATE", ",'nulledFields':['0x02']") "}",
         "!not in the schema's order"},
        {"keys sorted",
         "{'ChangeEventHeader':{'changeType':'UPDATE','commitTimestamp':1,'entityName':'A','nulledFields':['0x02'],'"
         "recordIds':'" ID "','sequenceNumber':1,'transactionKey':'k'},'D':null,'E':null}",
         "!not in the schema's order"},
        {"a create's nulls from CometD", "{" HEADER("CREATE", "") ",'A':null,'B':1}", "B=1"},
        {"a create's nulls from Pub/Sub", "{" HEADER("UNDELETE", ",'nulledFields':[]") ",'A':null,'B':1}",
         "A=null B=1"},
        {"an enriched delete", "{" HEADER("DELETE", "") ",'A':1}", ""},
        {"a diff with nothing to patch", "{" HEADER("CREATE", "") ",'A':{'diff':'d'}}", "!only an UPDATE"},
        {"Kafka Connect flattens compounds",
         COMETD("'Name.FirstName','MailingCity'") "'_ObjectType':'x','Name':null,'FirstName':null,'LastName':'x','"
                                                  "MailingAddress':null,'MailingCity':null,'MailingLatitude':null}",
         "Name.LastName=<x> Name.FirstName=null MailingAddress.City=null"},
        {"Kafka Connect declares types",
         "{'schema':{'fields':[{'field':'A','type':'int32','name':'org.apache.kafka.connect.data.Date'},{'field':'B','"
         "type':'string'},{'field':'D','type':'int64'},{'field':'Z'}]},'payload':" COMETD(
             "") "'A':1,'B':'x','C':null,'D':2}}",
         "A:date=<1970-01-02> B:string=<x> D=2"},
        {"names ignore case", COMETD("") "'A':1,'a':2}", "!twice"},
        {"so do parts", COMETD("") "'C':{'P':1,'P':2}}", "!C.P twice"},
        {"two headers", COMETD("") HEADER("DELETE", "") "}", "!twice"},
        {"our own column", COMETD("") "'_synced_at':1}", "!API name"},
        {"a bad name in a list", PUBSUB("'a b'", "") "'A':1}", "!nulledFields"},
        {"no event", "{'channel':'/meta/connect'}", "!0 events"},
        {"no JSON", "{", "!JSON"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_case(cases[i], false);
}

#define OBJECT "'entityName':'A',"
#define IDS "'recordIds':['" ID "'],"
#define TYPE "'changeType':'UPDATE',"
#define KEY_ALONE "'transactionKey':'k',"
#define KEY KEY_ALONE "'sequenceNumber':1,"
#define TIME "'commitTimestamp':5"

TEST(headers)
{
    static const Case cases[] = {
        {"numbers in quotes, past 2^53",
         OBJECT IDS TYPE KEY_ALONE "'commitTimestamp':'5','sequenceNumber':'19','commitNumber':'1745500706683617281'",
         "A UPDATE " ID " k #19 5 1745500706683617281 -"},
        {"a number that went through a double", OBJECT IDS TYPE KEY TIME ",'commitNumber':1.7455007066836173e18",
         "A UPDATE " ID " k #1 5 1745500706683617300 -"},
        {"an ISO time", OBJECT IDS TYPE KEY "'commitTimestamp':'1970-01-01T00:00:01Z'",
         "A UPDATE " ID " k #1 1000 0 -"},
        {"short and repeated ids in one string",
         OBJECT TYPE KEY TIME ",'recordIds':'001000000000001, " OTHER_ID "," ID "','commitUser':'005000000000001'",
         "A UPDATE " ID " " OTHER_ID " k #1 5 0 005000000000001AAA"},
        {"an old event marks its end",
         OBJECT IDS TYPE KEY TIME ",'isTransactionEnd':true,'changeOrigin':'a b/','x':1,'commitUser':null",
         "A UPDATE " ID " k #1 5 0 - end"},
        {"a wildcard, whatever the type", OBJECT KEY TIME ",'recordIds':['001*'],'changeType':'NOVEL'",
         "A UNKNOWN * k #1 5 0 -"},
        {"an overflow", OBJECT KEY TIME ",'recordIds':['000000000000000AAA'],'changeType':'GAP_OVERFLOW'",
         "A GAP_OVERFLOW * k #1 5 0 -"},
        {"no object", IDS TYPE KEY TIME, "!no entityName"},
        {"no ids", OBJECT TYPE KEY TIME ",'recordIds':[]", "!no recordIds"},
        {"no type", OBJECT IDS KEY TIME, "!no changeType"},
        {"no key", OBJECT IDS TYPE TIME, "!no transactionKey"},
        {"no place in its transaction", OBJECT IDS TYPE KEY_ALONE TIME, "!no sequenceNumber"},
        {"no time", OBJECT IDS TYPE KEY "'x':1", "!no commitTimestamp"},
        {"seconds", OBJECT IDS TYPE KEY "'commitTimestamp':1700000000", "!seconds"},
        {"nanoseconds", OBJECT IDS TYPE KEY "'commitTimestamp':1700000000000000000", "!outside the years"},
        {"no time at all", OBJECT IDS TYPE KEY "'commitTimestamp':'soon'", "!commitTimestamp is not"},
        {"a fraction", OBJECT IDS TYPE KEY_ALONE TIME ",'sequenceNumber':1.5", "!sequenceNumber is not"},
        {"a bad id", OBJECT TYPE KEY TIME ",'recordIds':['x']", "!not an id"},
        {"a number for an id", OBJECT TYPE KEY TIME ",'recordIds':[1]", "!list of strings"},
        {"a system table", "'entityName':'pg_class'," IDS TYPE KEY TIME, "!entityName"},
        {"two types", OBJECT IDS TYPE TYPE KEY TIME, "!changeType twice"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Case row = cases[i];
        row.json = arena_printf(&scratch, "{'ChangeEventHeader':{%s}}", row.json);
        check_case(row, true);
    }
}

TEST(limits_are_named)
{
    Buf json = {0};
    buf_add_text(&json, COMETD(""));
    for (int i = 0; i < EVENT_MAX_FIELDS; i++)
        buf_printf(&json, "'F%d':1,", i);
    buf_add_text(&json, "'Last':1}");
    check_case((Case){"fields", buf_text(&json), "!limit of 10000 fields"}, false);
    buf_free(&json);
    const char *long_key =
        arena_printf(&scratch, "{'ChangeEventHeader':{" OBJECT IDS TYPE TIME ",'transactionKey':'%256d'}}", 1);
    check_case((Case){"key", long_key, "!limit of 255 bytes"}, true);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bodies),
        cmocka_unit_test(headers),
        cmocka_unit_test(limits_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, support_teardown);
}
