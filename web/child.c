#include "web/child.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/json/json.h"
#include "settings/given.h"

enum { READ_BYTES = 4096, LONGEST_LINE = 64 << 10, EXIT_CHECK_MS = 50, CANNOT_EXECUTE = 127 };
#define PATIENCE SECONDS(30)

typedef struct {
    const ChildPlan *plan;
    pid_t pid;
    int output; /* -1 after its end */
    Buf pending;
    Err last_error;
} Child;

const char *child_program(Arena *arena)
{
    static const char replaced[] = " (deleted)";
    char path[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", path, sizeof path);
    Str found = length > 0 ? (Str){path, (size_t)length} : str_of(program_invocation_name);
    /* After an upgrade, the path names the new program. */
    if (str_ends_with(found, replaced))
        found.len -= sizeof replaced - 1;
    return arena_text(arena, found);
}

StrList child_inherited_flags(const Settings *launch, Arena *arena)
{
    const char **words = arena_calloc(arena, OPTION_COUNT, sizeof *words);
    size_t count = 0;
    options_each(option)
    {
        const Given *flag = &launch->flags->of[option - options];
        if (flag->text && (option_is_setting(option) || option == option_named("config")))
            words[count++] = arena_printf(arena, "%s=%s", flag->place, flag->text);
    }
    return (StrList){words, count};
}

static char **command_line(const ChildPlan *plan, Arena *arena)
{
    StrList flags = child_inherited_flags(plan->launch, arena);
    const char **words = arena_calloc(arena, plan->words.count + flags.count + 3, sizeof *words), **next = words;
    *next++ = child_program(arena);
    for (size_t i = 0; i < plan->words.count; i++)
        *next++ = plan->words.items[i];
    for (size_t i = 0; i < flags.count; i++)
        *next++ = flags.items[i];
    *next = "--log-format=json";
    return (char **)words;
}

/* Between fork and exec, in a process with threads, only calls that are safe in a signal handler may be made.
 * posix_spawn does not serve, as it cannot ask for a signal at the parent's death. */
static _Noreturn void become(char **words, int output, pid_t parent)
{
    /* Its own group keeps the terminal's ^C from it: a second signal would end it at once. */
    setpgid(0, 0);
    signal(SIGTERM, SIG_DFL);
    signal(SIGINT, SIG_DFL);
    signal(SIGHUP, SIG_IGN); /* until it is ready to reload */
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (getppid() == parent && dup2(nothing, STDIN_FILENO) >= 0 && dup2(output, STDOUT_FILENO) >= 0 &&
        dup2(output, STDERR_FILENO) >= 0) {
        closefrom(STDERR_FILENO + 1);
        execv(words[0], words);
    }
    _exit(CANNOT_EXECUTE);
}

static bool spawn(Child *child, Err *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return err_set(err, ERR_USAGE, "cannot start a process: %s", strerror(errno));
    Arena arena = {0};
    char **words = command_line(child->plan, &arena);
    pid_t parent = getpid();
    child->pid = fork();
    if (child->pid == 0)
        become(words, ends[1], parent);
    int cause = errno;
    arena_free(&arena);
    close(ends[1]);
    if (child->pid < 0) {
        close(ends[0]);
        return err_set(err, ERR_USAGE, "cannot start a process: %s", strerror(cause));
    }
    child->output = ends[0];
    fcntl(child->output, F_SETFL, O_NONBLOCK);
    return true;
}

static LogLevel level_named(const char *name)
{
    for (LogLevel level = LOG_DEBUG; level < LOG_OFF; level++)
        if (text_equal(name, log_level_name(level)))
            return level;
    return LOG_INFO;
}

/* A line that is no entry of the log is the command's result, or what the system said of a crash. */
static void take_line(Child *child, Str line)
{
    Err entry = {0};
    Json *parsed = json_parse(line, NULL, &entry);
    const char *message = json_text(json_get(parsed, "message")), *hint = json_text(json_get(parsed, "hint"));
    LogLevel level = level_named(json_text(json_get(parsed, "level")));
    Str text = message ? str_of(message) : line;
    (void)err_set(&entry, ERR_USAGE, "%.*s", (int)text.len, text.data);
    (void)err_hint(&entry, "%s", hint ? hint : "");
    json_free(parsed);

    if (level == LOG_ERROR)
        child->last_error = entry;
    if (child->plan->on_entry)
        child->plan->on_entry(child->plan->context, &(ChildEntry){level, entry.message, hint ? entry.hint : NULL});
    (void)err_wrap(&entry, "%s", child->plan->words.items[0]);
    log_err(level, &entry);
}

/* Reads once. False if nothing was waiting. */
static bool read_output(Child *child)
{
    Buf *pending = &child->pending;
    ssize_t count = child->output < 0 ? -1 : read(child->output, buf_reserve(pending, READ_BYTES), READ_BYTES);
    if (count == 0) {
        close(child->output);
        child->output = -1;
    }
    if (count <= 0)
        return false;
    pending->len += (size_t)count;
    for (const char *end; (end = memchr(pending->data, '\n', pending->len));) {
        size_t length = (size_t)(end - pending->data);
        if (length > 0)
            take_line(child, (Str){pending->data, length});
        buf_drop_front(pending, length + 1);
    }
    if (pending->len > LONGEST_LINE)
        pending->len = 0;
    return true;
}

/* Returns waitpid's status. */
static int watch(Child *child)
{
    const ChildPlan *plan = child->plan;
    Millis kill_at = TIME_NEVER;
    int status = 0;
    while (waitpid(child->pid, &status, WNOHANG) == 0) {
        struct pollfd waits[] = {{child->output, POLLIN, 0},
                                 {kill_at == TIME_NEVER ? cancel_fd(plan->stop) : -1, POLLIN, 0},
                                 {cancel_fd(plan->hangup), POLLIN, 0}};
        poll(waits, COUNT_OF(waits), child->output < 0 ? EXIT_CHECK_MS : (int)SECONDS(1));
        read_output(child);
        if (cancel_raised(plan->hangup)) {
            cancel_lower(plan->hangup);
            kill(child->pid, SIGHUP);
        }
        if (kill_at == TIME_NEVER && cancel_raised(plan->stop)) {
            kill(child->pid, SIGTERM);
            kill_at = clock_monotonic() + PATIENCE;
        } else if (clock_monotonic() >= kill_at) {
            kill(child->pid, SIGKILL);
        }
    }
    while (read_output(child))
        continue;
    return status;
}

static ChildEnd judge_end(const Child *child, int status)
{
    ChildEnd end = {.status = WIFEXITED(status) ? WEXITSTATUS(status) : -1,
                    .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0};
    const char *command = child->plan->words.items[0];
    if (end.signal) {
        (void)err_set(&end.err, ERR_TARGET, "%s was ended by signal %d (%s)", command, end.signal,
                      sigdescr_np(end.signal) ? sigdescr_np(end.signal) : "unnamed");
        (void)err_hint(&end.err, "%snothing is lost: start it again, and it goes on from the last commit",
                       end.signal == SIGKILL ? "the system does that when memory runs out; " : "");
    } else if (end.status >= ERR_USAGE && end.status <= ERR_LOCKED && child->last_error.kind) {
        end.err = child->last_error;
        end.err.kind = (ErrKind)end.status;
    } else if (end.status != 0) {
        (void)err_set(&end.err, ERR_TARGET, "%s ended with exit status %d", command, end.status);
        (void)err_hint(&end.err, "see its log");
    }
    return end;
}

ChildEnd child_run(const ChildPlan *plan)
{
    assert(plan->words.count > 0);
    Child child = {.plan = plan};
    ChildEnd end = {.status = -1};
    if (!spawn(&child, &end.err))
        return end;
    if (plan->on_start)
        plan->on_start(plan->context, child.pid);
    end = judge_end(&child, watch(&child));
    if (child.output >= 0)
        close(child.output);
    buf_free(&child.pending);
    return end;
}
