/* A variable is read by its name, so a file tells whether this build has a switch or an option. */
#include "os/file.h"
#include "probe/model/model.h"

#include <string.h>

enum { PART_BYTES = 1 << 20, OVERLAP_BYTES = 256 };

static bool holds(const char *bytes, size_t size, const char *name)
{
    size_t length = strlen(name) + !gv_ends(name, ":"); /* after which a text goes on */
    return gv_bytes_contain(bytes, size, name, length);
}

static text_list files_of(const struct probe *probe)
{
    if (gv_searches_parsers(probe->order)) return probe->inventory->program.model.parsers;
    text_list paths = {0};
    EACH (const char *const, id, probe->order->drivers) {
        const struct driver *driver = gv_find_driver(probe->inventory, *id);
        if (driver) APPEND(probe->arena, paths, driver->library);
    }
    return paths;
}

void gv_search_drivers(struct probe *probe)
{
    char *part = gv_alloc(probe->arena, PART_BYTES, 1);
    text_list paths = files_of(probe);
    EACH (const char *, path, paths) {
        uint64_t size = 0;
        struct open_file *file = part ? gv_open_file(probe->arena, *path, &size) : NULL;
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
