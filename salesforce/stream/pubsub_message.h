/* The Pub/Sub API's messages, to and from bytes. No type of protobuf-c shows outside it. No I/O. */
#pragma once

#include "salesforce/stream/reply.h"
#include "salesforce/stream/start.h"

/* Salesforce allows no more events than this to be asked for and not yet delivered. */
enum { PUBSUB_MAX_CREDIT = 100 };

/* The first FetchRequest, with full credit. False if the replay id is not hex. */
bool pubsub_add_subscribe(Buf *out, const char *channel, StreamStart start);

/* A later FetchRequest, which replaces the credit that `delivered` events (one or more) have used. */
void pubsub_add_credit(Buf *out, const char *channel, size_t delivered);

void pubsub_add_topic_request(Buf *out, const char *channel);
void pubsub_add_schema_request(Buf *out, const char *schema_id);

/* Fills a zeroed reply from a FetchResponse, but for its time and its events' schemas. Release it on failure too. */
bool pubsub_read_reply(Str message, StreamReply *reply);

/* Whether a TopicInfo says that the user may subscribe; false if it is malformed. */
bool pubsub_read_can_subscribe(Str message);

/* The JSON text of a SchemaInfo; NULL if the message is malformed. */
const char *pubsub_read_schema(Str message, Arena *arena);
