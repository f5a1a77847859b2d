/* The extensions of other databases and formats. */
#include "check/target_name.h"

#include <strings.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/str.h"

static const struct {
    const char *extension, *kind;
} FOREIGN[] = {
    {".duckdb", "DuckDB"},   {".ddb", "DuckDB"},       {".duck", "DuckDB"},
    {".mdb", "Access"},      {".accdb", "Access"},     {".mdf", "SQL Server"},
    {".ibd", "MySQL"},       {".myd", "MySQL"},        {".mysql", "MySQL"},
    {".pg", "PostgreSQL"},   {".pgsql", "PostgreSQL"}, {".postgres", "PostgreSQL"},
    {".fdb", "Firebird"},    {".dbf", "dBASE"},        {".h2", "H2"},
    {".realm", "Realm"},     {".hyper", "Tableau"},    {".rdb", "Redis"},
    {".parquet", "Parquet"}, {".csv", "CSV"},          {".json", "JSON"},
    {".jsonl", "JSON"},      {".xlsx", "Excel"},       {".sql", "SQL text"},
};

const char *target_name_suggests(const char *target)
{
    const char *extension = strrchr(target, '.');

    if (!extension || strstr(target, "://") || access(target, F_OK) == 0)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(FOREIGN); i++)
        if (strcasecmp(extension, FOREIGN[i].extension) == 0)
            return FOREIGN[i].kind;
    return NULL;
}
