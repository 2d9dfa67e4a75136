/* The platforms of the drivers that OPENCL_FILTER_VARIABLE lists. They are loaded once, and never
 * change afterwards. This folder runs inside the user's program. */
#ifndef GPUVET_FILTER_OPENCL_PLATFORMS_H
#define GPUVET_FILTER_OPENCL_PLATFORMS_H

#include "filter/opencl/objects.h"

enum { MAX_PLATFORMS = 64, MAX_DEVICES = 128 };

typedef function (*find_function)(const char *);
typedef function (*find_for_platform)(struct object *, const char *);

struct platform {
    struct object *object;
    find_function find;
    char suffix[32]; /* ends the names of its extension functions */
    /* The driver's own functions: all, if it leaves its table to the loader; else the first few. */
    function table[SLOT_COUNT];
    word hidden[MAX_DEVICES];
    uint32_t hidden_count;
};

/* As the program sees them. */
extern struct offered {
    struct platform *at[MAX_PLATFORMS];
    uint32_t count;
} gv_offered;

/* Takes a driver's clGetExtensionFunctionAddress, or NULL. */
void gv_add_driver(find_function find);
/* Also finds one that is no longer offered; NULL for any other object. */
struct platform *gv_platform_of(const struct object *object);
/* The one in a context's properties, or NULL. */
struct object *gv_named_platform(const word *properties);

int32_t gv_list_platforms(uint32_t room, struct object **found, uint32_t *count);
/* The function of the driver whose suffix ends the name, or NULL. */
function gv_vendors_extension(const char *name);

#endif
