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

struct feed {
    const char *at, *end;
    bool starved;
};

/* Only errno shows a failed allocation, and jansson clears it at each number: hence byte by byte.
 */
static size_t next_byte(void *buffer, size_t room, void *user)
{
    struct feed *feed = user;
    feed->starved |= errno == ENOMEM;
    if (!room || feed->at == feed->end) return 0;
    *(char *)buffer = *feed->at++;
    return 1;
}

json_t *gv_load(struct arena *arena, const char *text, size_t size, size_t flags,
                json_error_t *error)
{
    /* A malloc that succeeds may also leave ENOMEM, when it first finds that the heap cannot grow.
     */
    for (int tries = 0; tries < 2; tries++) {
        struct feed feed = {text, text + size, false};
        errno = 0;
        json_t *json = json_load_callback(next_byte, &feed, flags, error);
        if (!feed.starved && errno != ENOMEM && (json || error->text[0])) return json;
        json_decref(json);
    }
    arena->failed = true;
    return NULL;
}
