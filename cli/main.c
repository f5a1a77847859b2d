/* The program: sets the process up, runs one command, and turns its outcome into a message and an exit status. */
#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/log.h"
#include "check/target_name.h"
#include "cli/command_line.h"
#include "cli/commands/apply.h"
#include "cli/commands/catalog/catalog.h"
#include "cli/commands/check.h"
#include "cli/commands/enable.h"
#include "cli/commands/erase/erase.h"
#include "cli/commands/follow.h"
#include "cli/commands/init.h"
#include "cli/commands/login.h"
#include "cli/commands/objects.h"
#include "cli/commands/publish.h"
#include "cli/commands/status.h"
#include "cli/commands/tail.h"
#include "cli/commands/ui.h"
#include "cli/commands/verify.h"
#include "cli/hangup.h"
#include "cli/help.h"
#include "cli/libraries.h"
#include "cli/secrecy.h"
#include "settings/load.h"
#include "sinks/open.h"

static CommandRun *const runners[COMMAND_COUNT] = {
    [COMMAND_INIT] = cmd_init,     [COMMAND_LOGIN] = cmd_login,       [COMMAND_LOGOUT] = cmd_logout,
    [COMMAND_CHECK] = cmd_check,   [COMMAND_OBJECTS] = cmd_objects,   [COMMAND_ENABLE] = cmd_enable,
    [COMMAND_FOLLOW] = cmd_follow, [COMMAND_BACKFILL] = cmd_backfill, [COMMAND_STATUS] = cmd_status,
    [COMMAND_VERIFY] = cmd_verify, [COMMAND_CATALOG] = cmd_catalog,   [COMMAND_PUBLISH] = cmd_publish,
    [COMMAND_TAIL] = cmd_tail,     [COMMAND_APPLY] = cmd_apply,       [COMMAND_ERASE] = cmd_erase,
    [COMMAND_UI] = cmd_ui,
};

/* Never freed: a signal may come at any moment. */
static Cancel *stop;

static void on_stop_signal(int number)
{
    static atomic_flag asked_before = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&asked_before))
        _exit(128 + number);
    int saved = errno;
    cancel_raise(stop);
    errno = saved;
}

static void handle_signals(void)
{
    stop = cancel_new();
    struct sigaction action = {.sa_handler = on_stop_signal, .sa_flags = SA_RESTART};
    sigaction(SIGTERM, &action, NULL);
    sigaction(SIGINT, &action, NULL);

    /* A closed peer or a file at its size limit then fails a write, which is reported. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

/* A closed standard stream would hand its number to the next socket or file, and our output with it. The stand-in is
 * opened the wrong way round, so that using it still fails. */
static void reserve_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
            _exit(ERR_USAGE);
}

/* glibc would keep a heap for each thread. A long load passes from one reader's thread to the next, and each of those
 * heaps would stay as large as it ever was: 38 MB at the peak, against 25. */
static void share_one_heap(void)
{
#ifdef M_ARENA_MAX
    mallopt(M_ARENA_MAX, 1);
#endif
}

static void warn_of_target_name(const Command *command, const char *target)
{
    CommandId id = (CommandId)(command - commands);
    bool creates_target = id == COMMAND_FOLLOW || id == COMMAND_BACKFILL || id == COMMAND_APPLY;
    const char *kind = creates_target ? target_name_suggests(target) : NULL;
    if (kind)
        log_warn("%s will be a SQLite file, though its name suggests %s; " TARGET_NAME_FIX, target, kind);
}

static bool log_start(const Command *command, const Settings *settings, Err *err)
{
    if (command->uses_target) {
        Buf label = {0};
        SinkOptions target = settings_sink_options(settings, NULL);
        bool ok = sink_label(&target, &label, err);
        if (ok)
            log_info("target: %s", buf_text(&label));
        buf_free(&label);
        if (!ok)
            return false;
        warn_of_target_name(command, settings->target);
    }
    log_debug("sfmirror " SFMIRROR_VERSION ", settings file: %s", settings->file ? settings->file : "none");
    if (settings->doubtful_value)
        log_warn("%s: what looks like a comment is part of the value; move it to a line of its own, or quote the value",
                 settings->doubtful_value);
    return true;
}

static int run(int argc, const char *const *argv, Invocation *invocation, Settings *settings, Err *err)
{
    if (!command_line_parse(argc, argv, &settings->arena, invocation, err)) {
        if (argc <= 1)
            help_print(stderr, NULL);
        return command_failure(err);
    }
    if (invocation->help) {
        help_print(stdout, invocation->command);
        return EXIT_DONE;
    }
    if (invocation->version) {
        puts("sfmirror " SFMIRROR_VERSION);
        return EXIT_DONE;
    }

    if (invocation->command == &commands[COMMAND_FOLLOW])
        hangup_catch();

    bool loaded = settings_load(invocation, settings, err);
    if (settings->core_dumps == CORE_DUMPS_OFF)
        secrecy_forbid_core_dumps();
    log_configure((LogLevel)settings->log_level, settings->log_format == LOG_FORMAT_JSON);
    if (!loaded || !log_start(invocation->command, settings, err))
        return command_failure(err);
    assert(runners[invocation->command - commands]);
    return runners[invocation->command - commands](settings, stop, err);
}

static bool flush_output(Err *err)
{
    if (fflush(stdout) != 0)
        return err_set(err, ERR_TARGET, "cannot write to standard output: %s", strerror(errno));
    return !ferror(stdout) || err_set(err, ERR_TARGET, "cannot write to standard output");
}

int main(int argc, char **argv)
{
    share_one_heap();
    reserve_standard_streams();
    handle_signals();
    libraries_start();

    Invocation invocation;
    Settings settings = {0};
    Err err = {0};
    int status = run(argc, secrecy_take_arguments(argc, argv, &settings.arena), &invocation, &settings, &err);
    if (status > EXIT_PROBLEM)
        fflush(stdout);
    else if (!flush_output(&err))
        status = command_failure(&err);
    if (status > EXIT_PROBLEM)
        log_err(LOG_ERROR, &err);
    settings_free(&settings);
    return status;
}
