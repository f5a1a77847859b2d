/* The start-up plan, from made-up inputs: no target and no org. */
#include "tests/unit/base/check.h"

#include "engine/startup/plan.h"

#define ORG "00D000000000001AAA"
#define OTHER_ORG "00D000000000002AAA"
#define NOW DAYS(20000)
#define LIST(...) ((StrList){(const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *const[]){__VA_ARGS__}))})

static const Field PHONE = {.name = "Phone", .type_name = "string", .type = TYPE_TEXT};
static const Field REGION = {.name = "Region__c", .type_name = "string", .type = TYPE_TEXT};

typedef enum { ORG_AS_STORED, ORG_ADDS_FIELD, ORG_HIDES_FIELD, ORG_REFUSES, ORG_LACKS_OBJECT, ORG_OFF_CHANNEL } OrgSide;
typedef enum {
    TABLE_LOADED,
    TABLE_NONE,
    TABLE_FOREIGN,
    TABLE_UNLOADED,
    TABLE_LOADING,
    TABLE_RETIRED,
    TABLE_AHEAD
} TableSide;
typedef enum { POSITION_FRESH, POSITION_NONE, POSITION_OLD, POSITION_ELSEWHERE } PositionSide;

/* A mirror of Account, with Phone, that is in step and followed again: but for what a row says. */
typedef struct {
    const char *why, *expected;
    EngineOptions options;
    OrgSide org;
    TableSide table;
    PositionSide position;
    bool had_soft_deletes, is_restart;
    const char *stored_org, *damage, *identity;
    size_t max_columns;
} Case;

static const char *const STEPS[STARTUP_STEP_KIND_COUNT] = {
    [STARTUP_AWAIT_OBJECTS] = "await",
    [STARTUP_MOVE_TO_ORG] = "move",
    [STARTUP_CLEAR_POSITION] = "clear-position",
    [STARTUP_EXPIRE_POSITION] = "expire-position",
    [STARTUP_SAVE_CHANNEL] = "save-channel",
    [STARTUP_CLEAR_EXCLUDED] = "clear",
    [STARTUP_REMOVE_FLAGGED] = "remove-flagged",
    [STARTUP_RETIRE] = "retire",
    [STARTUP_REMAKE_TABLE] = "remake",
    [STARTUP_SAVE_IDENTITY] = "save-identity",
    [STARTUP_SKIP] = "skip",
    [STARTUP_CREATE_TABLE] = "create",
    [STARTUP_STREAM] = "stream",
    [STARTUP_POLL] = "poll",
    [STARTUP_LOAD] = "load",
    [STARTUP_RELOAD] = "reload",
    [STARTUP_RESUME_LOAD] = "resume",
    [STARTUP_CATCH_UP] = "catch-up",
    [STARTUP_RETRY_DESCRIBE] = "retry",
    [STARTUP_LOAD_FIELDS] = "load",
    [STARTUP_RETIRE_FIELDS] = "retire",
    [STARTUP_KEEP_JOINED] = "keep",
};

static const char *const PROBLEMS[] = {
    [PROBLEM_OTHER_ORG] = "other-org",
    [PROBLEM_EXCLUDED_STORED] = "excluded",
    [PROBLEM_FLAGGED_ROWS] = "flagged",
    [PROBLEM_OBJECT_REFUSED] = "refused",
    [PROBLEM_MISTYPED_EXCLUSION] = "mistyped",
    [PROBLEM_NAME_TAKEN] = "taken",
    [PROBLEM_TOO_WIDE] = "wide",
    [PROBLEM_NO_ROOM_TO_GROW] = "no-room",
    [PROBLEM_NO_OBJECTS] = "no-objects",
};

/* The problems, with the exit status if they stop the run; else the steps too, but for those of every start. */
static void summarize(const StartupPlan *plan, Buf *out)
{
    Err err = {0};

    for (size_t i = 0; i < plan->problem_count; i++)
        buf_printf(out, " !%s", PROBLEMS[plan->problems[i].kind]);
    if (!startup_plan_permits_run(plan, &err)) {
        buf_printf(out, " exit %d", (int)err.kind);
        return;
    }
    for (const StartupStep *step = plan->steps; step < plan->steps + plan->step_count; step++) {
        if (STEPS[step->kind])
            buf_printf(out, " %s", STEPS[step->kind]);
        for (size_t i = 0; i < step->fields.count; i++)
            buf_printf(out, ":%s", step->fields.items[i]);
    }
}

