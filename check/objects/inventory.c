#include "check/objects/inventory.h"

#include <stdlib.h>
#include <strings.h>

#include "engine/reads/cost.h"
#include "engine/startup/matching.h"
#include "salesforce/auth/login.h"
#include "salesforce/objects/trial.h"
#include "salesforce/setup/channel_objects.h"

/* When no more than these are shown, each is worth a trial. */
enum { FEW_SHOWN = 25 };

typedef struct {
    OrgClient *client;
    EngineOptions options;
    Inventory *inventory;
    StrList shown;

    ObjectList list;
    StrList globs;
    NameMap named, polled, carried;
} Survey;

const char *mirror_mode_name(MirrorMode mode)
{
    static const char *const names[] = {[MIRRORED_BY_STREAM] = "stream", [MIRRORED_BY_POLL] = "poll"};

    return names[mode];
}

static bool is_shown(const Survey *survey, const char *name)
{
    for (size_t i = 0; i < survey->shown.count; i++)
        if (glob_matches(survey->shown.items[i], name))
            return true;
    return survey->shown.count == 0;
}

static InventoryEntry entry_of(const Survey *survey, const ListedObject *object, int64_t rows)
{
    Arena *arena = &survey->inventory->arena;
    const char *name = object->name;
    ObjectKind kind = object_kind_of(&survey->list, object);
    bool is_carried = name_map_get(&survey->carried, name) != NULL;
    InventoryEntry entry = {
        .name = arena_strdup(arena, name), .label = arena_strdup(arena, object->label), .rows = rows};

    if (kind > KIND_HISTORY) {
        entry.reason = object_kind_reason(kind);
        return entry;
    }
    entry.mode = is_carried && !name_map_get(&survey->polled, name) ? MIRRORED_BY_STREAM : MIRRORED_BY_POLL;
    if (choice_excludes(&survey->options, name)) {
        entry.note = "in exclude_objects";
        return entry;
    }
    entry.selected = name_map_get(&survey->named, name) || choice_globs_take(survey->globs, name, kind) ||
                     (survey->options.objects.count == 0 && is_carried);
    entry.note = entry.selected ? NULL : object_kind_reason(kind);
    return entry;
}

/* Only standard objects have restrictions that the list does not show, and an object that was counted can be read. */
static bool is_worth_a_trial(const Survey *survey, const InventoryEntry *entry, size_t shown_count)
{
    if (entry->mode == MIRRORED_NEVER)
        return false;
    if (shown_count <= FEW_SHOWN && is_shown(survey, entry->name))
        return true;
    return entry->selected && (entry->rows < 0 || !strstr(entry->name, "__"));
}

