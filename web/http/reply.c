#include "web/http/reply.h"

typedef struct {
    const char *name, *value;
} Header;

static const Header ALWAYS[] = {
    {"Content-Security-Policy", "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
                                "connect-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"},
    {"X-Frame-Options", "DENY"},
    {"X-Content-Type-Options", "nosniff"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Referrer-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
};

const char *header_of(Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static enum MHD_Result reply(Connection *connection, unsigned status, Str body, const Header *headers, size_t count)
{
    struct MHD_Response *response = MHD_create_response_from_buffer(body.len, (void *)body.data, MHD_RESPMEM_MUST_COPY);
    if (!response)
        return MHD_NO;
    for (size_t i = 0; i < COUNT_OF(ALWAYS); i++)
        MHD_add_response_header(response, ALWAYS[i].name, ALWAYS[i].value);
    for (size_t i = 0; i < count; i++)
        MHD_add_response_header(response, headers[i].name, headers[i].value);
    if (status == HTTP_UNAUTHORIZED)
        MHD_add_response_header(response, MHD_HTTP_HEADER_WWW_AUTHENTICATE, "Bearer");
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

enum MHD_Result reply_asset(Connection *connection, unsigned status, const Asset *asset)
{
    return reply(connection, status, asset->contents, &(Header){MHD_HTTP_HEADER_CONTENT_TYPE, asset->type}, 1);
}

enum MHD_Result reply_document(Connection *connection, unsigned status, Json *document)
{
    Buf text = {0};
    json_add_document(&text, document);
    buf_add_char(&text, '\n');
    json_free(document);
    enum MHD_Result result =
        reply(connection, status, buf_str(&text), &(Header){MHD_HTTP_HEADER_CONTENT_TYPE, "application/json"}, 1);
    buf_free(&text);
    return result;
}

enum MHD_Result reply_failure(Connection *connection, const Failure *failure)
{
    Json *document = json_document_new();
    failure_put(document, failure);
    return reply_document(connection, failure_status(failure), document);
}

enum MHD_Result reply_welcome(Connection *connection, const char *cookie_name, const char *cookie_value)
{
    Buf cookie = {0};
    bool behind_tls = text_equal(header_of(connection, "X-Forwarded-Proto"), "https");
    buf_printf(&cookie, "%s=%s; Path=/; HttpOnly; SameSite=Strict%s", cookie_name, cookie_value,
               behind_tls ? "; Secure" : "");
    /* After a link on another site, a redirect would go without the strict cookie. A refresh is this site's own. */
    bool from_link = text_equal(header_of(connection, "Sec-Fetch-Site"), "cross-site");
    Header headers[] = {{MHD_HTTP_HEADER_SET_COOKIE, buf_text(&cookie)},
                        {MHD_HTTP_HEADER_CONTENT_TYPE, "text/html; charset=utf-8"},
                        from_link ? (Header){"Refresh", "0; url=/"} : (Header){MHD_HTTP_HEADER_LOCATION, "/"}};
    enum MHD_Result result = reply(connection, from_link ? MHD_HTTP_OK : MHD_HTTP_SEE_OTHER,
                                   str_of("<!doctype html><link rel=icon href=/icon.svg><a href=/>sfmirror</a>\n"),
                                   headers, COUNT_OF(headers));
    buf_free(&cookie);
    return result;
}
