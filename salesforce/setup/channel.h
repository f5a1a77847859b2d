/* Names and creates channels and their members. These are the only writes that sfmirror ever makes to an org, and
 * repeating one changes nothing. */
#pragma once

#include "base/arena.h"
#include "salesforce/client.h"

typedef enum { CHANNEL_STANDARD, CHANNEL_CUSTOM, CHANNEL_OF_OBJECT } ChannelKind;

ChannelKind setup_channel_kind(const char *channel);

/* A member's FullName: Mirror__chn and Invoice__ChangeEvent give Mirror_chn_Invoice_ChangeEvent. */
const char *setup_member_name(const char *channel_name, const char *event, Arena *arena);

/* These two write, through the Tooling API. What exists already is no failure, and leaves *created false. */
bool setup_create_channel(OrgClient *client, const char *channel, bool *created, Err *err);
bool setup_add_member(OrgClient *client, const char *channel, const char *object, bool *created, Err *err);
