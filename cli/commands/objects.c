/* The `objects` command: a table with the selected objects first, or one JSON document. */
#include "cli/commands/objects.h"

#include "base/log.h"
#include "base/text/count.h"
#include "check/objects/inventory.h"
#include "cli/terminal.h"

enum { ROWS_WIDTH = 13, MODE_WIDTH = 6, CALLS_WIDTH = 10 };

typedef enum { GROUP_SELECTED, GROUP_AVAILABLE, GROUP_IMPOSSIBLE, GROUP_COUNT } Group;

static Group group_of(const InventoryEntry *entry)
{
    if (entry->mode == MIRRORED_NEVER)
        return GROUP_IMPOSSIBLE;
    return entry->selected ? GROUP_SELECTED : GROUP_AVAILABLE;
}

static void print_entry(const Terminal *terminal, const InventoryEntry *entry, int name_width)
{
    char rows[COUNT_TEXT_SIZE] = "-", calls[COUNT_TEXT_SIZE];
    size_t column = terminal_print(terminal, STYLE_PLAIN, "  %-*s  ", name_width, entry->name);

    if (entry->mode == MIRRORED_NEVER) {
        terminal_wrap(terminal, STYLE_DIM, column, "%s", entry->reason);
        return;
    }
    if (entry->rows >= 0)
        count_format(entry->rows, rows);
    column += terminal_print(terminal, STYLE_PLAIN, "%-*s %*s %*s  ", MODE_WIDTH, mirror_mode_name(entry->mode),
                             ROWS_WIDTH, rows, CALLS_WIDTH, count_format(entry->calls, calls));
    if (entry->note)
        terminal_wrap(terminal, STYLE_DIM, column, "%s", entry->note);
    else
        terminal_wrap(terminal, STYLE_PLAIN, column, "%s", entry->label ? entry->label : "");
}

static void print_group(const Terminal *terminal, const Inventory *inventory, Group group)
{
    static const char *const headings[GROUP_COUNT] = {"Selected", "Not selected", "Cannot be mirrored"};
    size_t count = 0, name_width = strlen(headings[group]);

    for (const InventoryEntry *entry = inventory->entries; entry < inventory->entries + inventory->count; entry++) {
        if (group_of(entry) != group)
            continue;
        count++;
        name_width = strlen(entry->name) > name_width ? strlen(entry->name) : name_width;
    }
    if (count == 0)
        return;
    if (group == GROUP_IMPOSSIBLE)
        terminal_print(terminal, STYLE_BOLD, "%s", headings[group]);
    else
        terminal_print(terminal, STYLE_BOLD, "%-*s    %-*s %*s %*s", (int)name_width, headings[group], MODE_WIDTH,
                       "mode", ROWS_WIDTH, "rows", CALLS_WIDTH, "calls/day");
    terminal_newline(terminal);
    for (size_t i = 0; i < inventory->count; i++)
        if (group_of(&inventory->entries[i]) == group)
            print_entry(terminal, &inventory->entries[i], (int)name_width);
    terminal_newline(terminal);
}

static void print_text(const Inventory *inventory)
{
    Terminal terminal = terminal_of(stdout);
    char calls[COUNT_TEXT_SIZE];

    for (Group group = 0; group < GROUP_COUNT; group++)
        print_group(&terminal, inventory, group);
    if (inventory->count == 0)
        terminal_wrap(&terminal, STYLE_WARNING, 0, "No object that the user may see matches.");
    terminal_wrap(&terminal, STYLE_PLAIN, 0, "The settings select %zu object%s, for about %s API calls on an idle day.",
                  inventory->selected, plural((int64_t)inventory->selected),
                  count_format(inventory->calls_per_day, calls));
}

int cmd_objects(const Settings *settings, const Cancel *stop, Err *err)
{
    Inventory inventory;
    bool ok = inventory_take(settings, settings->arguments, stop, &inventory, err);

    if (ok && settings->json)
        json_document_print(inventory_document(&inventory), stdout);
    else if (ok)
        print_text(&inventory);
    else if (cancel_raised(stop))
        log_warn("stopped on request before the org had answered");
    inventory_free(&inventory);
    return ok || cancel_raised(stop) ? EXIT_DONE : command_failure(err);
}
