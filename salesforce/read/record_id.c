/* Refuses ids that cannot be a key. */
#include "salesforce/read/record_id.h"

#include "base/map.h"
#include "salesforce/fault.h"

static bool fail_unusable(const char *reason, Err *err)
{
    err_record(err, ERR_ORG, ORG_LASTING, "the object has no usable id: %s", reason);
    return err_hint(err, "its records cannot be kept as rows, so leave it out of objects");
}

bool record_id_read(Str text, char id[ID_SIZE], Err *err)
{
    if (!id_normalize(text, id))
        return org_fail(err, ORG_PASSING, "Salesforce sent a record with no usable id");
    /* No object has the key prefix 000. */
    return !str_starts_with(text, "000") || fail_unusable("Salesforce shows a placeholder in place of each", err);
}

bool record_id_of(const Json *record, char id[ID_SIZE], Err *err)
{
    const char *text = json_text(json_get(record, "Id"));

    if (json_is_null(json_get(record, "Id")))
        return fail_unusable("Salesforce sent a record without one", err);
    return record_id_read(str_of(text), id, err);
}

static bool are_same_row(const Value *a, const Value *b, size_t field_count)
{
    for (size_t i = 1; i < field_count; i++)
        if (a[i].kind != b[i].kind || (a[i].kind == VALUE_SET && !str_equal(value_str(a[i]), value_str(b[i]))))
            return false;
    return true;
}

bool record_ids_check_distinct(const Value *rows, size_t row_count, size_t field_count, Err *err)
{
    Map by_id = {0};
    bool distinct = true;

    for (size_t i = 0; distinct && i < row_count; i++) {
        const Value *row = rows + i * field_count;
        const Value *earlier = map_get(&by_id, value_str(*row));

        distinct = !earlier || are_same_row(earlier, row, field_count);
        map_put(&by_id, value_str(*row), (void *)row);
    }
    map_free(&by_id);
    return distinct || fail_unusable("Salesforce sent different records with the same one", err);
}
