/* The `follow` that the page starts, as a child process. That it is wanted is noted in a file beside the settings, so
 * that the next `ui` starts it again. One that dies is left dead, with its last words. Thread-safe. */
#pragma once

#include "base/json/document.h"
#include "settings/settings.h"

typedef struct Writer Writer;

/* The flags of `follow` that remove data. They last for one start. */
typedef struct {
    bool allow_mass_delete, clear_excluded;
} WriterConsent;

/* Starts `follow` if it was wanted when the last `ui` ended. It borrows `launch`. */
Writer *writer_open(const Settings *launch, const char *settings_path);

/* Stops it, and leaves it wanted if it was. */
void writer_close(Writer *writer);

/* Returns once the process exists, or has failed to. It does nothing if one is running. */
void writer_start(Writer *writer, WriterConsent consent);

/* Returns once the process has gone. */
void writer_stop(Writer *writer);

/* Has it read the settings again. False if none is running. */
bool writer_reload(Writer *writer);

/* Adds "state" (stopped, running, stopping or died), "pid", "started_at", "ended_at", "exit_status", "last_words" and
 * the log's "last_entry". */
void writer_put_state(Writer *writer, Json *out);

/* Its newest entries, oldest first, each {"time", "level", "message", "hint"}. */
void writer_put_log(Writer *writer, Json *list);
