/* A backend reads a switch by its name, so its file tells whether this build has one. */
#include "os/file.h"
#include "probe/model/model.h"

#include <string.h>

enum { PART_BYTES = 1 << 20, OVERLAP_BYTES = 256 };

static bool holds(const char *bytes, size_t size, const char *name)
{
    size_t length = strlen(name) + !gv_ends(name, ":"); /* after which a text goes on */
    for (const char *at = bytes, *end = bytes + size;
         (at = memchr(at, *name, (size_t)(end - at))) != NULL; at++)
        if (length <= (size_t)(end - at) && memcmp(at, name, length) == 0) return true;
    return false;
}

void gv_search_drivers(struct probe *probe)
{
    char *part = gv_alloc(probe->arena, PART_BYTES, 1);
    EACH (const char *const, id, probe->order->drivers) {
        const struct driver *driver = gv_find_driver(probe->inventory, *id);
        uint64_t size = 0;
        struct open_file *file =
            driver && part ? gv_open_file(probe->arena, driver->library, &size) : NULL;
        for (uint64_t offset = 0; file && offset < size; offset += PART_BYTES - OVERLAP_BYTES) {
            size_t length = size - offset < PART_BYTES ? (size_t)(size - offset) : PART_BYTES;
            if (!gv_read_part(file, offset, part, length)) break;
            EACH (const char *const, name, probe->order->only)
                if (holds(part, length, *name))
                    gv_add_once(probe->arena, &probe->answers.found, *name);
        }
        gv_close_file(file);
    }
}