static StoredObject stored_account(const Case *row, ObjectRecord *record, Arena *arena)
{
    static const StoredContents CONTENTS[] = {
        [TABLE_LOADED] = STORED_LOADED,     [TABLE_NONE] = STORED_NOTHING,    [TABLE_FOREIGN] = STORED_NOTHING,
        [TABLE_UNLOADED] = STORED_UNLOADED, [TABLE_LOADING] = STORED_LOADING, [TABLE_RETIRED] = STORED_LOADED,
        [TABLE_AHEAD] = STORED_LOADED};
    StoredObject stored = {.record = record,
                           .contents = CONTENTS[row->table],
                           .facts = {.exists = row->table != TABLE_NONE},
                           .damage = row->damage};

    if (stored.contents == STORED_NOTHING)
        return stored;
    table_add(record->table, &PHONE);
    record->state = row->table == TABLE_RETIRED ? OBJECT_RETIRED : OBJECT_LIVE;
    record->audited_until = row->table == TABLE_AHEAD ? NOW + MINUTES(1) : NOW;

    const char **columns = (const char **)arena_calloc(arena, record->table->column_count, sizeof *columns);
    for (size_t i = 0; i < record->table->column_count; i++)
        columns[i] = record->table->columns[i].name;
    stored.facts.columns = (StrList){columns, record->table->column_count};
    stored.facts.identity = row->identity;
    return stored;
}

static Checkpoint checkpoint_of(const Case *row, Arena *arena)
{
    return (Checkpoint){.org_id = arena_strdup(arena, row->stored_org ? row->stored_org : ORG),
                        .transport = arena_strdup(arena, transport_name(row->options.transport)),
                        .channel = arena_strdup(arena, row->position == POSITION_ELSEWHERE ? "/data/A" : "/data/B"),
                        .replay_id = row->position == POSITION_NONE ? NULL : arena_strdup(arena, "7"),
                        .stream_time = NOW - (row->position == POSITION_OLD ? HOURS(73) : HOURS(71))};
}

static void check_case(const Case *row)
{
    Arena arena = {0};
    EngineOptions options = row->options;
    ObjectRecord record = object_record_new("Account");
    Checkpoint checkpoint = checkpoint_of(row, &arena);
    StoredObject account = stored_account(row, &record, &arena);
    StoredState stored = {.checkpoint = &checkpoint,
                          .objects = &account,
                          .count = 1,
                          .had_soft_deletes = row->had_soft_deletes,
                          .max_columns = row->max_columns ? row->max_columns : 100};
    Field fields[] = {PHONE, REGION};
    Describe describe = {.name = "Account",
                         .fields = fields,
                         .field_count = row->org == ORG_ADDS_FIELD ? 2 : row->org != ORG_HIDES_FIELD};
    ObjectFacts facts = {.name = "ACCOUNT",
                         .on_channel = row->org != ORG_OFF_CHANNEL,
                         .describe = row->org == ORG_REFUSES ? NULL : &describe,
                         .refusal = {.kind = ERR_ORG, .fault = ORG_BAD_OBJECT}};
    OrgFacts org = {.org_id = ORG,
                    .objects = &facts,
                    .count = row->org != ORG_LACKS_OBJECT,
                    .complete = options.only.count == 0,
                    .is_restart = row->is_restart,
                    .wants_subscribe = true};
    PatternReview patterns;
    Buf summary = {0};

    options.channel = "/data/B";
    pattern_review_init(&patterns, &options.filter, options.index);
    pattern_review_meet_describe(&patterns, &describe);

    StartupPlan plan = startup_plan_make(&(StartupInputs){&options, &stored, &org, &patterns, NOW});
    /* The plan must stand without its inputs. */
    pattern_review_free(&patterns);
    object_record_free(&record);
    arena_free(&arena);
    summarize(&plan, &summary);
    check_str(row->why, str_trim(buf_str(&summary)), row->expected);
    startup_plan_free(&plan);
    buf_free(&summary);
}

