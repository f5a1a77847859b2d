/* The catalogue as dbt's sources.yml. Whatever the org's texts hold, they stay text, both to YAML and to the Jinja that
 * dbt then runs over them. */
#pragma once

#include "base/buf.h"
#include "state/catalogue/catalogue.h"

/* `schema` is the one that holds the tables, as the database names it. */
void dbt_sources_write(Buf *out, const Catalogue *catalogue, const char *schema);
