/* The command line, the environment and the settings file; and `init`, whose file must load. */
#include "tests/unit/cli/scratch.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/text/text.h"
#include "cli/commands/init.h"

#define SECRET "S3CR3T99"

static int set_up(void **state)
{
    if (scratch_enter(state) != 0)
        return -1;
    static const char utf16[] = "\xFF\xFEw\0i\0d\0e\0\r\0\n";
    scratch_write("plain", str_of("from-file\n"));
    scratch_write("marked", str_of("\xEF\xBB\xBFmarked\r\n"));
    scratch_write("wide", (Str){utf16, sizeof utf16});
    scratch_write("empty", str_of("\n"));
    scratch_write("two-lines", str_of(SECRET "\nmore\n"));
    scratch_write("other.ini", str_of("client_id = other\n"));
    return 0;
}

static void add_value(Buf *out, const Settings *settings, const Option *option)
{
    const void *slot = (const char *)settings + option->offset;
    const StrList *list = slot;
    switch (option->kind) {
    case OPTION_SWITCH:
        buf_printf(out, "%d", *(const bool *)slot);
        break;
    case OPTION_CHOICE:
        buf_printf(out, "%d", *(const int *)slot);
        break;
    case OPTION_DURATION:
        buf_printf(out, "%lld", (long long)*(const Millis *)slot);
        break;
    case OPTION_INTERVALS:
        buf_printf(out, "%lld %lld %lld", (long long)intervals_of(*(const Intervals *)slot, "Account"),
                   (long long)intervals_of(*(const Intervals *)slot, "Task"),
                   (long long)intervals_of(*(const Intervals *)slot, "TaskHistory"));
        break;
    case OPTION_SHARE:
        buf_printf(out, "%g", *(const double *)slot);
        break;
    case OPTION_LIST:
        for (size_t i = 0; i < list->count; i++)
            buf_printf(out, "<%s>", list->items[i]);
        break;
    default:
        buf_add_text(out, str_of(*(const char *const *)slot).data);
    }
}

static void expect_setting(const char *why, const Settings *settings, const char *name, const char *expected)
{
    Buf value = {0};
    add_value(&value, settings, option_named(name));
    if (strcmp(buf_text(&value), expected) != 0)
        fail_msg("%s: %s is \"%s\", not \"%s\"", why, name, buf_text(&value), expected);
    buf_free(&value);
}

