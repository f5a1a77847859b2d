/* Patches long text. A diff says neither how lines end nor how it numbers an insertion, so each reading is tried and
 * the hash decides. The hash also makes it needless to compare the lines that the diff removes. */
#include "events/diff.h"

#include <strings.h>

#include "base/text/codec.h"

typedef struct {
    const char *ending; /* NULL keeps the text's own endings */
    bool cr_ends_lines; /* a carriage return alone does */
} LineStyle;

typedef struct {
    LineStyle style;
    bool inserts_before; /* an empty range names the line after it, where GNU diff names the line before */
    Str rest;            /* of the old text */
    bool exhausted;
    int64_t lines_taken;
    Str ending;  /* the last one seen, which added lines take */
    Str pending; /* the ending that goes before the next line written */
    Buf *out;
} Patch;

static bool next_diff_line(Str *rest, Str *line)
{
    if (rest->len == 0 || !str_split(rest, '\n', line))
        return false;
    line->len -= line->len > 0 && line->data[line->len - 1] == '\r';
    return true;
}

static size_t ending_length(const Patch *patch, size_t at)
{
    const char *text = patch->rest.data;
    if (text[at] != '\r')
        return text[at] == '\n';
    return at + 1 < patch->rest.len && text[at + 1] == '\n' ? 2 : patch->style.cr_ends_lines;
}

static void write_line(Patch *patch, Str line)
{
    buf_add(patch->out, patch->pending.data, patch->pending.len);
    buf_add(patch->out, line.data, line.len);
    patch->pending = patch->style.ending ? str_of(patch->style.ending) : patch->ending;
}

/* What follows the last ending counts as a line, even if it is empty. */
static bool take_line(Patch *patch, bool keep)
{
    if (patch->exhausted)
        return false;
    Str line = {patch->rest.data, 0};
    while (line.len < patch->rest.len && ending_length(patch, line.len) == 0)
        line.len++;
    patch->exhausted = line.len == patch->rest.len;
    if (!patch->exhausted) {
        patch->ending = (Str){line.data + line.len, ending_length(patch, line.len)};
        size_t taken = line.len + patch->ending.len;
        patch->rest = (Str){line.data + taken, patch->rest.len - taken};
    }
    patch->lines_taken++;
    if (keep)
        write_line(patch, line);
    return true;
}

/* Copies the lines that precede a hunk such as "@@ -2,1 +2,1 @@". */
static bool start_hunk(Patch *patch, Str line)
{
    if (!str_starts_with(line, "@@ -"))
        return false;
    Str rest = {line.data + 4, line.len - 4};
    Str range;
    Str first;
    int64_t start;
    if (!str_split(&rest, ' ', &range) || !str_split(&range, ',', &first) || !str_to_int64(first, &start) || start < 0)
        return false;
    int64_t before = str_is(range, "0") && !patch->inserts_before ? start : start - 1;
    while (patch->lines_taken < before) {
        if (!take_line(patch, true))
            return false;
    }
    return true;
}

static bool apply_line(Patch *patch, Str line)
{
    switch (line.len > 0 ? line.data[0] : ' ') {
    case '@':
        return start_hunk(patch, line);
    case '+':
        write_line(patch, (Str){line.data + 1, line.len - 1});
        return true;
    case '-':
        return take_line(patch, false);
    case ' ':
        return take_line(patch, true) || line.len == 0;
    default:
        return line.data[0] == '\\'; /* "No newline at end of file" */
    }
}

static bool apply_hunks(Patch *patch, Str hunks)
{
    for (Str line; next_diff_line(&hunks, &line);) {
        if (!apply_line(patch, line))
            return false;
    }
    while (take_line(patch, true))
        continue;
    return true;
}

static bool has_hash(Str text, Str hash)
{
    char actual[SHA256_HEX_SIZE];
    sha256_hex(text, actual);
    return strncasecmp(actual, hash.data, hash.len) == 0;
}

static bool read_hash(Str *diff, Str *hash)
{
    Str line;
    if (!next_diff_line(diff, &line) || !str_starts_with(line, "---") || !next_diff_line(diff, &line) ||
        !str_starts_with(line, "+++"))
        return false;
    *hash = str_trim((Str){line.data + 3, line.len - 3});
    return hash->len == SHA256_HEX_SIZE - 1;
}

bool diff_apply(Str old, Str diff, Arena *arena, Str *patched)
{
    static const LineStyle styles[] = {{"\r\n", true}, {"\n", true}, {NULL, true}, {NULL, false}};
    Str hash;
    if (!read_hash(&diff, &hash))
        return false;
    if (has_hash(old, hash)) {
        *patched = old;
        return true;
    }
    Buf out = {0};
    bool found = false;
    for (size_t i = 0; i < 2 * COUNT_OF(styles) && !found; i++) {
        Patch patch = {.style = styles[i / 2],
                       .inserts_before = i % 2,
                       .rest = old,
                       .exhausted = old.len == 0,
                       .ending = str_of("\n"),
                       .out = &out};
        out.len = 0;
        found = apply_hunks(&patch, diff) && has_hash(buf_str(&out), hash);
    }
    if (found)
        *patched = (Str){arena_text(arena, buf_str(&out)), out.len};
    buf_free(&out);
    return found;
}
