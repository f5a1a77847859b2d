#include "engine/schema/catalogue.h"

#include <stdlib.h>

#include "state/catalogue/picklist.h"

static bool is_mirrored(const Table *table, const char *field)
{
    size_t column = table_find(table, field);

    return column != NO_COLUMN && !column_is_retired(&table->columns[column]);
}

bool catalogue_keep(Mirror *mirror, Object *object, const Describe *describe, Err *err)
{
    PicklistRows rows = {0};
    size_t capacity = 0;

    if (describe->label && !text_equal(object->record.label, describe->label)) {
        if (!(object->ddl.upkeep & UPKEEP_TABLE_COMMENT))
            xreplace(&object->ddl.old_label, object->record.label);
        xreplace(&object->record.label, describe->label);
        object->ddl.upkeep |= UPKEEP_TABLE_COMMENT;
    }
    for (const Field *field = describe->fields; field < describe->fields + describe->field_count; field++) {
        FieldNotes notes = field_notes(field);

        if (notes.picklist_count == 0 || !is_mirrored(object->record.table, field->name))
            continue;
        rows.items = xgrow(rows.items, &capacity, rows.count + notes.picklist_count, sizeof *rows.items);
        for (size_t i = 0; i < notes.picklist_count; i++)
            rows.items[rows.count++] = (PicklistRow){field->name, notes.picklist[i]};
    }

    bool ok = mirror_begin(mirror, err) && picklists_save(mirror->sink, object_name(object), rows, err);
    free(rows.items);
    return ok;
}