static void accepts(void **state)
{
    (void)state;
    static const struct {
        const char *why, *words, *variables, *ini, *name, *expected;
    } cases[] = {
        {"a default", "status", "", "", "target", "mirror.db"},
        {"a flag beats both", "status --client-id a", "SFMIRROR_CLIENT_ID=b", "client_id=c", "client_id", "a"},
        {"a variable beats the file", "status", "SFMIRROR_CLIENT_ID=b", "client_id=c", "client_id", "b"},
        {"an empty variable is unset", "status", "SFMIRROR_CLIENT_ID=", "client_id=c", "client_id", "c"},
        {"an empty key is unset", "status", "", "settle =", "settle", "1000"},
        {"an empty flag undoes the file", "status --exclude=", "", "exclude=A.B", "exclude", ""},
        {"a flag before the command", "--settle=2s status", "", "", "settle", "2000"},
        {"a value that starts with a dash", "follow --from -2", "", "", "from", "-2"},
        {"a flag spelled as a key", "status --Client_ID A_b", "", "", "client_id", "A_b"},
        {"a switch", "follow --standby", "", "", "standby", "1"},
        {"an own flag is no variable", "status", "SFMIRROR_JSON=1", "", "json", "0"},
        {"lists grow, without repeats", "follow --objects A,B --objects b,C,", "", "", "objects", "<A><B><C>"},
        {"the config variable", "status", "SFMIRROR_CONFIG=other.ini", "client_id=c", "client_id", "other"},
        {"its flag beats it", "status --config other.ini", "SFMIRROR_CONFIG=absent", "", "client_id", "other"},
        {"a file flag beats a variable", "check --client-secret-file plain", "SFMIRROR_CLIENT_SECRET=b", "",
         "client_secret", "from-file"},
        {"a variable beats a file key", "check", "SFMIRROR_CLIENT_SECRET=b", "client_secret_file=absent",
         "client_secret", "b"},
        {"a secret with a mark", "check", "SFMIRROR_ACCESS_TOKEN_FILE=marked", "", "access_token", "marked"},
        {"a secret from PowerShell", "check", "", "access_token_file=wide", "access_token", "wide"},
        {"status opens no secret", "status", "", "client_secret_file=absent", "client_secret", ""},
        {"comment marks inside a value", "check", "", "token_command = a ; b #c", "token_command", "a ; b #c"},
        {"quotes", "check", "", "client_secret = ' a # b'", "client_secret", " a # b"},
        {"quotes that are not a pair", "check", "", "token_command=\"a\" \"b\"", "token_command", "\"a\" \"b\""},
        {"an indented key is a key", "status", "", "url=u\n\t Client-ID = c", "client_id", "c"},
        {"sections and CRLF", "status", "", "\xEF\xBB\xBF[a]\r\n; x\r\n# y\r\nsettle: 1.5s\r\n", "settle", "1500"},
        {"a pasted no-break space", "status", "", "url =\xC2\xA0u", "url", "u"},
        {"CR alone", "status", "", "url=u\rclient_id=c\r", "client_id", "c"},
        {"a share", "status", "", "api_reserve = 12.5 %", "api_reserve", "0.125"},
        {"intervals", "status", "", "poll_every = task = 1s, 2s, *history=3s, Task*=4s", "poll_every",
         "2000 1000 3000"},
        {"intervals with no bare one", "status --poll-every Task*=1s", "", "", "poll_every", "300000 1000 1000"},
        {"a bare zero", "status --event-reserve 0", "", "", "event_reserve", "0"},
        {"a choice in any case", "status --transport CometD", "", "", "transport", "1"},
        {"the home folder", "status", "HOME=/h", "ca_file=~/ca.pem", "ca_file", "/h/ca.pem"},
        {"a short org id", "backfill --new-org 00D000000000001", "", "", "new_org", "00D000000000001EAA"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Loaded loaded;
        if (!scratch_load(&loaded, cases[i].words, cases[i].variables, cases[i].ini))
            fail_msg("%s: %s", cases[i].why, loaded.err.message);
        expect_setting(cases[i].why, &loaded.settings, cases[i].name, cases[i].expected);
        settings_free(&loaded.settings);
    }
}

static void refuses_without_echoing_secrets(void **state)
{
    (void)state;
    static const struct {
        const char *why, *words, *variables, *ini, *message, *hint;
    } cases[] = {
        {"two bare intervals", "status --poll-every 1m,2m", "", "", "only one duration", "Task=1m"},
        {"an interval of no object", "status --poll-every =1m", "", "", "API name or a glob", "Task=1m"},
        {"an interval of no length", "status --poll-every Task=0s", "", "", "longer than 0", ""},
        {"an object with no interval", "status --poll-every Task=", "", "", "not a duration", "90s"},
        {"no command", "", "", "", "no command", "--help"},
        {"a mistyped command", "folow", "", "", "\"folow\"", "follow?"},
        {"a mistyped flag", "status --tagret=" SECRET, "", "", "--tagret", "--target?"},
        {"an abbreviation", "backfill --allow", "", "", "unknown flag --allow", "--allow-mass-delete?"},
        {"a last flag with no value", "status --target", "", "", "--target needs a value", ""},
        {"one dash", "status -json", "", "", "flag -json", "--json?"},
        {"another command's flag", "status --full", "", "", "status has no flag --full", "backfill"},
        {"a secret flag", "check --client-secret " SECRET, "", "", "not a flag", "SFMIRROR_CLIENT_SECRET"},
        {"a flag in place of a value", "status --target --json", "", "", "--target needs a value", ""},
        {"an unset shell variable", "status --target=", "", "", "--target needs a value", ""},
        {"a switch with a value", "status --json=no", "", "", "takes no value", ""},
        {"a stray URL", "status postgres://u:" SECRET "@h", "", "", "takes no arguments", "help status"},
        {"no file to apply", "apply", "", "", "at least one FILE", "help apply"},
        {"both forms as flags", "status --target a --target-file b", "", "", "both", ""},
        {"both forms as variables", "status", "SFMIRROR_TARGET=a SFMIRROR_TARGET_FILE=b", "", "both", "unset"},
        {"both forms as keys", "status", "", "target=a\ntarget_file=b", "ini:2: target is given twice", ""},
        {"a mistyped key", "status", "", "\r\n\r\nclient_secert=" SECRET, "ini:3: unknown", "client_secret?"},
        {"a secret broken over lines", "status", "", "client_secret=a\n" SECRET "==", "ini:2: unknown", ""},
        {"a line with no key", "status", "", SECRET, "ini:1: expected KEY = VALUE", "one line"},
        {"a flag as a key", "status", "", "until_idle=5s", "not a setting", "--until-idle"},
        {"a comment after a value", "status", "", "settle=5s # quick", "ini:1: settle", "comment"},
        {"a comment after a URL", "status", "", "url=https://127.0.0.1 ; test", "ini:1: url", "comment"},
        {"a missing settings file", "status --config absent", "", "", "absent", ""},
        {"a missing secret", "check --client-secret-file absent", "", "", "--client-secret-file", ""},
        {"an empty secret", "check --client-secret-file empty", "", "", "is empty", ""},
        {"a secret of two lines", "check --access-token-file two-lines", "", "", "one line", ""},
        {"no unit", "status", "SFMIRROR_SETTLE=5", "", "SFMIRROR_SETTLE: not a duration", "unit"},
        {"a zero interval would spin", "status --poll-every 0", "", "", "longer than 0", ""},
        {"a share could be a fraction", "status --api-reserve 0.2", "", "", "percentage", "20%"},
        {"a share past the whole", "status --api-reserve 101%", "", "", "percentage", ""},
        {"an unknown choice", "status --deletes never", "", "", "hard|soft", ""},
        {"a label for a name", "status", "", "objects=Sales Order", "\"Sales Order\"", "commas"},
        {"a bad argument", "verify pg_class", "", "", "pg_class", ""},
        {"a list of nothing", "status --objects ,", "", "", "names nothing", ""},
        {"a pattern with no object", "status --exclude Phone", "", "", "--exclude", ""},
        {"a port too large", "status --metrics :65536", "", "", "--metrics", "HOST:PORT"},
        {"another database", "status --target mysql://u:" SECRET "@h/d", "", "", "mysql", "postgresql://"},
        {"a bad position", "tail --from soon", "", "", "", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Loaded loaded;
        if (scratch_load(&loaded, cases[i].words, cases[i].variables, cases[i].ini) || loaded.err.kind != ERR_USAGE)
            fail_msg("%s: no usage error", cases[i].why);
        expect_within(cases[i].why, loaded.err.message, cases[i].message);
        expect_within(cases[i].why, loaded.err.hint, cases[i].hint);
        assert_null(strstr(loaded.err.message, SECRET));
        assert_null(strstr(loaded.err.hint, SECRET));
        settings_free(&loaded.settings);
    }
}

static void keeps_a_long_line_whole(void **state)
{
    (void)state;
    Buf ini = {0};
    buf_printf(&ini, "access_token = %050000d\n", 7);
    Loaded loaded;
    assert_true(scratch_load(&loaded, "check", "", buf_text(&ini)));
    assert_int_equal(strlen(loaded.settings.access_token), 50000);
    settings_free(&loaded.settings);
    buf_free(&ini);
}

static void files_are_not_objects(void **state)
{
    (void)state;
    Loaded loaded;
    assert_true(scratch_load(&loaded, "apply - --deletes soft -- --help", "", "db_schema = a #b"));
    assert_int_equal(loaded.settings.arguments.count, 2);
    assert_string_equal(loaded.settings.arguments.items[1], "--help");
    assert_string_equal(loaded.settings.doubtful_value, "sfmirror.ini:1: db_schema");
    EngineOptions engine = settings_engine_options(&loaded.settings, MODE_APPLY);
    assert_int_equal(engine.only.count, 0);
    assert_true(engine.soft_deletes && engine.until_idle == TIME_NEVER);
    settings_free(&loaded.settings);
}

static void every_example_parses(void **state)
{
    (void)state;
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        for (const Example *example = commands[i].examples; example->line; example++) {
            char words[128];
            const char *start = example->line + strlen("sfmirror ");
            snprintf(words, sizeof words, "%.*s", (int)strcspn(start, ">"), start);
            /* A shell would remove the quotes, and no example has a space inside them. */
            for (char *quote; (quote = strchr(words, '\''));)
                memmove(quote, quote + 1, strlen(quote));
            Loaded loaded;
            if (!scratch_load(&loaded, words, "", "") || loaded.invocation.command != &commands[i])
                fail_msg("%s: %s", example->line, loaded.err.message);
            settings_free(&loaded.settings);
        }
    }
}

static void init_writes_a_private_file_that_loads(void **state)
{
    (void)state;
    Loaded loaded;
    assert_true(
        scratch_load(&loaded, "init --config new.ini --objects A,B", "SFMIRROR_CLIENT_SECRET=" SECRET, "broken"));
    assert_int_equal(cmd_init(&loaded.settings, NULL, &loaded.err), EXIT_DONE);
    assert_int_equal(cmd_init(&loaded.settings, NULL, &loaded.err), ERR_USAGE);
    expect_within("it never overwrites", loaded.err.message, "already exists");
    settings_free(&loaded.settings);

    struct stat facts;
    assert_int_equal(stat("new.ini", &facts), 0);
    assert_int_equal(facts.st_mode & 0777, 0600);
    assert_true(scratch_load(&loaded, "check --config new.ini", "", NULL));
    expect_setting("a flag is filled in", &loaded.settings, "objects", "<A><B>");
    expect_setting("a variable is not", &loaded.settings, "client_secret", "");
    settings_free(&loaded.settings);

    Buf text = {0};
    assert_true(text_read_file("new.ini", 1 << 20, ERR_USAGE, &text, &loaded.err));
    for (size_t i = 0; i + 1 < text.len; i++)
        if (text.data[i] == '#' && text.data[i + 1] != ' ')
            text.data[i] = ' ';
    if (!scratch_load(&loaded, "check", "", buf_text(&text)))
        fail_msg("with every suggestion switched on: %s", loaded.err.message);
    expect_setting("a suggestion", &loaded.settings, "poll", "<Task>");
    settings_free(&loaded.settings);
    buf_free(&text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(accepts),
        cmocka_unit_test(refuses_without_echoing_secrets),
        cmocka_unit_test(keeps_a_long_line_whole),
        cmocka_unit_test(files_are_not_objects),
        cmocka_unit_test(every_example_parses),
        cmocka_unit_test(init_writes_a_private_file_that_loads),
    };
    return cmocka_run_group_tests(tests, set_up, scratch_leave);
}
