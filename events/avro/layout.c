/* Looks up the slots of a compiled schema. */
#include "events/avro/layout.h"

Str path_folded(Str path, Arena *arena)
{
    char *folded = arena_alloc(arena, path.len);
    for (size_t i = 0; i < path.len; i++)
        folded[i] = ascii_lower(path.data[i]);
    return (Str){folded, path.len};
}

const AvroSlot *avro_schema_slot_at(const AvroSchema *schema, const Bitmap *bitmap, size_t position, Err *err)
{
    if (bitmap->parent == BITMAP_TOP_LEVEL && position < schema->field_count)
        return &schema->slots[position];
    if (bitmap->parent < schema->field_count && position < schema->slots[bitmap->parent].part_count)
        return &schema->slots[bitmap->parent].parts[position];
    err_record(err, ERR_INPUT, 0, "a bitmap names a field that the schema %s does not have", schema->id);
    return NULL;
}
