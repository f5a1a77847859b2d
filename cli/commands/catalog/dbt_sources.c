#include "cli/commands/catalog/dbt_sources.h"

/* A raw block ends at the word endraw, so that word is split between two blocks. */
static void add_for_jinja(Buf *out, const char *text)
{
    if (!strstr(text, "{{") && !strstr(text, "{%") && !strstr(text, "{#")) {
        buf_add_text(out, text);
        return;
    }
    buf_add_text(out, "{% raw %}");
    for (const char *word; (word = strstr(text, "endraw")); text = word + strlen("end")) {
        buf_add(out, text, (size_t)(word - text));
        buf_add_text(out, "end{% endraw %}{% raw %}");
    }
    buf_add_text(out, text);
    buf_add_text(out, "{% endraw %}");
}

/* A JSON string is a YAML one, but for these, which YAML takes for line breaks or refuses. */
static void add_for_yaml(Buf *out, Str text)
{
    static const struct {
        const char *bytes, *escape;
    } SPECIAL[] = {{"\x7F", "\\x7F"},           {"\xC2\x85", "\\x85"},       {"\xE2\x80\xA8", "\\u2028"},
                   {"\xE2\x80\xA9", "\\u2029"}, {"\xEF\xBB\xBF", "\\uFEFF"}, {"\xEF\xBF\xBE", "\\uFFFE"},
                   {"\xEF\xBF\xBF", "\\uFFFF"}};
    Buf json = {0};

    json_add_string(&json, text);
    for (const char *at = buf_text(&json); *at;) {
        size_t i = 0;

        while (i < COUNT_OF(SPECIAL) && strncmp(at, SPECIAL[i].bytes, strlen(SPECIAL[i].bytes)) != 0)
            i++;
        if (i == COUNT_OF(SPECIAL)) {
            buf_add_char(out, *at++);
        } else {
            buf_add_text(out, SPECIAL[i].escape);
            at += strlen(SPECIAL[i].bytes);
        }
    }
    buf_free(&json);
}

/* `key` has its indent. */
static void add_text_line(Buf *out, const char *key, const char *text)
{
    Buf inert = {0};

    add_for_jinja(&inert, text);
    buf_printf(out, "%s: ", key);
    add_for_yaml(out, buf_str(&inert));
    buf_add_char(out, '\n');
    buf_free(&inert);
}

static void describe_field(Buf *text, const Field *field, PicklistRows picklist)
{
    FieldNotes notes = field_notes(field);
    size_t listed = 0;

    buf_add_text(text, field->label ? field->label : field->name);
    if (notes.help)
        buf_printf(text, "\n\n%s", notes.help);
    if (notes.reference_to)
        buf_printf(text, "\n\nRefers to: %s", notes.reference_to);
    if (notes.formula_text)
        buf_printf(text, "\n\nFormula: %s", notes.formula_text);
    for (size_t i = 0; i < picklist.count; i++)
        if (picklist.items[i].entry.active)
            buf_printf(text, "%s%s", listed++ == 0 ? "\n\nValues: " : ", ", picklist.items[i].entry.value);
}

static void add_column(Buf *out, const Column *column, const char *description)
{
    add_text_line(out, "          - name", column->name);
    buf_add_text(out, "            quote: true\n");
    add_text_line(out, "            description", description);
}

static void add_table(Buf *out, const ObjectRecord *record, PicklistRows picklists)
{
    const Table *table = record->table;

    add_text_line(out, "      - name", table->name);
    add_text_line(out, "        description", record->label ? record->label : table->object);
    buf_add_text(out, "        columns:\n");
    for (size_t i = 0; i < table->column_count; i++) {
        const Column *column = &table->columns[i];
        Buf description = {0};

        if (!catalogue_lists(table, i))
            continue;
        describe_field(&description, &column->field, picklist_of(picklists, column->field.name));
        add_column(out, column, buf_text(&description));
        if (i == COLUMN_ID)
            buf_add_text(out, "            tests: [unique, not_null]\n");
        buf_free(&description);
    }
    add_column(out, &table->columns[COLUMN_SYNCED_AT], "When sfmirror last wrote the row");
}

void dbt_sources_write(Buf *out, const Catalogue *catalogue, const char *schema)
{
    buf_add_text(out, "version: 2\n\nsources:\n  - name: salesforce\n");
    add_text_line(out, "    schema", schema);
    buf_add_text(out, "    loader: sfmirror\n"
                      "    quoting: {schema: true, identifier: true}\n");
    add_text_line(out, "    loaded_at_field", shape_fixed_column(shape_default(), COLUMN_SYNCED_AT)->name);
    buf_add_text(out, "    freshness:\n"
                      "      warn_after: {count: 24, period: hour}\n");
    buf_add_text(out, catalogue->count > 0 ? "    tables:\n" : "    tables: []\n");
    for (size_t i = 0; i < catalogue->count; i++)
        add_table(out, &catalogue->objects[i], catalogue->picklists[i]);
}
