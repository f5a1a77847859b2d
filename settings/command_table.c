/* The table of commands, and what each exit status means. */
#include "settings/command_table.h"

/* clang-format off */
const Command commands[COMMAND_COUNT] = {
    [COMMAND_UI] = {
        .name = "ui", .uses_org = true, .uses_target = true,
        .summary = "Set up, watch and run the mirror from a web page",
        .description = "Serves the page until stopped, and prints its address, with a token that lets a browser in. It "
                       "works with or without a settings file, and beside a `follow` that something else started. A "
                       "`follow` that the page starts ends with it, and starts again with it.",
        .examples = {{"sfmirror ui", "Open the page in a browser"},
                     {"sfmirror ui --no-browser --listen 9000", "Serve it for an SSH tunnel"}}},
    [COMMAND_INIT] = {
        .name = "init",
        .summary = "Write an annotated settings file",
        .description = "Writes `sfmirror.ini`, or the file that `--config` names, readable by its owner alone. "
                       "Settings given as flags are filled in. An existing file is never overwritten.",
        .examples = {{"sfmirror init --url https://acme.my.salesforce.com --objects Account,Case",
                      "Start a settings file"}}},
    [COMMAND_LOGIN] = {
        .name = "login", .uses_org = true,
        .summary = "Sign in to the org with a browser",
        .description = "Signs a person in with a browser, and stores the login in `login_file`. It needs `url` and "
                       "`client_id`, which other commands then do not. On a server, paste the address that the "
                       "browser ends at.",
        .examples = {{"sfmirror login --url https://acme.my.salesforce.com --client-id KEY", "Sign in"},
                     {"sfmirror login --no-browser", "Sign in with a browser on another machine"}}},
    [COMMAND_LOGOUT] = {
        .name = "logout", .uses_org = true,
        .summary = "Revoke the stored login, and remove it",
        .description = "Revokes the login that `login` stored, and removes `login_file`. If the org cannot be told, "
                       "the file stays.",
        .examples = {{"sfmirror logout", "Sign out"}}},
    [COMMAND_CHECK] = {
        .name = "check", .sees_records = true, .uses_org = true, .uses_target = true,
        .summary = "Test the set-up, and say how to fix each failure",
        .description = "Tests the settings, the login, permissions, the selection for Change Data Capture, the "
                       "allowances and the target, and says what the next run would do. It changes nothing, but "
                       "writes and removes one small file in `lake`, if that is set.",
        .examples = {{"sfmirror check", "See whether everything is ready"}}},
    [COMMAND_OBJECTS] = {
        .name = "objects", .takes = TAKES_GLOBS, .uses_org = true,
        .summary = "List the org's objects, and how each would be mirrored",
        .description = "Lists the objects that the user may see, or those that the globs match: which of them the "
                       "settings select, whether each would be streamed or polled, its rows as Salesforce last counted "
                       "them, its API calls a day, and why any cannot be mirrored. It needs no target.",
        .examples = {{"sfmirror objects '*__c'", "List the custom objects"},
                     {"sfmirror objects --objects '*'", "See what a whole org comes to"}}},
    [COMMAND_ENABLE] = {
        .name = "enable", .takes = TAKES_OBJECTS, .needs_argument = true, .uses_org = true,
        .summary = "Turn on Change Data Capture for objects",
        .description = "Adds objects to `channel`, creating a custom channel that is missing. This is the only "
                       "command that writes to Salesforce.",
        .examples = {{"sfmirror enable Account Case", "Have the org publish these objects' changes"}}},
    [COMMAND_FOLLOW] = {
        .name = "follow", .sees_records = true, .uses_org = true, .uses_target = true,
        .summary = "Load what is missing, then stream changes until stopped",
        .description = "Loads each object that is not loaded yet, and applies the org's changes as they happen. Stop "
                       "it at any moment: the next run goes on from the last commit. `SIGHUP` has it read the "
                       "settings again.",
        .examples = {{"sfmirror follow --target postgresql://mirror@db/warehouse", "Keep a mirror in PostgreSQL"},
                     {"sfmirror follow --until-idle 5s", "Catch up, then exit"},
                     {"sfmirror follow --no-backfill --from earliest", "Apply only the events that the org retains"}}},
    [COMMAND_BACKFILL] = {
        .name = "backfill", .sees_records = true, .takes = TAKES_OBJECTS, .uses_org = true, .uses_target = true,
        .summary = "Bring the mirror up to date once, and exit",
        .description = "Brings the mirror up to date and exits. It reads everything the first time, and what has "
                       "changed afterwards, so it suits cron. While a `follow` runs, the work is queued for it.",
        .examples = {{"sfmirror backfill", "Bring every object up to date"},
                     {"sfmirror backfill --full Account", "Read all of one object again"}}},
    [COMMAND_STATUS] = {
        .name = "status", .uses_target = true,
        .summary = "Show whether the mirror is right, and how far behind",
        .description = "Shows the position, the lag, each object's state, queued work, problems and warnings. It reads "
                       "only the target, and exits 1 if there is a problem.",
        .examples = {{"sfmirror status", "See where the mirror stands"},
                     {"sfmirror status --max-lag 5m", "Use it as a health check"}}},
    [COMMAND_VERIFY] = {
        .name = "verify", .sees_records = true, .takes = TAKES_OBJECTS, .uses_org = true, .uses_target = true,
        .summary = "Compare the mirror with the org, field by field",
        .description = "Compares the mirror with the org field by field, and exits 1 if a row is missing, extra or "
                       "different. A row that differs only in fields that events do not keep current, such as "
                       "formulas, is counted as stale, which is no failure.",
        .examples = {{"sfmirror verify", "Compare every object"},
                     {"sfmirror verify --repair Account", "Mend what differs in one object"}}},
    [COMMAND_ERASE] = {
        .name = "erase", .takes = TAKES_IDS, .needs_argument = true, .uses_target = true,
        .summary = "Remove records from the mirror, and never store them again",
        .description = "Removes each record's row, versions, field history and rejections, and returns when that is "
                       "committed, by the running writer if there is one. An id has 15 or 18 characters; `-` reads a "
                       "list, or a CSV file's `Id` column, from standard input. It needs no org.",
        .examples = {{"sfmirror erase 003D000000QV9n2IAD", "Erase one contact"},
                     {"sfmirror erase - < requests.csv", "Erase a list of records"},
                     {"sfmirror erase --undo 003D000000QV9n2IAD", "Mirror it again"}}},
    [COMMAND_CATALOG] = {
        .name = "catalog", .uses_target = true,
        .summary = "Print the tables' labels, help and picklists, for dbt or as JSON",
        .description = "Prints each mirrored table and column with its label, help text, lookup targets, formula and "
                       "picklist values, as the org last described them. It reads only the target.",
        .examples = {{"sfmirror catalog --format dbt > models/sources.yml", "Declare the mirror as a dbt source"}}},
    [COMMAND_PUBLISH] = {
        .name = "publish", .takes = TAKES_OBJECTS, .uses_target = true,
        .summary = "Publish the mirror as Delta Lake tables",
        .description = "Brings a Delta table for each mirrored table up to date in `lake`, from one snapshot of the "
                       "mirror. It writes only what changed, needs no org, and may be stopped at any moment.",
        .examples = {{"sfmirror publish --lake s3://warehouse/salesforce --every 1m", "Keep a lake up to date"},
                     {"sfmirror publish --verify", "Compare the lake with the mirror"},
                     {"sfmirror publish --print-sql trino", "Print the SQL that registers the tables"}}},
    [COMMAND_TAIL] = {
        .name = "tail", .sees_records = true, .uses_org = true,
        .summary = "Print the channel's events as JSON Lines",
        .description = "Prints the channel's events as JSON Lines that `apply` reads. It needs no target.",
        .examples = {{"sfmirror tail --from earliest --until-idle 5s > events.jsonl",
                      "Record the events that the org retains"}}},
    [COMMAND_APPLY] = {
        .name = "apply", .sees_records = true, .takes = TAKES_FILES, .needs_argument = true, .uses_target = true,
        .summary = "Apply recorded events, with no org",
        .description = "Applies the events in each file, where `-` is standard input. The format is told by the "
                       "content, and a file applied twice changes no row. At bad input it stops, keeping the "
                       "transactions before it.",
        .examples = {{"sfmirror apply events.jsonl", "Apply recorded events"},
                     {"sfmirror apply --schemas schemas/ responses.json", "Apply recorded Pub/Sub responses"}}},
};
/* clang-format on */

const ExitStatus exit_statuses[EXIT_STATUS_COUNT] = {
    {EXIT_DONE, "Done, or stopped on request"},
    {EXIT_PROBLEM, "`status`, `verify`, `check` or `publish --verify` found a problem"},
    {ERR_USAGE, "The command line or the settings are wrong"},
    {ERR_INPUT, "Bad input"},
    {ERR_ORG, "Salesforce refused, or could not be reached"},
    {ERR_TARGET, "The target, the lake or standard output failed"},
    {ERR_LOCKED, "Another writer holds the mirror"},
};

const Command *command_find(const char *name)
{
    for (size_t i = 0; i < COMMAND_COUNT; i++)
        if (strcmp(commands[i].name, name) == 0)
            return &commands[i];
    return NULL;
}

const char *command_arguments(const Command *command)
{
    if (command->takes == TAKES_OBJECTS)
        return command->needs_argument ? " OBJECT..." : " [OBJECT...]";
    if (command->takes == TAKES_IDS)
        return " ID...";
    if (command->takes == TAKES_GLOBS)
        return " [GLOB...]";
    return command->takes == TAKES_FILES ? " FILE..." : "";
}
