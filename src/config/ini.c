#include "config/ini.h"

#include "base/spelling.h"
#include "base/utf8.h"

#include <string.h>

/* Each piece takes memory, however short it is. */
enum { LONGEST_LINE = 16 * 1024, MOST_PIECES = 200000 };

static bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static bool is_quote(char c)
{
    return c == '"' || c == '\'';
}

/* The mark that closes a quotation which starts at `text`, or NULL. */
static const char *closing_quote(const char *text)
{
    return is_quote(*text) ? strchr(text + 1, *text) : NULL;
}

const char *gv_unquoted(struct arena *arena, const char *text)
{
    const char *end = closing_quote(text);
    return end && !end[1] ? gv_copy_bytes(arena, text + 1, (size_t)(end - text - 1)) : text;
}

/* The first of `marks` that is outside quotations and brackets, or the end of the text. An
 * apostrophe inside a word opens no quotation. */
static const char *find_outside(const char *text, const char *marks)
{
    size_t size = strcspn(text, marks), plain = 0;
    if (!text[size]) return text + size;
    while (plain < size && text[plain] != '(' && !is_quote(text[plain])) plain++;
    const char *c = text + plain;
    for (bool may_close = true; *c && !strchr(marks, *c); c++) {
        const char *end = NULL;
        if (*c == '(' && may_close) may_close = (end = strchr(c, ')')) != NULL;
        if (is_quote(*c) && (c == text || strchr(" \t,=[", c[-1]))) end = closing_quote(c);
        if (end) c = end;
    }
    return c;
}

/* The lists of the built-in rules are read at every launch, so text is copied only to be kept. */
struct part {
    const char *start, *end;
};

static struct part trimmed(const char *start, const char *end)
{
    while (start < end && is_blank(*start)) start++;
    while (end > start && is_blank(end[-1])) end--;
    return (struct part){start, end};
}

static struct part unquoted(struct part part)
{
    bool is_quoted = part.start < part.end && closing_quote(part.start) == part.end - 1;
    return is_quoted ? (struct part){part.start + 1, part.end - 1} : part;
}

static const char *copy_of(struct arena *arena, struct part part)
{
    return gv_copy_bytes(arena, part.start, (size_t)(part.end - part.start));
}

static const char *trimmed_part(struct arena *arena, const char *start, const char *end)
{
    return copy_of(arena, trimmed(start, end));
}

/* The `]` that closes the `[` at `text`, or the end of the text. Device names hold such pairs. */
static const char *closing_bracket(const char *text)
{
    for (size_t open = 1; open && *(text = find_outside(text + 1, "[]"));)
        open = *text == '[' ? open + 1 : open - 1;
    return text;
}

bool gv_is_bracketed(const char *text)
{
    if (!gv_starts(text, "[")) return false;
    const char *end = closing_bracket(text);
    return !*end || !end[1 + strspn(end + 1, " \t,;")];
}

text_list gv_ini_list(struct arena *arena, const char *text, const char *separators)
{
    text_list parts = {0};
    if (gv_is_bracketed(text)) text = trimmed_part(arena, text + 1, closing_bracket(text));
    while (text && *text) {
        while (is_blank(*text)) text++;
        /* Two quotations need no comma between them. */
        const char *quote = closing_quote(text);
        const char *end = quote && is_blank(quote[1]) && closing_quote(quote + 2)
                              ? quote + 1
                              : find_outside(text, separators);
        struct part item = unquoted(trimmed(text, end));
        if (item.start < item.end)
            APPEND(arena, parts, *item.end ? copy_of(arena, item) : item.start);
        text = *end ? end + 1 : end;
    }
    return parts;
}

static const char *without_comment(struct arena *arena, const char *text)
{
    const char *mark = find_outside(text, "#;");
    while (*mark && mark > text && !is_blank(mark[-1])) mark = find_outside(mark + 1, "#;");
    return *mark ? trimmed_part(arena, text, mark) : text;
}

void gv_ini_fail(struct ini *ini, const char *cause)
{
    if (cause && !ini->problem)
        ini->problem = gv_format(ini->arena, "%s:%d: %s", ini->file, ini->line, cause);
}

static bool is_ascii(const char *bytes, size_t size)
{
    unsigned char all = 0;
    for (size_t i = 0; i < size; i++) all |= (unsigned char)bytes[i];
    return all < 0x80;
}

