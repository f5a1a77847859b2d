/* The changes that set-up has made and not yet saved. They are kept in a file beside the settings, so they outlive the
 * page and the server, and nothing else reads them. Only the changed settings are there, so a hand's edit of the
 * others meanwhile is kept. A secret is in a new file of its own, which the draft only names: saving is one rename.
 * One draft is open at a time; draft_open waits for its turn. */
#pragma once

#include "settings/given.h"
#include "web/request.h"

typedef struct Draft Draft;

/* It lives in the request's arena. NULL if the settings file or the draft cannot be parsed. */
Draft *draft_open(Request *request, Err *err);

/* Forgets what was set since the last draft_keep, with its files. Accepts NULL. */
void draft_close(Draft *draft);

/* The flag or variable that beats the settings file, or NULL. */
const char *draft_override(const Draft *draft, const Option *option);

/* What would be in force after saving, and what the settings file says now. `text` is NULL where nothing is set. */
Given draft_given(const Draft *draft, const Option *option);
Given draft_saved(const Draft *draft, const Option *option);
bool draft_changes(const Draft *draft, const Option *option);

/* A NULL value unsets it. */
void draft_set(Draft *draft, const Option *option, const char *value);

/* Puts the contents in a new private file, which the setting, or its _file form, then names. Returns the path. */
const char *draft_set_file(Draft *draft, const Option *option, const char *contents, Err *err);

/* The absolute path of a file beside the settings. */
const char *draft_path_of(const Draft *draft, const char *name);

/* The settings as they would be after saving. They become the request's, and outlive the draft. */
const Settings *draft_settings(Draft *draft, Err *err);

/* Stores the draft, unless the settings' own parser refuses the outcome. */
bool draft_keep(Draft *draft, Err *err);

/* Both end the draft: by editing the settings file, and by removing the files that were made for it. */
bool draft_save(Draft *draft, Err *err);
bool draft_discard(Draft *draft, Err *err);

/* Opens the draft only for as long as draft_settings takes. */
const Settings *request_draft_settings(Request *request, Err *err);
