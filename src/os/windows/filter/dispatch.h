/* Passing OpenCL calls on to drivers.
 *
 * Every argument and result in the API is an integer or a pointer, and 64-bit Windows gives each of
 * those one register or stack slot. So a call can be passed on without knowing its types. */
#ifndef GPUVET_OS_WINDOWS_FILTER_DISPATCH_H
#define GPUVET_OS_WINDOWS_FILTER_DISPATCH_H

#include <stddef.h>
#include <stdint.h>

_Static_assert(sizeof(void *) == 8, "gpuvet needs 64-bit Windows");

#define EXPORT __declspec(dllexport)

typedef void *word;
typedef void (*function)(void);

enum slot {
#define OWN(name) SLOT_##name,
#define STATUS(scope, name, count, first) SLOT_##name,
#define OBJECT STATUS
#include "functions.inc"
#undef OWN
#undef STATUS
#undef OBJECT
    SLOT_COUNT
};

enum {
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
#define ICD2_TAG ((uintptr_t)0x4F50454E434C3331)

#define WORDS_1 word a
#define WORDS_2 WORDS_1, word b
#define WORDS_3 WORDS_2, word c
#define WORDS_4 WORDS_3, word d
#define WORDS_5 WORDS_4, word e
#define WORDS_6 WORDS_5, word f
#define WORDS_7 WORDS_6, word g
#define WORDS_8 WORDS_7, word h
#define WORDS_9 WORDS_8, word i
#define WORDS_10 WORDS_9, word j
#define WORDS_11 WORDS_10, word k
#define WORDS_12 WORDS_11, word l
#define WORDS_13 WORDS_12, word m
#define WORDS_14 WORDS_13, word n

extern const char *const gv_slot_names[SLOT_COUNT];

/* The driver's function for an object; NULL if there is no object, or the driver has none. */
function gv_slot_of(const struct object *object, enum slot slot);
/* The filter's function for an extension that has a slot, or NULL. */
function gv_extension(const char *name);
/* Stores the code, if the caller asked for it, and gives NULL. */
word gv_refuse(int32_t *code, int32_t error);

#endif
