/* What the writer has to tell the operator. A notice is logged when it is raised, shown by `status` from the next
 * commit on, and outlives the run: it lasts until something clears it. Raising and clearing are cheap, cannot fail and
 * need no transaction, so a condition may be restated whenever it is looked at. */
#pragma once

#include "state/notice.h"

typedef struct Notices Notices;

/* Starts from those that are stored. NULL on failure. */
Notices *notices_load(Sink *sink, Err *err);
void notices_free(Notices *notices);

/* Copies the notice, in place of any with its key. It is logged unless this run has logged the same message. */
void notices_raise(Notices *notices, Notice notice);

/* Between these two, only the first few notices of each code are logged in full. The second logs a line for each code's
 * others. */
void notices_group_log(Notices *notices);
void notices_log_groups(Notices *notices);

/* Clears every notice of the object, whatever its subject, that has this code, or any code if that is NULL. A NULL
 * `object` means those of the whole mirror. */
void notices_clear(Notices *notices, const char *code, const char *object);

/* Clears the notices of the whole mirror that have this code, other than those with one of these subjects. */
void notices_keep_only(Notices *notices, const char *code, StrList subjects);

/* Whether such a notice is raised, whatever its subject. */
bool notices_has(const Notices *notices, const char *code, const char *object);

bool notices_have_changed(const Notices *notices);

/* Inside a transaction: stores what has changed. */
bool notices_save(Notices *notices, Sink *sink, Err *err);
