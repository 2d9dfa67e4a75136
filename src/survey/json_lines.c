#include "survey/json_lines.h"

#include <stdlib.h>
#include <string.h>

static int line_at(const char *text, const char *place)
{
    int line = 1;
    for (; text < place; text++) line += *text == '\n';
    return line;
}

static const char *skip_space(const char *at)
{
    return at + strspn(at, " \t\r\n");
}

/* Past a string, or else one character. */
static const char *step(const char *at)
{
    if (*at != '"') return at + (*at != '\0');
    for (at++; *at && *at != '"'; at++) at += at[0] == '\\' && at[1];
    return at + (*at != '\0');
}

int gv_line_deeper_than(const char *text, size_t depth)
{
    size_t open = 0;
    for (const char *at = text; *at; at = step(at)) {
        if ((*at == '{' || *at == '[') && ++open > depth) return line_at(text, at);
        if ((*at == '}' || *at == ']') && open) open--;
    }
    return 0;
}

/* From one item of a list or object to the next, or NULL after the last. */
static const char *next_item(const char *at)
{
    for (size_t open = 0; *at; at = step(at)) {
        if (*at == ',' && !open) return skip_space(at + 1);
        if (*at == '{' || *at == '[') open++;
        if ((*at == '}' || *at == ']') && !open--) break;
    }
    return NULL;
}

static const char *find_item(const char *list, unsigned long index)
{
    const char *at = *list == '[' ? skip_space(list + 1) : NULL;
    for (; at && index; index--) at = next_item(at);
    return at;
}

static const char *find_member(struct arena *arena, const char *object, const char *key)
{
    const char *at = *object == '{' ? skip_space(object + 1) : NULL;
    for (; at && *at == '"'; at = next_item(at)) {
        const char *end = step(at), *colon = skip_space(end);
        if (*colon != ':') break;
        const char *name = gv_copy_bytes(arena, at + 1, (size_t)(end - at - 2));
        if (gv_alike(gv_trim(arena, name), key)) return skip_space(colon + 1);
    }
    return NULL;
}

int gv_line_of_value(struct arena *arena, const char *text, const char *path)
{
    const char *place = skip_space(text);
    while (*path && *path != ':') {
        size_t size = 1 + strcspn(path + 1, ".[:"), dot = *path == '.';
        const char *inner =
            *path == '[' ? find_item(place, strtoul(path + 1, NULL, 10))
                         : find_member(arena, place, gv_copy_bytes(arena, path + dot, size - dot));
        if (!inner) break;
        place = inner;
        path += size;
    }
    return line_at(text, place);
}
