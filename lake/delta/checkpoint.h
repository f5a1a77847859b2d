/* A checkpoint: one version's protocol, schema and files as a Parquet file, which spares a reader the commits before
 * it. It lists no removed files, since vacuum.h finds those by their names. */
#pragma once

#include "lake/delta/manifest.h"

/* Appends the file. Equal manifests give equal bytes. */
void delta_checkpoint_write(const Manifest *manifest, Buf *out);

int64_t delta_checkpoint_actions(const Manifest *manifest);
