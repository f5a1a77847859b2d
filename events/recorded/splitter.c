/* Splits recorded text into values. Going on after a broken value can mean scanning its later lines again, but a byte
 * lies within at most JSON_MAX_DEPTH unfinished values, so the time stays linear. */
#include "events/recorded/splitter.h"

#include <assert.h>

#include "events/change.h"
#include "events/recorded/refusal.h"

#define BOM "\xEF\xBB\xBF"

/* What EMP Connector's console prints around its events. */
#define EVENT_LABEL "Received:"
static const char *const console_lines[] = {"Subscribed:", "SLF4J:", ">>>>", "<<<<", "Success:[/meta/"};

typedef enum { SCAN_MORE, SCAN_DONE, SCAN_BROKEN, SCAN_TOO_DEEP, SCAN_TOO_MANY, SCAN_TOO_LONG, SCAN_CUT_OFF } Scanned;

static bool is_space(char byte)
{
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

static bool can_start_value(char byte)
{
    return byte == '{' || byte == '[' || byte == BOM[0];
}

static Str unread(const Splitter *splitter)
{
    return splitter->input.data ? (Str){splitter->input.data + splitter->at, splitter->input.len - splitter->at}
                                : str_of("");
}

/* The length up to the first newline, or of the whole text. */
static size_t line_length(Str text)
{
    const char *newline = memchr(text.data, '\n', text.len);
    return newline ? (size_t)(newline - text.data) : text.len;
}

size_t splitter_line(const Splitter *splitter)
{
    return splitter->newlines + 1;
}

static void consume(Splitter *splitter, size_t length)
{
    assert(length <= unread(splitter).len);
    Str text = {unread(splitter).data, length};
    for (size_t line = line_length(text); line < text.len; line = line_length(text)) {
        text = (Str){text.data + line + 1, text.len - line - 1};
        splitter->newlines++;
        splitter->indent = 0;
        splitter->past_indent = false;
    }
    for (size_t i = 0; i < text.len && !splitter->past_indent; i++) {
        splitter->past_indent = !is_space(text.data[i]);
        splitter->indent += !splitter->past_indent;
    }
    splitter->at += length;
    splitter->scan = (ValueScan){0};
}

static Scanned scan_bracket(ValueScan *scan, char byte)
{
    bool in_array = scan->arrays & 1;
    if (byte == '}' || byte == ']') {
        if (in_array != (byte == ']'))
            return SCAN_BROKEN;
        scan->arrays >>= 1;
        return --scan->depth == 0 ? SCAN_DONE : SCAN_MORE;
    }
    /* This is how the line after a cut-off one shows itself. */
    if (scan->depth > 0 && (in_array ? scan->previous != '[' && scan->previous != ',' : scan->previous != ':'))
        return SCAN_BROKEN;
    scan->arrays = scan->arrays << 1 | (byte == '[');
    return ++scan->depth > JSON_MAX_DEPTH ? SCAN_TOO_DEEP : SCAN_MORE;
}

static Scanned scan_string(ValueScan *scan, Str text)
{
    size_t at = scan->length;
    bool escaped = scan->escaped;
    for (; at < text.len && text.data[at] != '\n' && (escaped || text.data[at] != '"'); at++)
        escaped = !escaped && text.data[at] == '\\';
    scan->escaped = escaped;
    scan->length = at;
    if (at == text.len)
        return SCAN_MORE;
    if (text.data[at] == '\n')
        return SCAN_BROKEN;
    scan->length++;
    scan->in_string = false;
    return scan->depth == 0 ? SCAN_DONE : SCAN_MORE;
}

static Scanned scan_value(ValueScan *scan, Str text)
{
    Scanned result = SCAN_MORE;
    while (result == SCAN_MORE && scan->length < text.len) {
        if (scan->in_string) {
            result = scan_string(scan, text);
            continue;
        }
        char byte = text.data[scan->length++];
        if (byte == '"')
            scan->in_string = true;
        else if (byte == '{' || byte == '[' || byte == '}' || byte == ']')
            result = scan_bracket(scan, byte);
        else if (byte == ',' && ++scan->items >= SPLITTER_MAX_ITEMS) /* one more value follows */
            result = SCAN_TOO_MANY;
        if (!is_space(byte))
            scan->previous = byte;
    }
    return scan->length > EVENT_MAX_BYTES ? SCAN_TOO_LONG : result;
}

/* Passes the rest of a pretty-printed value, which ends where the indentation comes back. */
static bool skip_block(Splitter *splitter)
{
    for (Str text = unread(splitter); text.len > 0; text = unread(splitter)) {
        char byte = text.data[0];
        bool is_back = !splitter->past_indent && splitter->indent <= splitter->skip_indent;
        if (is_back && (can_start_value(byte) || byte == ']'))
            return true;
        consume(splitter, splitter->past_indent && byte != '\n' ? line_length(text) : 1);
        if (is_back && byte == '}')
            return true;
    }
    return false;
}

static void skip_on(Splitter *splitter)
{
    bool done;
    if (splitter->skip == SKIP_BLOCK) {
        done = skip_block(splitter);
    } else {
        consume(splitter, line_length(unread(splitter)));
        done = unread(splitter).len > 0;
    }
    if (done || splitter->ended)
        splitter->skip = SKIP_NOTHING;
}

/* Starts the report of what is broken here, whose cause is in held_err. It takes `length` bytes and then `skip`. */
static void hold(Splitter *splitter, size_t length, Skip skip)
{
    assert(!splitter->holding);
    splitter->holding = splitter->last_was_broken = true;
    splitter->held_from = splitter->at;
    splitter->held = (Piece){.line = splitter_line(splitter)};
    splitter->skip = skip;
    splitter->skip_indent = splitter->indent;
    if (skip == SKIP_LINE && splitter->array_line == splitter_line(splitter))
        splitter->open_arrays = 0; /* its closing bracket goes with the line */
    consume(splitter, length);
}

static SplitStep release(Splitter *splitter, Piece *piece, Err *err)
{
    assert(splitter->holding && splitter->held_from <= splitter->at);
    Str text = {unread(splitter).data - (splitter->at - splitter->held_from), splitter->at - splitter->held_from};
    const Refusal *refusal = refusal_for_text(text);
    *err = splitter->held_err;
    if (refusal)
        refusal_explain(refusal, err);
    *piece = splitter->held;
    piece->text = str_trim((Str){text.data, text.len < EVENT_MAX_BYTES ? text.len : EVENT_MAX_BYTES});
    splitter->holding = false;
    return SPLIT_BROKEN;
}

static void explain(Scanned fault, Err *err)
{
    if (fault == SCAN_TOO_DEEP) {
        err_record(err, ERR_INPUT, 0, "the JSON is nested beyond the limit of %d levels", JSON_MAX_DEPTH);
    } else if (fault == SCAN_TOO_MANY) {
        err_record(err, ERR_INPUT, 0, "the event passes the limit of %d JSON values", SPLITTER_MAX_ITEMS);
    } else if (fault == SCAN_TOO_LONG) {
        err_record(err, ERR_INPUT, 0, "the event is larger than the limit of %d MiB", EVENT_MAX_BYTES >> 20);
    } else if (fault == SCAN_CUT_OFF) {
        err_record(err, ERR_INPUT, 0, "the input ends in the middle of an event: its JSON is cut off");
        err_record_hint(err, "copy the file again, or remove the unfinished event");
    } else {
        err_record(err, ERR_INPUT, 0, "invalid JSON: the event is cut off, or its quotes or brackets do not match");
    }
}

/* Whether a value's second line continues it, rather than being the next line of JSON Lines. */
static bool is_pretty_printed(Str value)
{
    size_t first = line_length(value);
    Str rest = str_trim((Str){value.data + first, value.len - first});
    if (rest.len == 0 || can_start_value(rest.data[0]))
        return false;
    return rest.data[0] == '"' || str_trim((Str){value.data, first}).len == 1;
}

static void hold_unparsed(Splitter *splitter, Str value, size_t fault_offset)
{
    Str input = unread(splitter);
    Str after = {value.data + value.len, input.len - value.len};
    if (is_pretty_printed(value)) {
        hold(splitter, 1, SKIP_BLOCK);
        for (size_t i = 0; i < fault_offset && i < value.len; i++)
            splitter->held.line += value.data[i] == '\n';
    } else if (line_length(value) == value.len &&
               (splitter->open_arrays > 0 || str_starts_with(after, "{") || str_starts_with(after, " {"))) {
        hold(splitter, value.len, SKIP_NOTHING);
    } else {
        hold(splitter, 1, SKIP_LINE);
    }
}

/* Each take_ function returns false if it needs more input. */
static bool take_value(Splitter *splitter, Piece *piece)
{
    Scanned scanned = scan_value(&splitter->scan, unread(splitter));
    if (scanned == SCAN_MORE && !splitter->ended)
        return false;
    Str value = {unread(splitter).data, splitter->scan.length};
    splitter->array_has_values = true;
    if (scanned != SCAN_DONE) {
        bool pretty = is_pretty_printed(value);
        bool is_last = pretty || line_length(value) >= str_trim(value).len;
        explain(scanned != SCAN_MORE ? scanned : is_last ? SCAN_CUT_OFF : SCAN_BROKEN, &splitter->held_err);
        hold(splitter, 1, pretty ? SKIP_BLOCK : SKIP_LINE);
        return true;
    }
    size_t fault_offset = 0;
    Json *json = json_parse(value, &fault_offset, &splitter->held_err);
    if (json) {
        *piece = (Piece){.json = json, .text = value, .line = splitter_line(splitter)};
        splitter->last_was_broken = false;
        consume(splitter, value.len);
    } else {
        hold_unparsed(splitter, value, fault_offset);
    }
    return true;
}

static bool is_console_line(Str line)
{
    for (size_t i = 0; i < COUNT_OF(console_lines); i++) {
        if (str_starts_with(line, console_lines[i]))
            return true;
    }
    return false;
}

/* Text that starts no value runs to the end of its line or, in an array, of its element. */
static bool take_stray_text(Splitter *splitter)
{
    Str text = unread(splitter);
    size_t length = splitter->scan.length;
    while (length < text.len && text.data[length] != '\n' &&
           !(splitter->open_arrays > 0 && (text.data[length] == ',' || text.data[length] == ']')))
        length++;
    splitter->scan.length = length;
    if (str_starts_with(text, EVENT_LABEL)) {
        consume(splitter, strlen(EVENT_LABEL));
        return true;
    }
    if (length == text.len && length <= EVENT_MAX_BYTES && !splitter->ended)
        return false;
    if (length > EVENT_MAX_BYTES) {
        explain(SCAN_TOO_LONG, &splitter->held_err);
        hold(splitter, length, SKIP_LINE);
    } else if (is_console_line(text)) {
        consume(splitter, length);
    } else {
        Skip skip = str_ends_with(str_trim((Str){text.data, length}), "{") ? SKIP_BLOCK : SKIP_LINE;
        refusal_explain(&refusal_not_json, &splitter->held_err);
        hold(splitter, length, length < text.len && text.data[length] != '\n' ? SKIP_NOTHING : skip);
        splitter->held.is_stray = true;
    }
    return true;
}

static void hold_unclosed_array(Splitter *splitter)
{
    if (!splitter->last_was_broken) {
        err_record(&splitter->held_err, ERR_INPUT, 0, "the array of events that starts on line %zu is cut off",
                   splitter->array_line);
        hold(splitter, 0, SKIP_NOTHING);
        splitter->held.line -= !splitter->past_indent && splitter->held.line > splitter->array_line;
    }
    splitter->open_arrays = 0;
}

static void open_array(Splitter *splitter)
{
    if (splitter->open_arrays == JSON_MAX_DEPTH) {
        explain(SCAN_TOO_DEEP, &splitter->held_err);
        hold(splitter, 1, SKIP_LINE);
        splitter->open_arrays = 0;
    } else if (splitter->open_arrays > 0 && splitter->array_has_values && !splitter->past_indent &&
               splitter->indent == 0) {
        hold_unclosed_array(splitter); /* a file with a batch on each line has begun its next */
    } else {
        if (splitter->open_arrays++ == 0)
            splitter->array_line = splitter_line(splitter);
        splitter->array_has_values = splitter->last_was_broken = false;
        consume(splitter, 1);
    }
}

static bool take_next(Splitter *splitter, Piece *piece)
{
    Str text = unread(splitter);
    char byte = text.data[0];
    /* A quote before a bracket starts an event that a forwarder wrote as a JSON string. */
    if (byte == '{' || (byte == '"' && text.len > 1 && (text.data[1] == '{' || text.data[1] == '[')))
        return take_value(splitter, piece);
    /* 0x1E separates the values of a JSON text sequence (RFC 7464), as `jq --seq` writes it. */
    if (is_space(byte) || byte == ',' || byte == '\x1E') {
        consume(splitter, 1);
    } else if (byte == '[') {
        open_array(splitter);
    } else if (byte == ']' && splitter->open_arrays > 0) {
        splitter->open_arrays--;
        splitter->array_has_values = false;
        consume(splitter, 1);
    } else if (str_starts_with(text, BOM)) {
        /* Concatenated files each bring their mark. It bypasses consume, so as not to end the line's indentation. */
        splitter->at += strlen(BOM);
        splitter->scan = (ValueScan){0};
    } else {
        /* A quote may yet turn out to start a value. */
        return (byte != '"' || text.len > 1 || splitter->ended) && take_stray_text(splitter);
    }
    return true;
}

static SplitStep ask_for_more(Splitter *splitter)
{
    size_t done = splitter->holding ? splitter->held_from : splitter->at;
    if (done > 0)
        buf_drop_front(&splitter->input, done);
    splitter->at -= done;
    splitter->held_from = 0;
    return SPLIT_MORE;
}

SplitStep splitter_next(Splitter *splitter, Piece *piece, Err *err)
{
    *piece = (Piece){0};
    while (!piece->json) {
        if (splitter->skip)
            skip_on(splitter);
        if (splitter->holding && (!splitter->skip || splitter->at - splitter->held_from > EVENT_MAX_BYTES))
            return release(splitter, piece, err);
        if (splitter->skip)
            return ask_for_more(splitter);
        if (unread(splitter).len > 0) {
            if (!take_next(splitter, piece))
                return ask_for_more(splitter);
        } else if (!splitter->ended) {
            return ask_for_more(splitter);
        } else if (splitter->open_arrays > 0) {
            hold_unclosed_array(splitter);
        } else {
            return SPLIT_END;
        }
    }
    return SPLIT_VALUE;
}

bool splitter_is_mid_value(const Splitter *splitter)
{
    return splitter->holding || unread(splitter).len > 0;
}
