/* Parquet's hybrid of run lengths and bit packing, for levels and dictionary indexes. */
#pragma once

#include "base/buf.h"

/* How many bits the numbers up to `highest` need; at least 1. */
int rle_width(unsigned highest);

void rle_encode(Buf *out, const uint16_t *numbers, size_t count, int width);
