/* Runs token_command in a process group of its own, and reads what it prints. */
#include "salesforce/auth/token_command.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/json/json.h"
#include "salesforce/fault.h"
#include "salesforce/http/url.h"

enum { MAX_OUTPUT_BYTES = 1024 * 1024, READ_BYTES = 4096, EXIT_CHECK_MS = 10 };

static const char EXAMPLE[] = "sf org auth show-access-token -o ALIAS --json";

/* Returns 0 or an errno. */
static int spawn_shell(const char *command, int output, pid_t *pid)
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

    char *arguments[] = {"sh", "-c", (char *)command, NULL};
    int failure = posix_spawn(pid, "/bin/sh", &files, &attributes, arguments, environ);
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

/* Waits for the shell to exit rather than for the pipe to close: an agent that it starts may keep that open. */
static bool collect(pid_t pid, int from, Millis timeout, const Cancel *cancel, Buf *output, int *status, Err *err)
{
    struct pollfd waits[] = {{from, POLLIN, 0}, {cancel_fd(cancel), POLLIN, 0}};
    Millis started_at = clock_monotonic();
    for (;;) {
        bool exited = waitpid(pid, status, WNOHANG) != 0;
        if (!drain(from, output))
            waits[0].fd = -1;
        if (exited)
            return true;
        if (output->len > MAX_OUTPUT_BYTES)
            return org_fail(err, ORG_LOGIN, "token_command printed more than %d MB", MAX_OUTPUT_BYTES >> 20);
        if (cancel_raised(cancel))
            return org_fail(err, ORG_CANCELLED, "cancelled");
        char waited[TIME_TEXT_SIZE];
        if (clock_monotonic() - started_at >= timeout)
            return org_fail(err, ORG_PASSING, "token_command did not finish in %s", duration_format(timeout, waited));
        poll(waits, COUNT_OF(waits), EXIT_CHECK_MS);
    }
}

static bool check_exit(int status, Err *err)
{
    enum { SHELL_CANNOT_EXECUTE = 126, SHELL_NOT_FOUND = 127 };

    if (WIFEXITED(status) && WEXITSTATUS(status) == SHELL_NOT_FOUND) {
        err_record(err, ERR_ORG, ORG_LOGIN, "token_command failed: command not found (exit status 127)");
        return err_hint(err, "install the program, or give its full path: a service has a shorter PATH than a shell");
    }
    if (WIFEXITED(status) && WEXITSTATUS(status) == SHELL_CANNOT_EXECUTE) {
        err_record(err, ERR_ORG, ORG_LOGIN, "token_command failed: the program is not executable (exit status 126)");
        return err_hint(err, "let the user that runs sfmirror execute it, as with chmod +x");
    }
    if (WIFSIGNALED(status))
        err_record(err, ERR_ORG, ORG_LOGIN, "token_command was ended by signal %d", WTERMSIG(status));
    else if (WEXITSTATUS(status) != 0)
        err_record(err, ERR_ORG, ORG_LOGIN, "token_command failed with exit status %d", WEXITSTATUS(status));
    else
        return true;
    return err_hint(err, "run the command yourself to see why; its output is not shown here, as it may hold a secret");
}

bool token_command_run(const char *command, Millis timeout, const Cancel *cancel, Buf *output, Err *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return org_fail(err, ORG_PASSING, "cannot run token_command: %s", strerror(errno));
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    pid_t pid = 0;
    int failure = spawn_shell(command, ends[1], &pid);
    close(ends[1]);
    if (failure) {
        close(ends[0]);
        return org_fail(err, ORG_PASSING, "cannot run token_command: %s", strerror(failure));
    }

    int status = 0;
    bool exited = collect(pid, ends[0], timeout, cancel, output, &status, err);
    if (!exited) {
        kill(-pid, SIGKILL);
        while (waitpid(pid, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    close(ends[0]);
    return exited && check_exit(status, err);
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

bool token_command_parse(Str output, Credentials *out, Err *err)
{
    *out = (Credentials){0};
    const char *brace = memchr(output.data, '{', output.len); /* a notice may come before the JSON */
    if (!brace)
        return take_token(str_trim(output), out, err);

    Json *json = json_parse((Str){brace, output.len - (size_t)(brace - output.data)}, NULL, err);
    const Json *result = json_get(json, "result") ? json_get(json, "result") : json;
    bool ok = take_token(str_of(either_text(result, "accessToken", "access_token")), out, err);
    if (ok)
        xreplace(&out->instance_url, either_text(result, "instanceUrl", "instance_url"));
    json_free(json);
    return ok;
}
