/* Runs token_command in a process group of its own, and reads what it prints. */
#include "salesforce/auth/token_command.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "salesforce/fault.h"
#include "salesforce/http/url.h"

enum { MAX_OUTPUT_BYTES = 1024 * 1024, READ_BYTES = 4096, EXIT_CHECK_MS = 10 };

static const char EXAMPLE[] = "sf org auth show-access-token -o ALIAS --json";

/* Returns 0 or an errno. */
static int spawn(const char *const *words, int output, pid_t *pid)
{
    posix_spawn_file_actions_t files;
    posix_spawn_file_actions_init(&files);
    posix_spawn_file_actions_adddup2(&files, output, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 34)
    posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1); /* nothing it starts may hold our locks */
#endif

    sigset_t all, none;
    sigfillset(&all);
    sigemptyset(&none);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);

    int failure = posix_spawnp(pid, words[0], &files, &attributes, (char *const *)words, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&files);
    return failure;
}

/* Reads what is waiting. False at the end of the output. */
static bool drain(int from, Buf *output)
{
    while (output->len <= MAX_OUTPUT_BYTES) {
        ssize_t count = read(from, buf_reserve(output, READ_BYTES), READ_BYTES);
        if (count <= 0)
            return count < 0 && (errno == EAGAIN || errno == EINTR);
        output->len += (size_t)count;
    }
    return false;
}

typedef struct {
    const char *name;
    pid_t pid;
    int output;
    int status; /* once it has exited */
} Child;

/* Waits for the program to exit rather than for the pipe to close: an agent that it starts may keep that open. */
static bool collect(Child *child, Millis timeout, const Cancel *cancel, Buf *output, Err *err)
{
    struct pollfd waits[] = {{child->output, POLLIN, 0}, {cancel_fd(cancel), POLLIN, 0}};
    Millis started_at = clock_monotonic();
    for (;;) {
        bool exited = waitpid(child->pid, &child->status, WNOHANG) != 0;
        if (!drain(child->output, output))
            waits[0].fd = -1;
        if (output->len > MAX_OUTPUT_BYTES)
            return org_fail(err, ORG_LOGIN, "%s printed more than %d MB", child->name, MAX_OUTPUT_BYTES >> 20);
        if (exited)
            return true;
        if (cancel_raised(cancel))
            return org_fail(err, ORG_CANCELLED, "cancelled");
        char waited[TIME_TEXT_SIZE];
        if (clock_monotonic() - started_at >= timeout)
            return org_fail(err, ORG_PASSING, "%s did not finish in %s", child->name, duration_format(timeout, waited));
        poll(waits, COUNT_OF(waits), EXIT_CHECK_MS);
    }
}

static bool check_exit(const char *name, int status, Err *err)
{
    enum { SHELL_CANNOT_EXECUTE = 126, SHELL_NOT_FOUND = 127 };

    if (WIFEXITED(status) && WEXITSTATUS(status) == SHELL_NOT_FOUND) {
        err_record(err, ERR_ORG, ORG_LOGIN, "%s failed: command not found (exit status 127)", name);
        return err_hint(err, "install the program, or give its full path: a service has a shorter PATH than a shell");
    }
    if (WIFEXITED(status) && WEXITSTATUS(status) == SHELL_CANNOT_EXECUTE) {
        err_record(err, ERR_ORG, ORG_LOGIN, "%s failed: the program is not executable (exit status 126)", name);
        return err_hint(err, "let the user that runs sfmirror execute it, as with chmod +x");
    }
    if (WIFSIGNALED(status))
        err_record(err, ERR_ORG, ORG_LOGIN, "%s was ended by signal %d", name, WTERMSIG(status));
    else if (WEXITSTATUS(status) != 0)
        err_record(err, ERR_ORG, ORG_LOGIN, "%s failed with exit status %d", name, WEXITSTATUS(status));
    else
        return true;
    return err_hint(err, "run the command yourself to see why; its output is not shown here, as it may hold a secret");
}

bool token_program_run(const TokenProgram *program, Millis timeout, const Cancel *cancel, Buf *output, Err *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return org_fail(err, ORG_PASSING, "cannot run %s: %s", program->name, strerror(errno));
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    Child child = {.name = program->name, .output = ends[0]};
    int failure = spawn(program->words, ends[1], &child.pid);
    close(ends[1]);
    if (failure) {
        close(ends[0]);
        return org_fail(err, failure == ENOENT || failure == EACCES ? ORG_LOGIN : ORG_PASSING, "cannot run %s: %s",
                        program->name, strerror(failure));
    }

    bool exited = collect(&child, timeout, cancel, output, err);
    if (!exited) {
        kill(-child.pid, SIGKILL);
        while (waitpid(child.pid, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    close(ends[0]);
    return exited && check_exit(child.name, child.status, err);
}

bool token_command_run(const char *command, Millis timeout, const Cancel *cancel, Buf *output, Err *err)
{
    const char *const words[] = {"/bin/sh", "-c", command, NULL};
    return token_program_run(&(TokenProgram){"token_command", words}, timeout, cancel, output, err);
}

static bool take_token(Str token, Credentials *out, Err *err)
{
    if (str_starts_with(token, "[REDACTED")) {
        err_record(err, ERR_ORG, ORG_LOGIN, "token_command printed [REDACTED] in place of the token");
        return err_hint(err, "sf org display hides secrets; use: %s", EXAMPLE);
    }
    if (!is_visible_ascii(token)) {
        err_record(err, ERR_ORG, ORG_LOGIN, "token_command printed no token");
        return err_hint(err, "it must print the token alone, or JSON like that of: %s", EXAMPLE);
    }
    out->token = memcpy(xcalloc(token.len + 1, 1), token.data, token.len);
    return true;
}

static const char *either_text(const Json *object, const char *key, const char *other_key)
{
    const char *text = json_text(json_get(object, key));
    return text ? text : json_text(json_get(object, other_key));
}

Json *token_command_json(Str output)
{
    const char *brace = memchr(output.data, '{', output.len);
    Err ignored;
    return brace ? json_parse(str_after(output, (size_t)(brace - output.data)), NULL, &ignored) : NULL;
}

bool token_command_parse(Str output, Credentials *out, Err *err)
{
    *out = (Credentials){0};
    if (!memchr(output.data, '{', output.len))
        return take_token(str_trim(output), out, err);

    Json *json = token_command_json(output);
    const Json *result = json_get(json, "result") ? json_get(json, "result") : json;
    bool ok = take_token(str_of(either_text(result, "accessToken", "access_token")), out, err);
    if (ok)
        xreplace(&out->instance_url, either_text(result, "instanceUrl", "instance_url"));
    json_free(json);
    return ok;
}