/* Text pasted from a web page or a word processor has fancy spaces and quotation marks. */
static const char *plain_line(struct ini *ini, const char *start, size_t size)
{
    static const char *const plain[][2] = {{"\xc2\xa0", " "},      {"\xe2\x80\xaf", " "},
                                           {"\xe2\x80\x8b", ""},   {"\xef\xbb\xbf", ""},
                                           {"\xe2\x80\x9c", "\""}, {"\xe2\x80\x9d", "\""},
                                           {"\xe2\x80\x98", "'"},  {"\xe2\x80\x99", "'"}};
    if (is_ascii(start, size)) return gv_trim(ini->arena, gv_copy_bytes(ini->arena, start, size));
    char *line = gv_alloc(ini->arena, size + 1, 1), *end = line;
    if (!line) return "";
    for (const char *c = start; c < start + size;) {
        const char *text = c;
        size_t taken = gv_utf8_length(c), given = taken;
        if (!taken) {
            gv_ini_fail(ini, "this line is not UTF-8; save the file again as UTF-8");
            return "";
        }
        for (size_t i = 0; taken > 1 && i < COUNT(plain); i++) {
            if (!gv_starts(c, plain[i][0])) continue;
            text = plain[i][1];
            given = strlen(text);
        }
        while (given--) *end++ = *text++;
        c += taken;
    }
    return gv_trim(ini->arena, line);
}

static void read_section(struct ini *ini, const char *line)
{
    line = without_comment(ini->arena, line);
    const char *end = strchr(line, ']');
    if (!end || end[1])
        gv_ini_fail(ini, "a heading must be alone on its line, as in [name]");
    else
        ini->section = gv_unquoted(ini->arena, trimmed_part(ini->arena, line + 1, end));
}

static void read_key(struct ini *ini, const char *line)
{
    const char *end = line + strcspn(line, "=:#;");
    const char *key = gv_unquoted(ini->arena, trimmed_part(ini->arena, line, end));
    ini->key = gv_plain_word(ini->arena, key + strspn(key, "-"));
    if (!*ini->key) gv_ini_fail(ini, "expected a name, as in: name = value");
    if (*end != '=' && *end != ':') return;

    /* A condition invites "==". */
    const char *prose = gv_trim(ini->arena, end + 1 + (end[1] == '='));
    ini->value = without_comment(ini->arena, prose);
    const char *inside = gv_unquoted(ini->arena, ini->value);
    ini->prose = inside != ini->value ? inside : prose;
    if (*prose == '"' && !closing_quote(prose))
        gv_ini_fail(ini, "the closing quotation mark is missing");
    ini->value = inside;
}

static bool says_nothing(const char *line)
{
    return !*line || *line == '\n' || *line == '#' || *line == ';';
}

static void count_pieces(struct ini *ini, size_t more)
{
    ini->pieces += more;
    if (ini->pieces > MOST_PIECES)
        gv_ini_fail(ini, "a file may hold at most 200000 lines and list items, besides comments");
}

/* The next line that says something, or NULL. */
static const char *next_line(struct ini *ini)
{
    while (*ini->rest && !ini->problem && !ini->arena->failed) {
        const char *start = ini->rest + strspn(ini->rest, " \t");
        size_t size = strcspn(start, "\n");
        ini->rest = start + size + (start[size] != '\0');
        ini->line++;
        if (says_nothing(start)) continue;
        if (size > LONGEST_LINE) {
            gv_ini_fail(ini, "the line is longer than the limit of 16 KiB");
            break;
        }
        count_pieces(ini, 1);
        const char *line = plain_line(ini, start, size);
        if (!says_nothing(line)) return line;
    }
    return NULL;
}

bool gv_ini_next(struct ini *ini)
{
    ini->section = ini->key = ini->value = ini->prose = NULL;
    const char *line = next_line(ini);
    if (line) (*line == '[' ? read_section : read_key)(ini, line);
    return line && !ini->problem && !ini->arena->failed;
}

static void join_lines_of_list(struct ini *ini)
{
    bool is_yaml = gv_same(ini->value, "");
    if (!is_yaml && (!gv_starts(ini->value, "[") || *closing_bracket(ini->value))) return;
    text_list items = {0};
    APPEND(ini->arena, items, is_yaml ? "[" : ini->value);
    struct ini ahead = *ini;
    for (const char *line; (line = next_line(&ahead)) != NULL;) {
        /* A list whose `]` is missing ends before the next key or heading. */
        if (is_yaml ? !gv_starts(line, "- ") : *line == '[' || *find_outside(line, "=#") == '=')
            break;
        line = without_comment(ini->arena, is_yaml ? line + 2 : line);
        APPEND(ini->arena, items, line);
        ini->rest = ahead.rest;
        ini->line = ahead.line;
        ini->pieces = ahead.pieces;
        if (!is_yaml && *find_outside(line, "[]") == ']') break;
    }
    if (items.count > 1) ini->value = gv_join(ini->arena, items, ",");
    if (strlen(ini->value) <= LONGEST_LINE) return;
    gv_ini_fail(ini, "the list is longer than the limit of 16 KiB");
    ini->value = "";
}

void gv_ini_gather_list(struct ini *ini)
{
    join_lines_of_list(ini);
    size_t count = gv_ini_list(ini->arena, ini->value, ",;").count;
    if (count > 1) count_pieces(ini, count);
}
