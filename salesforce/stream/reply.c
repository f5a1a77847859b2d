/* Releases replies. */
#include "salesforce/stream/reply.h"

void stream_reply_free(StreamReply *reply)
{
    arena_free(&reply->arena);
    *reply = (StreamReply){0};
}