TEST(each_situation_gives_its_plan)
{
    const FieldFilter no_phone = {.exclude = LIST("Account.Phone")}, slip = {.exclude = LIST("Account.Regoin__c")};
    const Case cases[] = {
        {"a mirror in step only streams on", .expected = "stream"},
        {"with no position, changes are read", "stream catch-up", .position = POSITION_NONE},
        {"no position vouches for a polled object", "poll catch-up", .org = ORG_OFF_CHANNEL},
        {"a new object is loaded", "create stream load", .table = TABLE_NONE},
        {"unless told not to", "create stream", {.no_backfill = true}, .table = TABLE_NONE},
        {"a partial one is loaded later", "stream load", .table = TABLE_UNLOADED},
        {"a load is not started twice", "stream resume", .table = TABLE_LOADING},
        {"a retired object has missed changes", "stream load", .table = TABLE_RETIRED},
        {"an object that is not wanted is retired", "retire await", .org = ORG_LACKS_OBJECT},
        {"only once", "await", .org = ORG_LACKS_OBJECT, .table = TABLE_RETIRED},
        {"and not by a run of a few", "await", {.only = LIST("Case")}, .org = ORG_LACKS_OBJECT},
        {"a backfill cannot wait for objects", "!no-objects exit 2", {.mode = MODE_BACKFILL}, .org = ORG_LACKS_OBJECT},
        {"a backfill reads the changes", "stream catch-up", .options = {.mode = MODE_BACKFILL}},
        {"or everything", "stream load", .options = {.mode = MODE_BACKFILL, .full = true}},
        {"a repair starts no read", "stream", {.mode = MODE_REPAIR}, .table = TABLE_UNLOADED},

        {"damage is mended", "remake stream reload", .damage = "was emptied"},
        {"a clock that went back would hide changes", "stream reload", .table = TABLE_AHEAD},
        {"a restore is no damage", "save-identity stream", .identity = "restored"},
        {"another org is refused", "!other-org exit 2", .stored_org = OTHER_ORG},
        {"also if it is not the one named", "!other-org exit 2",
         .options = {.mode = MODE_BACKFILL, .new_org = OTHER_ORG}},
        {"a move mends first, and once",
         "remake move stream reload",
         {.mode = MODE_BACKFILL, .new_org = ORG},
         .stored_org = OTHER_ORG,
         .damage = "was dropped"},

        {"a position is of its channel", "clear-position save-channel stream catch-up", .position = POSITION_ELSEWHERE},
        {"a backfill leaves that to follow",
         "stream catch-up",
         {.mode = MODE_BACKFILL},
         .position = POSITION_ELSEWHERE},
        {"until it has expired", "expire-position stream catch-up", {.mode = MODE_BACKFILL}, .position = POSITION_OLD},
        {"follow lets the org judge that", "stream", .position = POSITION_OLD},

        {"stored values are not erased unasked", "!excluded exit 2", .options = {.filter = no_phone}},
        {"but when asked", "clear:Phone stream", .options = {.filter = no_phone, .clear_excluded = true}},
        {"nor are flagged rows", "!flagged exit 2", .had_soft_deletes = true},
        {"but when asked", "remove-flagged stream", {.allow_mass_delete = true}, .had_soft_deletes = true},
        {"soft deletes may begin at any time", "stream", .options = {.soft_deletes = true}},
        {"every problem is told",
         "!other-org !excluded !flagged exit 2",
         {.filter = no_phone},
         .stored_org = OTHER_ORG,
         .had_soft_deletes = true},
        {"apply minds the settings", "!excluded exit 2", .options = {.mode = MODE_APPLY, .filter = no_phone}},
        {"and not the org", "", {.mode = MODE_APPLY}, .stored_org = OTHER_ORG, .position = POSITION_ELSEWHERE},

        {"a new field is loaded", "stream load:Region__c", .org = ORG_ADDS_FIELD},
        {"a hidden one is retired", "stream retire:Phone", .org = ORG_HIDES_FIELD},
        {"a mistyped exclusion withholds a field", "stream", {.filter = slip}, .org = ORG_ADDS_FIELD},
        {"and forbids a new table", "!mistyped exit 2", {.filter = slip}, .org = ORG_ADDS_FIELD, .table = TABLE_NONE},
        {"but not after an outage",
         "create stream load",
         {.filter = slip},
         .org = ORG_ADDS_FIELD,
         .table = TABLE_NONE,
         .is_restart = true},
        {"the user's table is never touched", "!taken exit 5", .table = TABLE_FOREIGN},
        {"a new table must fit", "!wide exit 5", .table = TABLE_NONE, .max_columns = FIRST_FIELD_COLUMN},
        {"a full one does not stop the run", "!no-room stream load:Region__c", .org = ORG_ADDS_FIELD,
         .max_columns = FIRST_FIELD_COLUMN + 1},

        {"a refused name may be a typo",
         "!refused exit 2",
         {.objects = LIST("Account")},
         .org = ORG_REFUSES,
         .table = TABLE_NONE},
        {"not if nobody typed it", "skip", .org = ORG_REFUSES, .table = TABLE_NONE},
        {"nor if it has a table", "stream retry", {.objects = LIST("Account")}, .org = ORG_REFUSES},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        check_case(&cases[i]);
}

TEST(each_kind_of_step_has_a_sentence_that_names_its_subject)
{
    Arena arena = {0};
    const StartupStep account = {STARTUP_LOAD_FIELDS, "Account", .fields = LIST("Phone", "Fax")};
    const StartupStep contact = {STARTUP_LOAD_FIELDS, "Contact", .fields = LIST("Email")};

    for (StartupStepKind kind = 0; kind < STARTUP_STEP_KIND_COUNT; kind++) {
        const StartupStep *step = &(StartupStep){.kind = kind, .object = "Case", .detail = "was dropped"};

        check_contains("its object", startup_steps_sentence(&step, 1, &arena), "Case");
    }
    check_text("steps of one kind share a sentence",
               startup_steps_sentence((const StartupStep *[]){&account, &contact}, 2, &arena),
               "would load the fields Account.Phone, Account.Fax, Contact.Email");
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_situation_gives_its_plan),
        cmocka_unit_test(each_kind_of_step_has_a_sentence_that_names_its_subject),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
