/* Hides secrets in a server's text, and shortens it. */
#include "salesforce/http/quote.h"

#include <ctype.h>
#include <stdio.h>

#include "base/text/codec.h"
#include "base/text/text.h"

enum { LONGEST_INPUT = 64 * 1024, SHORTEST_SECRET = 4, SHORTEST_TOKEN = 24, ORG_ID_LENGTH = 15 };

static const char HIDDEN[] = "[hidden]";

static void hide(Buf *text, Str secret)
{
    if (secret.len < SHORTEST_SECRET)
        return;
    Buf result = {0};
    Str rest = buf_str(text);
    for (const char *found; (found = memmem(rest.data, rest.len, secret.data, secret.len));) {
        size_t before = (size_t)(found - rest.data);
        buf_add(&result, rest.data, before);
        buf_add_text(&result, HIDDEN);
        rest = (Str){found + secret.len, rest.len - before - secret.len};
    }
    buf_add(&result, rest.data, rest.len);
    buf_free(text);
    *text = result;
}

static void hide_secrets(Buf *text, StrList secrets)
{
    Buf encoded = {0};
    for (size_t i = 0; i < secrets.count; i++) {
        Str secret = str_trim(str_of(secrets.items[i]));
        encoded.len = 0;
        percent_encode(&encoded, secret);
        hide(text, secret);
        hide(text, buf_str(&encoded));
    }
    buf_free(&encoded);
}

/* The length of the session id or JWT at the start of text, or 0. */
static size_t token_length(const char *text)
{
    bool is_jwt = strncmp(text, "eyJ", 3) == 0;
    if (!is_jwt && strncmp(text, "00D", 3) != 0)
        return 0;
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || (text[length] && strchr("!._-=%", text[length])))
        length++;
    return length >= SHORTEST_TOKEN && (is_jwt || strchr("!%", text[ORG_ID_LENGTH])) ? length : 0;
}

static void add_words(Buf *out, const char *text, size_t limit)
{
    while (*text && out->len <= limit) {
        size_t token = token_length(text);
        if (token > 0) {
            buf_add_text(out, HIDDEN);
            text += token;
        } else if (isspace((unsigned char)*text)) {
            text++;
            if (out->len > 0 && out->data[out->len - 1] != ' ')
                buf_add_char(out, ' ');
        } else {
            buf_add_char(out, *text++);
        }
    }
}

void quote_text(Str text, StrList secrets, char *out, size_t size)
{
    Buf safe = {0}, words = {0}, printable = {0};
    buf_add(&safe, text.data, text.len < LONGEST_INPUT ? text.len : LONGEST_INPUT);
    /* Before shortening, which could leave the start of a secret that no longer matches. */
    hide_secrets(&safe, secrets);
    add_words(&words, buf_text(&safe), size);
    text_add_printable(&printable, str_trim(buf_str(&words)));

    Str shown = buf_str(&printable);
    bool is_cut = shown.len >= size;
    if (is_cut)
        shown.len = utf8_valid_length((Str){shown.data, size > sizeof "..." ? size - sizeof "..." : 0});
    snprintf(out, size, "%.*s%s", (int)shown.len, shown.data, is_cut ? "..." : "");
    buf_free(&safe);
    buf_free(&words);
    buf_free(&printable);
}