static bool try_doubtful(const Survey *survey, Err *err)
{
    Inventory *inventory = survey->inventory;
    Arena *arena = &inventory->arena;
    const char **names = (const char **)arena_calloc(arena, inventory->count, sizeof *names);
    size_t *places = arena_calloc(arena, inventory->count, sizeof *places);
    size_t count = 0, shown_count = 0;
    const Err **refusals = NULL;

    for (size_t i = 0; i < inventory->count; i++)
        shown_count += is_shown(survey, inventory->entries[i].name);
    for (size_t i = 0; i < inventory->count; i++) {
        if (!is_worth_a_trial(survey, &inventory->entries[i], shown_count))
            continue;
        places[count] = i;
        names[count++] = inventory->entries[i].name;
    }
    if (!objects_try_reading(survey->client, (StrList){names, count}, arena, &refusals, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        InventoryEntry *entry = &inventory->entries[places[i]];

        if (refusals[i] && object_refusal_lasts(refusals[i]))
            *entry = (InventoryEntry){entry->name, entry->label, entry->rows, .reason = refusals[i]->message};
    }
    return true;
}

/* Of the selected objects, or of the others that could be. Returns their day's calls. */
static int64_t project_calls(const Survey *survey, bool selected)
{
    Inventory *inventory = survey->inventory;
    ObjectCost *costs = arena_calloc(&inventory->arena, inventory->count, sizeof *costs);
    size_t *places = arena_calloc(&inventory->arena, inventory->count, sizeof *places);
    size_t count = 0;

    for (size_t i = 0; i < inventory->count; i++) {
        const InventoryEntry *entry = &inventory->entries[i];

        if (entry->mode == MIRRORED_NEVER || entry->selected != selected)
            continue;
        places[count] = i;
        costs[count++] =
            cost_of_object(&survey->options, entry->name, entry->mode == MIRRORED_BY_STREAM, entry->rows, NULL);
    }

    int64_t calls = count > 0 ? cost_project(&survey->options, costs, count) : 0;
    for (size_t i = 0; i < count; i++)
        inventory->entries[places[i]].calls = (int64_t)(costs[i].calls + 0.5);
    return calls;
}

static int by_name(const void *a, const void *b)
{
    return strcasecmp(((const InventoryEntry *)a)->name, ((const InventoryEntry *)b)->name);
}

static void keep_shown(const Survey *survey)
{
    Inventory *inventory = survey->inventory;
    size_t count = 0;

    for (size_t i = 0; i < inventory->count; i++) {
        inventory->selected += inventory->entries[i].selected;
        if (is_shown(survey, inventory->entries[i].name))
            inventory->entries[count++] = inventory->entries[i];
    }
    inventory->count = count;
    qsort(inventory->entries, count, sizeof *inventory->entries, by_name);
}

static bool survey_org(Survey *survey, Err *err)
{
    Inventory *inventory = survey->inventory;
    ChannelObjects channel;
    int64_t *rows = NULL;

    if (!object_list_fetch(survey->client, &survey->list, NULL, NULL, err))
        return err_wrap(err, "listing the org's objects");
    if (!org_channel_objects(survey->client, survey->options.channel, &inventory->arena, &channel, err) ||
        !object_list_count_rows(survey->client, &survey->list, &inventory->arena, &rows, err))
        return false;
    survey->globs = choice_globs(survey->options.objects, &inventory->arena);
    survey->named = matching_named(&survey->options);
    survey->polled = name_map_of(survey->options.poll);
    survey->carried = name_map_of(channel.objects);
    inventory->entries = arena_calloc(&inventory->arena, survey->list.count, sizeof *inventory->entries);
    for (size_t i = 0; i < survey->list.count; i++)
        inventory->entries[inventory->count++] = entry_of(survey, &survey->list.objects[i], rows[i]);
    if (!try_doubtful(survey, err))
        return false;
    inventory->calls_per_day = project_calls(survey, true);
    project_calls(survey, false);
    keep_shown(survey);
    return true;
}

bool inventory_take(const Settings *settings, StrList shown, const Cancel *stop, Inventory *inventory, Err *err)
{
    OrgOptions org_options = settings_org_options(settings);
    Org *org = org_new(&org_options, err);

    *inventory = (Inventory){0};
    if (!org)
        return false;

    Survey survey = {.client = org_client_new(org, stop),
                     .options = settings_engine_options(settings, MODE_FOLLOW),
                     .inventory = inventory,
                     .shown = shown};
    bool ok = org_login(survey.client, err) && survey_org(&survey, err);

    name_map_free(&survey.carried);
    name_map_free(&survey.polled);
    name_map_free(&survey.named);
    object_list_free(&survey.list);
    org_client_free(survey.client);
    org_free(org);
    return ok;
}

void inventory_free(Inventory *inventory)
{
    arena_free(&inventory->arena);
    *inventory = (Inventory){0};
}

Json *inventory_document(const Inventory *inventory)
{
    Json *document = json_document_new();
    Json *objects = json_put_array(document, "objects");

    for (const InventoryEntry *entry = inventory->entries; entry < inventory->entries + inventory->count; entry++) {
        Json *out = json_put_object(objects, NULL);

        json_put_text(out, "name", entry->name);
        json_put_text(out, "label", entry->label);
        if (entry->rows < 0)
            json_put_null(out, "rows");
        else
            json_put_int(out, "rows", entry->rows);
        json_put_text(out, "mode", mirror_mode_name(entry->mode));
        json_put_bool(out, "selected", entry->selected);
        json_put_text(out, "reason", entry->reason);
        json_put_text(out, "note", entry->note);
        if (entry->mode == MIRRORED_NEVER)
            json_put_null(out, "calls_per_day");
        else
            json_put_int(out, "calls_per_day", entry->calls);
    }
    json_put_int(document, "calls_per_day", inventory->calls_per_day);
    return document;
}
