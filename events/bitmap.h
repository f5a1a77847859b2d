/* The bitmaps by which Pub/Sub headers name fields: "0x30" for top-level fields, "6-0x0180" for parts of field 6. */
#pragma once

#include "base/err.h"
#include "base/str.h"

#define BITMAP_TOP_LEVEL SIZE_MAX

typedef struct {
    size_t parent; /* the compound's position, or BITMAP_TOP_LEVEL */
    Str digits;
    size_t next_bit;
} Bitmap;

/* Whether a list's entry is meant as a bitmap. No name starts with a digit. */
bool bitmap_is_meant(Str entry);

/* Fails with ERR_INPUT. The bitmap borrows the entry. */
bool bitmap_parse(Str entry, Bitmap *bitmap, Err *err);

/* The positions of the bits that are set, from the lowest up. */
bool bitmap_next(Bitmap *bitmap, size_t *position);
