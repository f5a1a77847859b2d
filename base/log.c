/* The log on standard error. */
#include "base/log.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/json/json.h"
#include "base/text/text.h"
#include "base/time/timestamp.h"

static const char *const LEVEL_NAMES[] = {"debug", "info", "warn", "error"};

static atomic_int threshold = LOG_INFO;
static atomic_bool writes_json;

/* The lock guards the hook and keeps lines whole. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void (*line_hook)(void *context, bool before);
static void *hook_context;

const char *log_level_name(LogLevel level)
{
    assert(level < LOG_OFF);
    return LEVEL_NAMES[level];
}

void log_configure(LogLevel level, bool as_json)
{
    atomic_store(&threshold, (int)level);
    atomic_store(&writes_json, as_json);
}

void log_set_hook(void (*hook)(void *context, bool before), void *context)
{
    pthread_mutex_lock(&lock);
    line_hook = hook;
    hook_context = context;
    pthread_mutex_unlock(&lock);
}

static void write_between_hooks(Str line)
{
    pthread_mutex_lock(&lock);
    if (line_hook)
        line_hook(hook_context, true);
    fwrite(line.data, 1, line.len, stderr);
    fflush(stderr);
    if (line_hook)
        line_hook(hook_context, false);
    pthread_mutex_unlock(&lock);
}

void log_refresh(void)
{
    write_between_hooks(str_of(""));
}

static void add_json_entry(Buf *line, const char *time, LogLevel level, Str message, Str hint)
{
    buf_printf(line, "{\"time\":\"%s\",\"level\":\"%s\",\"message\":", time, LEVEL_NAMES[level]);
    json_add_string(line, message);
    if (hint.len > 0) {
        buf_add_text(line, ",\"hint\":");
        json_add_string(line, hint);
    }
    buf_add_char(line, '}');
}

static void add_text_entry(Buf *line, const char *time, LogLevel level, Str message, Str hint)
{
    buf_printf(line, "%s %-5s ", time, LEVEL_NAMES[level]);
    text_add_printable(line, message);
    if (hint.len > 0) {
        buf_add_text(line, "; hint: ");
        text_add_printable(line, hint);
    }
}

static void write_entry(LogLevel level, Str message, Str hint)
{
    char time[TIME_TEXT_SIZE];
    time_format(clock_wall(), time);
    Buf line = {0};
    if (atomic_load(&writes_json))
        add_json_entry(&line, time, level, message, hint);
    else
        add_text_entry(&line, time, level, message, hint);
    buf_add_char(&line, '\n');
    write_between_hooks(buf_str(&line));
    buf_free(&line);
}

static bool is_wanted(LogLevel level)
{
    return level < LOG_OFF && (int)level >= atomic_load(&threshold);
}

void log_at(LogLevel level, const char *format, ...)
{
    if (!is_wanted(level))
        return;
    Buf message = {0};
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(&message, format, arguments);
    va_end(arguments);
    write_entry(level, buf_str(&message), str_of(""));
    buf_free(&message);
}

void log_err(LogLevel level, const Err *err)
{
    if (is_wanted(level))
        write_entry(level, str_of(err->message), str_of(err->hint));
}
