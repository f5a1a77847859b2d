#include "web/api/actions.h"

#include "check/check.h"
#include "check/document.h"
#include "verify/perform.h"
#include "web/child.h"

static void note_check(void *request, const CheckResult *result)
{
    request_progress(request, result->name, 0, -1);
}

Json *api_check(Request *request, Err *err)
{
    const Settings *settings = request_settings(request, err);
    if (!settings)
        return NULL;
    CheckResults results = {.listener = note_check, .context = request};
    check_run(settings, request->stop, &results);
    Json *out = check_document(&results);
    check_results_free(&results);
    return out;
}

/* A mistyped member must not turn "this object" into "all of them". */
static bool has_only(const Request *request, StrList known, Err *err)
{
    json_each (member, request->body)
        if (!strlist_has(known, member->string) || json_get(request->body, member->string) != member)
            return err_set(err, ERR_INPUT, "the body has an unknown or repeated member: %.40s", member->string);
    return true;
}

static void note_scan(void *request, const char *object, int64_t rows, int64_t total, bool finished)
{
    (void)finished;
    request_progress(request, object, rows, total);
}

Json *api_verify(Request *request, Err *err)
{
    static const char *const members[] = {"objects", "repair", "allow_mass_delete"};
    const Settings *settings = request_settings(request, err);
    if (!settings || !has_only(request, (StrList){members, COUNT_OF(members)}, err))
        return NULL;
    FollowOptions options = settings_follow_options(settings, MODE_REPAIR, request->stop);
    options.listener_context = request;
    options.wait = true;
    VerifyResult result = {0};
    bool ok = request_objects(request, "objects", &options.engine.only, err) &&
              request_switch(request, "repair", &result.repairing, err) &&
              request_switch(request, "allow_mass_delete", &options.engine.allow_mass_delete, err) &&
              verify_perform(&options, VERIFY_RECORDED, note_scan, &result, err);
    Json *out = ok ? verify_document(&result) : NULL;
    verify_report_free(&result.report);
    return out;
}

static void note_entry(void *request, const ChildEntry *entry)
{
    if (entry->level == LOG_INFO)
        request_progress(request, entry->message, 0, -1);
}

/* It is a writer unless a `follow` runs, so it has a process of its own, as that does. */
Json *api_backfill(Request *request, Err *err)
{
    static const char *const members[] = {"objects", "full", "allow_mass_delete"};
    StrList objects;
    bool full, allow_mass_delete;
    if (!has_only(request, (StrList){members, COUNT_OF(members)}, err) ||
        !request_objects(request, "objects", &objects, err) || !request_switch(request, "full", &full, err) ||
        !request_switch(request, "allow_mass_delete", &allow_mass_delete, err))
        return NULL;

    const char **words = arena_calloc(&request->arena, objects.count + 4, sizeof *words);
    size_t count = 0;
    words[count++] = "backfill";
    words[count++] = "--wait";
    if (full)
        words[count++] = "--full";
    if (allow_mass_delete)
        words[count++] = "--allow-mass-delete";
    for (size_t i = 0; i < objects.count; i++)
        words[count++] = objects.items[i];
    ChildEnd end = child_run(&(ChildPlan){.launch = request->site->launch,
                                          .words = {words, count},
                                          .stop = request->stop,
                                          .on_entry = note_entry,
                                          .context = request});
    if (end.status != 0) {
        *err = end.err;
        return NULL;
    }
    Json *out = json_document_new();
    json_put_bool(out, "ok", true);
    return out;
}
