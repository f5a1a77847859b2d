#include "cli/commands/erase/erase.h"

#include <stdio.h>

#include "base/text/text.h"
#include "cli/commands/erase/id_list.h"
#include "run/erase.h"

static bool add_standard_input(IdList *list, Err *err)
{
    Buf text = {0};
    bool ok = text_read_stream(stdin, ID_LIST_MAX_BYTES, &text, err) && id_list_add_saved(list, buf_str(&text), err);

    buf_free(&text);
    if (!ok)
        err->kind = ERR_INPUT;
    return ok || err_wrap(err, "standard input");
}

static bool gather_ids(StrList arguments, IdList *list, Err *err)
{
    for (size_t i = 0; i < arguments.count; i++) {
        const char *argument = arguments.items[i];
        bool ok = text_equal(argument, "-")
                      ? add_standard_input(list, err)
                      : id_list_add(list, str_of(argument), err) || err_wrap(err, "%.40s", argument);
        if (!ok)
            return false;
    }
    return list->count > 0 || err_set(err, ERR_INPUT, "standard input holds no id");
}

static const char *records(size_t count)
{
    return count == 1 ? "record" : "records";
}

static void print_outcome(const EraseOptions *run, const EraseTally *tally)
{
    size_t rowless = run->count - tally->with_rows;

    if (run->action == ERASE_UNDO) {
        printf("%zu %s let back, and queued to be read from the org by follow or backfill\n", tally->erased,
               records(tally->erased));
        if (tally->erased < run->count)
            printf("%zu had not been erased\n", run->count - tally->erased);
        return;
    }
    printf("%zu %s erased\n", run->count, records(run->count));
    if (rowless > 0)
        printf("%zu had no row, and will never get one\n", rowless);
}

int cmd_erase(const Settings *settings, const Cancel *stop, Err *err)
{
    IdList list = {0};
    EraseTally tally;
    bool ok = gather_ids(settings->arguments, &list, err);
    EraseOptions run = {.engine = settings_engine_options(settings, MODE_ERASE),
                        .sink = settings_sink_options(settings, stop),
                        .action = settings->undo ? ERASE_UNDO : ERASE_RECORD,
                        .ids = list.ids,
                        .count = list.count};

    ok = ok && erase_run(&run, &tally, err);
    if (ok)
        print_outcome(&run, &tally);
    id_list_free(&list);
    return ok ? EXIT_DONE : command_failure(err);
}
