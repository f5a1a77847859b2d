/* The log: one line an entry on standard error, as text or JSON, with control characters escaped. Thread-safe.
 * Entries name objects, ids and positions, never secrets or record contents. */
#pragma once

#include "base/err.h"

typedef enum { LOG_DEBUG, LOG_INFO, LOG_WARN, LOG_ERROR, LOG_OFF } LogLevel;

/* As entries spell it. Not for LOG_OFF. */
const char *log_level_name(LogLevel level);

/* Until this is called: LOG_INFO, as text. JSON lines hold time, level, message and, where there is one, hint. */
void log_configure(LogLevel level, bool as_json);

/* `hook` runs under the log's lock, with true before each line and false after it, so that progress bars can make
 * way. log_refresh runs the same pair with no line between. */
void log_set_hook(void (*hook)(void *context, bool before), void *context);
void log_refresh(void);

PRINTF_LIKE(2, 3) void log_at(LogLevel level, const char *format, ...);

/* The message with its hint, as one entry. */
void log_err(LogLevel level, const Err *err);

#define log_debug(...) log_at(LOG_DEBUG, __VA_ARGS__)
#define log_info(...) log_at(LOG_INFO, __VA_ARGS__)
#define log_warn(...) log_at(LOG_WARN, __VA_ARGS__)
