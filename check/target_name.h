/* Notices a target whose name promises something other than the SQLite file that it would become. It only ever leads
 * to a warning. */
#pragma once

#define TARGET_NAME_FIX "name it .db or .sqlite, or give a postgresql:// URL: there is no other kind of target"

/* What a file of that extension usually is, such as "DuckDB". NULL if the target is a URL, exists already, or has a
 * name that misleads nobody. */
const char *target_name_suggests(const char *target);
