/* Reads a starting position, and spells it as the transport does. */
#include "salesforce/stream/start.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "base/str.h"
#include "base/text/codec.h"

/* A Pub/Sub replay id has at least 8 bytes, so fewer digits than that cannot be its hex. */
enum { SHORTEST_HEX_ID = 16, LONGEST_HEX_ID = 1024 };

const char *transport_name(Transport transport)
{
    return transport == TRANSPORT_COMETD ? "cometd" : "pubsub";
}

static bool spell_decimal_id(Str text, char *out)
{
    int64_t number = 0;
    if (!str_to_int64(text, &number) || number < 0)
        return false;
    int64_to_text(number, out);
    return true;
}

static bool spell_hex_id(Str text, char out[LONGEST_HEX_ID + 1])
{
    /* The first 8 bytes of a Pub/Sub id are the Streaming API's number for the same event. */
    int64_t number = 0;
    if (text.len < SHORTEST_HEX_ID && str_to_int64(text, &number) && number >= 0)
        return snprintf(out, LONGEST_HEX_ID + 1, "%016" PRIx64, (uint64_t)number) > 0;

    if (str_starts_with(text, "0x") || str_starts_with(text, "0X") || str_starts_with(text, "\\x"))
        text = (Str){text.data + 2, text.len - 2};
    if (text.len == 0 || text.len % 2 != 0 || text.len > LONGEST_HEX_ID)
        return false;
    for (size_t i = 0; i < text.len; i++) {
        if (!isxdigit((unsigned char)text.data[i]))
            return false;
        out[i] = (char)tolower((unsigned char)text.data[i]);
    }
    out[text.len] = '\0';
    return true;
}

bool stream_start_parse(const char *text, Transport transport, StreamStart *out, Err *err)
{
    static char replay_id[LONGEST_HEX_ID + 1];
    bool is_cometd = transport == TRANSPORT_COMETD;
    if (strcasecmp(text, "latest") == 0 || strcmp(text, "-1") == 0) {
        *out = (StreamStart){START_LATEST, NULL};
    } else if (strcasecmp(text, "earliest") == 0 || strcmp(text, "-2") == 0) {
        *out = (StreamStart){START_EARLIEST, NULL};
    } else if (is_cometd ? spell_decimal_id(str_of(text), replay_id) : spell_hex_id(str_of(text), replay_id)) {
        *out = (StreamStart){START_AFTER, replay_id};
    } else {
        err_record(err, ERR_USAGE, 0, "--from cannot be \"%.80s\"", text);
        return err_hint(err, "use latest, earliest, or a replay id as the checkpoint or tail shows it: %s",
                        is_cometd ? "a whole number" : "pairs of hex digits");
    }
    return true;
}
