#include "cli/commands/catalog/catalog.h"

#include "base/json/document.h"
#include "cli/commands/catalog/dbt_sources.h"
#include "sinks/open.h"

static void put_column(Json *columns, const Column *column, PicklistRows picklist)
{
    Json *out = json_put_object(columns, NULL);

    json_put_text(out, "field", column->field.name);
    json_put_text(out, "column_name", column->name);
    json_put_text(out, "field_type", column->field.type_name);
    json_put_text(out, "label", column->field.label);
    json_put_text(out, "help", field_notes(&column->field).help);
    json_put_text(out, "reference_to", field_notes(&column->field).reference_to);
    json_put_text(out, "formula", field_notes(&column->field).formula_text);

    Json *entries = json_put_array(out, "picklist");
    for (size_t i = 0; i < picklist.count; i++) {
        Json *entry = json_put_object(entries, NULL);

        json_put_text(entry, "value", picklist.items[i].entry.value);
        json_put_text(entry, "label", picklist.items[i].entry.label);
        json_put_bool(entry, "active", picklist.items[i].entry.active);
    }
}

static void print_json(const Catalogue *catalogue, const char *schema)
{
    Json *document = json_document_new();

    json_put_text(document, "schema", schema);

    Json *objects = json_put_array(document, "objects");
    for (size_t i = 0; i < catalogue->count; i++) {
        const Table *table = catalogue->objects[i].table;
        Json *out = json_put_object(objects, NULL);

        json_put_text(out, "object", table->object);
        json_put_text(out, "table_name", table->name);
        json_put_text(out, "label", catalogue->objects[i].label);

        Json *columns = json_put_array(out, "columns");
        for (size_t k = 0; k < table->column_count; k++)
            if (catalogue_lists(table, k))
                put_column(columns, &table->columns[k],
                           picklist_of(catalogue->picklists[i], table->columns[k].field.name));
    }
    json_document_print(document, stdout);
}

static void print_dbt(const Catalogue *catalogue, const char *schema)
{
    Buf text = {0};

    dbt_sources_write(&text, catalogue, schema);
    (void)fputs(buf_text(&text), stdout);
    buf_free(&text);
}

static bool refuse_no_mirror(const SinkOptions *target, Err *err)
{
    Buf label = {0};

    if (sink_label(target, &label, err)) {
        (void)err_set(err, ERR_TARGET, "there is no mirror in %s", buf_text(&label));
        (void)err_hint(err, "check the target and db_schema settings, or make one with sfmirror follow or backfill");
    }
    buf_free(&label);
    return false;
}

int cmd_catalog(const Settings *settings, const Cancel *stop, Err *err)
{
    SinkOptions target = settings_sink_options(settings, stop);
    const char *schema = sink_is_postgres(target.target) ? target.db_schema : "main";
    Catalogue catalogue = {0};
    Sink *sink = sink_open(&target, SINK_READER, err);

    if (!sink)
        return command_failure(err);

    bool ok = sink->has_mirror ? catalogue_load(sink, &catalogue, err) : refuse_no_mirror(&target, err);
    sink_close(sink);
    if (ok && settings->format == CATALOG_JSON)
        print_json(&catalogue, schema);
    else if (ok)
        print_dbt(&catalogue, schema);
    catalogue_free(&catalogue);
    return ok ? EXIT_DONE : command_failure(err);
}
