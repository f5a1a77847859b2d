/* DDL_HISTORY_VIEW on PostgreSQL. The view is changed in place, so grants on it and views of it stay. */
#pragma once

#include "sinks/postgres/session.h"

bool postgres_ensure_history_view(Postgres *pg, const Ddl *ddl, Arena *arena, Err *err);
