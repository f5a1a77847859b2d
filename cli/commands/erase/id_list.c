#include "cli/commands/erase/id_list.h"

#include <csv.h>
#include <stdlib.h>

#include "base/alloc.h"
#include "base/text/text.h"
#include "schema/name.h"

static const char DELIMITERS[] = ",;\t|";

/* What editors, spreadsheets, JSON and web pages put round a value. */
static const char *const WRAPPINGS[] = {
    " ",    "\t",     "\"",     "'",      "=",      "`",      "[",      "]",
    "\x1a", "\u00a0", "\u200b", "\u2018", "\u2019", "\u201c", "\u201d", UTF8_BYTE_ORDER_MARK};

static Str unwrapped(Str text)
{
    for (size_t before = 0; before != text.len;) {
        before = text.len;
        for (size_t i = 0; i < COUNT_OF(WRAPPINGS); i++) {
            size_t len = strlen(WRAPPINGS[i]);

            if (text.len >= len && memcmp(text.data, WRAPPINGS[i], len) == 0)
                text = (Str){text.data + len, text.len - len};
            if (str_ends_with(text, WRAPPINGS[i]))
                text.len -= len;
        }
    }
    return text;
}

static bool add_id(IdList *list, Str text, Err *err)
{
    char id[ID_SIZE];

    if (!id_normalize(text, id))
        return err_set(err, ERR_INPUT, "this is no record id, which has 15 or 18 letters and digits");
    id_restore_case(id);
    if (map_get(&list->seen, str_of(id)))
        return true;
    if (list->count == ID_LIST_MAX_IDS)
        return err_set(err, ERR_INPUT, "one run takes at most %d ids; split the list", ID_LIST_MAX_IDS);
    list->ids = xgrow(list->ids, &list->capacity, list->count + 1, sizeof *list->ids);
    list->ids[list->count] = str_of(arena_strdup(&list->arena, id));
    map_put(&list->seen, list->ids[list->count++], list);
    return true;
}

bool id_list_add(IdList *list, Str text, Err *err)
{
    return add_id(list, unwrapped(text), err);
}

/* Takes what comes before the first of the separators, and that one too. */
static Str take_until(Str *rest, const char *separators)
{
    Str taken = {rest->data, 0};

    while (taken.len < rest->len && !(rest->data[taken.len] && strchr(separators, rest->data[taken.len])))
        taken.len++;

    size_t used = taken.len + (taken.len < rest->len);
    *rest = (Str){rest->data + used, rest->len - used};
    return taken;
}

static Str take_line(Str *rest)
{
    const char *end = rest->data + rest->len;
    Str line = take_until(rest, "\r\n");

    if (line.data + line.len < end && line.data[line.len] == '\r')
        str_take(rest, '\n');
    return line;
}

/* Empty once there are no more. */
static Str take_word(Str *line)
{
    Str word = {0};

    while (word.len == 0 && line->len > 0)
        word = unwrapped(take_until(line, " ,;\t|"));
    return word;
}

static Str without_comment(Str line)
{
    return take_until(&line, "#");
}

/* Every id has digits, unlike a long word in a title. */
static bool holds_id(Str line)
{
    char id[ID_SIZE];

    for (Str word = take_word(&line); word.len > 0; word = take_word(&line))
        if (id_normalize(word, id) && strcspn(id, "0123456789") < word.len)
            return true;
    return false;
}

/* A table's own ids, and not those that it refers to, such as AccountId. */
static bool names_own_ids(Str cell)
{
    static const char *const NAMES[] = {"Id", "Ids", "Record Id", "RecordId", "record_id"};

    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (str_is_any_case(cell, NAMES[i]))
            return true;
    return false;
}

/* Reads one column of a table, or looks for it in a heading. */
typedef struct {
    IdList *list; /* NULL while the heading is read */
    size_t column, id_columns;
    size_t cell, row, filled_cells;
    bool row_has_id, row_is_comment;
    bool ok;
    Err *err;
} TableReading;

static void on_cell(void *data, size_t len, void *context)
{
    TableReading *reading = context;
    Str cell = unwrapped((Str){len > 0 ? data : "", len});
    size_t column = reading->cell++;

    reading->row_is_comment |=
        reading->list && column == 0 && cell.len > 0 && cell.data[0] == '#' && reading->column == 0;
    if (cell.len == 0 || reading->row_is_comment || !reading->ok)
        return;
    reading->filled_cells++;
    if (!reading->list && names_own_ids(cell)) {
        reading->column = column;
        reading->id_columns++;
    } else if (reading->list && column == reading->column) {
        reading->row_has_id = true;
        reading->ok = names_own_ids(cell) || add_id(reading->list, cell, reading->err);
    }
}

