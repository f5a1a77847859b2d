/* Each path of each object is looked at once. */
#include "run/recorded_names.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "engine/schema/exclusions.h"
#include "engine/startup/object_choice.h"
#include "schema/joined.h"
#include "schema/privacy/hashing.h"

/* Its bindings turn paths into the names of fields, and remember which were met. */
typedef struct MetObject {
    struct MetObject *next;
    Table *table;
    Bindings bindings;
    const AvroSchema *last_schema;
} MetObject;

struct RecordedNames {
    Mirror *mirror;
    const SchemaDir *schemas;
    size_t stored_objects; /* the mirror's first so many had their tables before this run */
    MetObject *first;
    Map by_name;
};

static bool is_mirrored(const RecordedNames *names, const char *object)
{
    return choice_admits(names->mirror->options, object);
}

static void meet_stored(Mirror *mirror, const ObjectRecord *record)
{
    const Table *table = record->table;

    /* What the org has beyond the stored columns, such as the fields that were excluded, is not known. */
    if (record->loaded_at != TIME_NONE)
        pattern_review_meet_unseen(&mirror->patterns, table->object);
    else
        pattern_review_meet_object(&mirror->patterns, table->object);
    for (size_t i = FIRST_FIELD_COLUMN; i < table->column_count; i++)
        pattern_review_meet_field(&mirror->patterns, table->object, table->columns[i].field.name,
                                  table->columns[i].field.compound);
    if (record->loaded_at == TIME_NONE)
        exclusions_forget_withheld(mirror, table->object);
}

RecordedNames *recorded_names_new(Mirror *mirror, const SchemaDir *schemas)
{
    RecordedNames *names = xmalloc(sizeof *names);
    size_t count = 0;
    const Describe *const *describes = schemas ? schema_dir_describes(schemas, &count) : NULL;

    *names = (RecordedNames){.mirror = mirror, .schemas = schemas, .stored_objects = mirror->object_count};
    for (size_t i = 0; i < mirror->object_count; i++)
        meet_stored(mirror, &mirror->objects[i]->record);
    for (size_t i = 0; i < count; i++)
        pattern_review_meet_describe(&mirror->patterns, describes[i]);
    return names;
}

void recorded_names_free(RecordedNames *names)
{
    for (MetObject *met = names->first, *next = NULL; met; met = next) {
        next = met->next;
        bindings_free(&met->bindings);
        table_free(met->table);
        free(met);
    }
    map_free(&names->by_name);
    free(names);
}

static MetObject *meet_object(RecordedNames *names, const char *object)
{
    MetObject *met = map_get(&names->by_name, str_of(object));

    if (met)
        return met;
    met = xmalloc(sizeof *met);
    *met = (MetObject){.next = names->first, .table = table_new(object)};
    names->first = met;
    map_put(&names->by_name, str_of(met->table->object), met);
    pattern_review_meet_object(&names->mirror->patterns, object);
    return met;
}

static void meet_fields(Mirror *mirror, MetObject *met, const ChangeField *fields, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (map_get(&met->bindings.by_path, str_of(fields[i].path)))
            continue;

        const Binding *binding = bindings_get(&met->bindings, fields[i].path, met->table, &mirror->options->filter);
        pattern_review_meet_field(&mirror->patterns, met->table->object, binding->field, binding->compound);
    }
}

void recorded_names_meet(RecordedNames *names, const FileEvent *event)
{
    if (names->mirror->patterns.unmatched == 0)
        return;

    MetObject *met = meet_object(names, event->change.object);
    if (event->schema && event->schema != met->last_schema) {
        size_t count = 0;
        const ChangeField *leaves = avro_schema_leaves(event->schema, &count);

        meet_fields(names->mirror, met, leaves, count);
        met->last_schema = event->schema;
    }
    meet_fields(names->mirror, met, event->change.fields, event->change.field_count);
}

static bool any_is_in_doubt(const PatternReview *review)
{
    for (size_t i = 0; i < review->count; i++)
        if (pattern_review_is_in_doubt(&review->patterns[i]))
            return true;
    return false;
}

/* Whatever is wrong with the file is reported when it is applied. */
static void read_ahead(RecordedNames *names, const char *path, const Cancel *cancel)
{
    struct stat facts;
    Err ignored;
    FileEvent event;

    if (strcmp(path, "-") == 0 || stat(path, &facts) != 0 || !S_ISREG(facts.st_mode))
        return;

    FileSource *source = file_source_open(path, names->schemas, cancel, &ignored);
    while (source && any_is_in_doubt(&names->mirror->patterns) && !cancel_raised(cancel)) {
        FileStep step = file_source_next(source, TIME_NEVER, &event, &ignored);

        if (step == FILE_EVENT)
            recorded_names_meet(names, &event);
        else if (step != FILE_BAD_EVENT)
            break;
    }
    if (source)
        file_source_close(source);
}

static bool check_hashed_fields(const RecordedNames *names, Err *err)
{
    size_t count = 0;
    const Describe *const *describes = names->schemas ? schema_dir_describes(names->schemas, &count) : NULL;

    for (size_t i = 0; i < count; i++)
        for (size_t field = 0; is_mirrored(names, describes[i]->name) && field < describes[i]->field_count; field++)
            if (!hashing_check_field(&names->mirror->options->filter, describes[i]->name, &describes[i]->fields[field],
                                     err))
                return false;
    return true;
}

bool recorded_names_check_ahead(RecordedNames *names, StrList files, const Cancel *cancel, Err *err)
{
    Mirror *mirror = names->mirror;
    const PatternReview *review = &mirror->patterns;

    for (size_t i = 0; i < files.count && any_is_in_doubt(review); i++)
        read_ahead(names, files.items[i], cancel);
    for (size_t i = 0; i < review->count; i++) {
        const ReviewedPattern *reviewed = &review->patterns[i];
        const char *object = reviewed->near_object;

        if (pattern_review_is_in_doubt(reviewed) && object && is_mirrored(names, object) &&
            !mirror_find(mirror, object) &&
            !exclusions_check_field(&mirror->patterns, object, &(Field){.name = reviewed->near_field}, err))
            return false;
    }
    return check_hashed_fields(names, err);
}

static bool is_new_in_this_run(const RecordedNames *names, const Object *object)
{
    for (size_t i = 0; i < names->stored_objects; i++)
        if (names->mirror->objects[i] == object)
            return false;
    return true;
}

/* The plan may be what first shows that the object is a person. */
static void drop_joined_texts(const FieldFilter *filter, const Table *table, Plan *plan)
{
    Table *planned = table_clone(table);
    size_t kept = 0;

    for (size_t i = 0; i < plan->count; i++)
        if (plan->steps[i].kind == STEP_ADD)
            table_add(planned, &plan->steps[i].field);
    for (size_t i = 0; i < plan->count; i++)
        if (!joined_excluded_part_of_table(filter, planned, plan->steps[i].field.name))
            plan->steps[kept++] = plan->steps[i];
    plan->count = kept;
    table_free(planned);
}

bool recorded_names_screen(const RecordedNames *names, const Object *object, Plan *plan, Err *err)
{
    Mirror *mirror = names->mirror;
    const Table *table = object->record.table;

    if (plan->count == 0 || !filter_is_set(&mirror->options->filter))
        return true;
    if (is_new_in_this_run(names, object) && !exclusions_check_plan(&mirror->patterns, table->object, plan, err))
        return false;
    drop_joined_texts(&mirror->options->filter, table, plan);
    exclusions_withhold(mirror, table->object, plan);
    return true;
}
