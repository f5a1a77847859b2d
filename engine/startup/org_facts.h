/* What a run must know of the org before it writes anything: which objects to mirror, and how each looks.
 * Gathering only reads. An object that the org refuses for good is among the facts, and is no failure. */
#pragma once

#include "base/name_map.h"
#include "engine/startup/matching.h"
#include "salesforce/catalog.h"
#include "salesforce/setup/visibility.h"

typedef struct {
    const char *name;          /* as the org spells it, if it has a describe */
    bool is_matched;           /* a glob takes it, and nothing names it */
    bool is_new_match;         /* likewise, and the mirror does not have it: it has had its trial query */
    bool on_channel;           /* believed to have events on the channel */
    bool always_polled;        /* `poll` names it */
    bool is_filtered;          /* the channel holds back some of them */
    bool lacks_contact_events; /* it is streamed, and its person accounts need them */
    Describe *describe;        /* NULL if the org refuses it for good */
    Err refusal;               /* why, in that case */
    Visibility visibility;     /* unknown until caveats_ask_visibility */
} ObjectFacts;

typedef struct {
    Arena arena;
    const char *org_id;
    ObjectFacts *objects;
    size_t count;
    Matching matching;
    bool complete;         /* these are all that should be mirrored, so any other is to be retired */
    bool is_restart;       /* this process has mirrored before, and is starting again after an outage */
    bool channel_is_known; /* its members could be listed, so on_channel is no guess */
    bool wants_subscribe;  /* the channel may carry an object that is not always polled */
} OrgFacts;

/* The objects that a mirror has, other than retired ones. */
typedef struct {
    StrList all;
    StrList carried;      /* those that came by the channel */
    ObjectList *org_list; /* optional: the org's list as last fetched, which gathering brings up to date */
} KnownObjects;

/* The objects are options->only; else what options->objects names and matches, or what the channel carries or has
 * carried, with options->poll and without options->exclude_objects. Where the channel cannot be listed, the known
 * objects stand in for it. Free the facts whether or not this fails. */
bool org_facts_gather(OrgClient *client, const char *org_id, const EngineOptions *options, KnownObjects known,
                      OrgFacts *org_facts, Err *err);
void org_facts_free(OrgFacts *org_facts);

/* From names to ObjectFacts. Free it. */
NameMap org_facts_by_name(const OrgFacts *org_facts);

/* Those of the objects that have a describe. */
StrList org_facts_described(const OrgFacts *org_facts, Arena *arena);

/* Whether the object is to get its changes from events. */
static inline bool object_facts_is_streamed(const ObjectFacts *object)
{
    return object->describe && object->on_channel && !object->always_polled;
}

/* Whether two org ids, of 15 or 18 characters, are one org's. */
bool is_same_org(const char *a, const char *b);