static void on_row(int terminator, void *context)
{
    TableReading *reading = context;

    (void)terminator;
    if (reading->ok && reading->list && reading->filled_cells > 0 && !reading->row_has_id)
        reading->ok = err_set(reading->err, ERR_INPUT, "its Id is empty");
    if (!reading->ok || !reading->list)
        return;
    reading->row++;
    reading->cell = reading->filled_cells = 0;
    reading->row_has_id = reading->row_is_comment = false;
}

static bool read_table(TableReading *reading, Str text, char delimiter)
{
    struct csv_parser parser;

    csv_init(&parser, 0);
    csv_set_delim(&parser, (unsigned char)delimiter);
    reading->ok = true;
    if (csv_parse(&parser, text.data, text.len, on_cell, on_row, reading) != text.len)
        reading->ok = err_set(reading->err, ERR_INPUT, "%s", csv_strerror(csv_error(&parser)));
    /* An open quote has swallowed every row after it. */
    else if (csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI) == 0 &&
             csv_fini(&parser, on_cell, on_row, reading) != 0)
        reading->ok = err_set(reading->err, ERR_INPUT, "a quote is not closed");
    csv_free(&parser);
    return reading->ok;
}

/* The delimiter by which the line is a heading of several columns, with one for ids; or 0. */
static char find_id_column(Str line, size_t *column)
{
    for (const char *delimiter = DELIMITERS; *delimiter; delimiter++) {
        TableReading heading = {.err = &(Err){0}};

        if (read_table(&heading, line, *delimiter) && heading.id_columns == 1 && heading.filled_cells > 1) {
            *column = heading.column;
            return *delimiter;
        }
    }
    return 0;
}

/* Of a single column, where Contact ID is as clear as Id. */
static bool is_plain_heading(Str line)
{
    Str heading = {0};
    size_t cells = 0;

    while (line.len > 0) {
        Str cell = unwrapped(take_until(&line, DELIMITERS));

        heading = cell.len > 0 ? cell : heading;
        cells += cell.len > 0;
    }
    heading.len -= str_ends_with(heading, "s");
    return cells == 1 && heading.len >= 2 && str_is_any_case((Str){heading.data + heading.len - 2, 2}, "id");
}

static bool add_lines(IdList *list, Str rest, size_t lines_before, Err *err)
{
    size_t filled_lines = 0;
    bool has_several_on_a_line = false;

    for (size_t number = lines_before + 1; rest.len > 0; number++) {
        Str line = without_comment(take_line(&rest));
        size_t words = 0;

        if (is_plain_heading(line) && !holds_id(line))
            continue;
        for (Str word = take_word(&line); word.len > 0; word = take_word(&line), words++) {
            if (!add_id(list, word, err)) {
                err_record_hint(err, "give one id a line, or a table whose heading has one column called Id");
                return err_wrap(err, "line %zu", number);
            }
        }
        filled_lines += words > 0;
        has_several_on_a_line |= words > 1;
        if (has_several_on_a_line && filled_lines > 1) {
            err_record(err, ERR_INPUT, 0,
                       "line %zu: there are several columns of ids, and no heading says which to erase", number);
            return err_hint(err, "give one id a line, or call that column Id");
        }
    }
    return true;
}

bool id_list_add_saved(IdList *list, Str text, Err *err)
{
    Str rest = text, after_heading = text;
    size_t heading_line = 0;

    for (size_t number = 1; rest.len > 0; number++) {
        Str line = take_line(&rest);
        TableReading table = {.list = list, .err = err};

        if (holds_id(without_comment(line)))
            break;

        char delimiter = find_id_column(line, &table.column);
        if (delimiter)
            return read_table(&table, rest, delimiter) || err_wrap(err, "row %zu below the heading", table.row + 1);
        if (heading_line == 0 && is_plain_heading(without_comment(line))) {
            after_heading = rest;
            heading_line = number;
        }
    }
    return add_lines(list, after_heading, heading_line, err);
}

void id_list_free(IdList *list)
{
    free(list->ids);
    map_free(&list->seen);
    arena_free(&list->arena);
}
