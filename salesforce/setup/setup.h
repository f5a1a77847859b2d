/* The org's own set-up: what the user may see, and what Change Data Capture covers.
 * A question that the org refuses to answer is no failure: its answer is ANSWER_UNKNOWN. */
#pragma once

#include "base/arena.h"
#include "salesforce/org.h"

typedef enum { ANSWER_UNKNOWN, ANSWER_NO, ANSWER_YES } Answer;

/* The names of the change event entities that the org has, selected or not. None if it will not say, except that it
 * fails when the API itself is closed to the user. */
bool setup_event_entities(OrgClient *client, Arena *arena, StrList *names, Err *err);

/* By the org's `event_entities`. Where it names none, only custom objects are sure to. */
bool setup_supports_events(StrList event_entities, const char *object);

/* Whether the object is a member of any channel, which is what turns its events on. */
bool setup_is_selected(OrgClient *client, const char *object, Answer *selected, Err *err);

typedef struct {
    char id[32]; /* empty if it is not known */
    Answer view_all_data, view_all_users;
} SetupUser;

bool setup_user(OrgClient *client, SetupUser *user, Err *err);

typedef enum {
    GRANT_UNKNOWN,
    GRANT_NONE, /* no permission set speaks of the object, as where it has no permissions of its own */
    GRANT_READ,
    GRANT_VIEW_ALL,
} ObjectGrant;

/* The most that the user's permission sets grant on the object itself. */
bool setup_object_grant(OrgClient *client, const SetupUser *user, const char *object, ObjectGrant *grant, Err *err);

bool setup_may_query_all_files(OrgClient *client, Answer *answer, Err *err);

/* Task and Event, which have no View All of their own and need View All Data. */
bool setup_is_activity(const char *object);

/* Which of Shield Platform Encryption's tenant secrets are active. */
typedef struct {
    Answer event_bus, others;
} TenantSecrets;

bool setup_tenant_secrets(OrgClient *client, TenantSecrets *secrets, Err *err);
bool setup_has_encrypted_field(OrgClient *client, const char *object, bool *any, Err *err);

typedef enum { CHANNEL_STANDARD, CHANNEL_CUSTOM, CHANNEL_OF_OBJECT } ChannelKind;

ChannelKind setup_channel_kind(const char *channel);

/* A member's FullName: Mirror__chn and Invoice__ChangeEvent give Mirror_chn_Invoice_ChangeEvent. */
const char *setup_member_name(const char *channel_name, const char *event, Arena *arena);

/* These two write, through the Tooling API. What exists already is no failure, and leaves *created false. */
bool setup_create_channel(OrgClient *client, const char *channel, bool *created, Err *err);
bool setup_add_member(OrgClient *client, const char *channel, const char *object, bool *created, Err *err);
