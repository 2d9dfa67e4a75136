#include "base/json.h"

#include <errno.h>

const char *gv_dump(struct arena *arena, json_t *json, size_t flags)
{
    size_t size = json ? json_dumpb(json, NULL, 0, flags) : 0;
    char *text = size ? gv_alloc(arena, size + 1, 1) : NULL;
    bool whole = text && json_dumpb(json, text, size, flags) == size;
    json_decref(json);
    arena->failed |= !whole;
    return whole ? text : "";
}

json_t *gv_load(struct arena *arena, const char *text, size_t size, size_t flags,
                json_error_t *error)
{
    errno = 0;
    json_t *json = json_loadb(text, size, flags, error);
    if (errno != ENOMEM && (json || error->text[0])) return json;
    arena->failed = true;
    json_decref(json);
    return NULL;
}
