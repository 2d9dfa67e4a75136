/* A driver's objects, and the table of functions that each begins with. */
#ifndef GPUVET_FILTER_OPENCL_OBJECTS_H
#define GPUVET_FILTER_OPENCL_OBJECTS_H

#include "filter/opencl_token.h"

typedef void *word;
typedef void (*function)(void);

enum slot {
#define OWN(name) SLOT_##name,
#define STATUS(scope, name, count, first) SLOT_##name,
#define OBJECT STATUS
#include "filter/opencl/functions.inc"
#undef OWN
#undef STATUS
#undef OBJECT
    SLOT_COUNT
};

enum {
    NO_DEVICE_FOUND = -1,
    BAD_VALUE = -30,
    BAD_PLATFORM = -32,
    BAD_DEVICE = -33,
    BAD_CONTEXT = -34,
    BAD_QUEUE = -36,
    BAD_MEMORY = -38,
    BAD_SAMPLER = -41,
    BAD_PROGRAM = -44,
    BAD_KERNEL = -48,
    BAD_EVENT = -58,
    BAD_OPERATION = -59,
    NO_PLATFORM_FOUND = -1001,
};

/* How every object of a driver begins. */
struct object {
    const function *table;
    const function *loaders_table; /* only if the first slot of `table` holds ICD2_TAG */
};
#define ICD2_TAG ((uintptr_t)(sizeof(word) == 8 ? 0x4F50454E434C3331 : 0x434C3331))

extern const char *const gv_slot_names[SLOT_COUNT];

/* The driver's function for an object; NULL if there is no object, or the driver has none. */
function gv_slot_of(const struct object *object, enum slot slot);
/* Stores the code, if the caller asked for it, and gives NULL. */
word gv_refuse(int32_t *code, int32_t error);

#endif
