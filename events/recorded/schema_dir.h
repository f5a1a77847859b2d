/* A folder of Avro schemas and describes, which stands in for the org when recorded events are applied. */
#pragma once

#include "events/avro/schema.h"
#include "schema/describe.h"

typedef struct SchemaDir SchemaDir;

/* Reads each .avsc and .json file, in this folder and those below it, in name order. JSON that is neither a schema nor
 * a describe is passed over. Fails with ERR_USAGE if the folder is unreadable, and ERR_INPUT for a broken file. */
SchemaDir *schema_dir_load(const char *path, Err *err);
void schema_dir_free(SchemaDir *dir);

/* By fingerprint; failing that, by the id in the schema's "uuid" or in its file name. `dir` may be NULL. */
const AvroSchema *schema_dir_find(const SchemaDir *dir, const char *schema_id);

/* One for each object: where several files describe it, the one with the most fields. */
const Describe *const *schema_dir_describes(const SchemaDir *dir, size_t *count);
