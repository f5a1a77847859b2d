/* The lake's check. */
#include "check/lake.h"

#include "lake/delta/names.h"
#include "lake/store/location.h"

void check_lake(Checker *checker)
{
    const Settings *settings = checker->settings;
    Listing listing = {.folder = OWN_FOLDER, .limit = 1, .arena = &checker->arena};
    Err err = {0};

    if (!settings->lake)
        return;
    Store *store = location_open(settings->lake, settings->ca_file, checker->stop, &err);
    if (store && store_list(store, &listing, &err) && store_probe(store, &err))
        check_report(checker, CHECK_OK, "lake", NULL, "%s can be written, and never overwrites a commit",
                     store->location);
    else
        check_report_err(checker, "lake", &err, "correct the lake setting");
    store_close(store);
}
