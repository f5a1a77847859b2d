/* The SQL that makes the lake's tables known to an engine. */
#pragma once

#include "lake/source.h"

typedef enum { READER_TRINO, READER_DATABRICKS, READER_SNOWFLAKE, READER_DUCKDB } LakeReader;

/* `lake` is an absolute path or an s3:// URL, and `schema` is where the tables are to appear. Fails with ERR_USAGE if
 * that engine cannot read such a place. */
bool register_sql_write(LakeReader reader, const char *lake, const char *schema, const Source *source, Buf *out,
                        Err *err);
