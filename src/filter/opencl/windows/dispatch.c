#include "filter/opencl/windows/dispatch.h"

#include <string.h>

#define PASS_1 a
#define PASS_2 PASS_1, b
#define PASS_3 PASS_2, c
#define PASS_4 PASS_3, d
#define PASS_5 PASS_4, e
#define PASS_6 PASS_5, f
#define PASS_7 PASS_6, g
#define PASS_8 PASS_7, h
#define PASS_9 PASS_8, i
#define PASS_10 PASS_9, j
#define PASS_11 PASS_10, k
#define PASS_12 PASS_11, l
#define PASS_13 PASS_12, m
#define PASS_14 PASS_13, n

#define CORE EXPORT
#define EXTENSION static

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define OWN(name)
#define STATUS(scope, name, count, first)                                                          \
    scope int32_t name(WORDS_##count)                                                              \
    {                                                                                              \
        function target = gv_slot_of(a, SLOT_##name);                                              \
        if (target) return ((int32_t(*)(WORDS_##count))target)(PASS_##count);                      \
        return a ? BAD_OPERATION : BAD_##first;                                                    \
    }
#define OBJECT(scope, name, count, first)                                                          \
    scope word name(WORDS_##count)                                                                 \
    {                                                                                              \
        function target = gv_slot_of(a, SLOT_##name);                                              \
        if (target) return ((word(*)(WORDS_##count))target)(PASS_##count);                         \
        return gv_refuse((word[]){PASS_##count}[count - 1], a ? BAD_OPERATION : BAD_##first);      \
    }
/* NOLINTEND(bugprone-macro-parentheses) */
#include "filter/opencl/functions.inc"
#undef OWN
#undef STATUS
#undef OBJECT

#define OBJECT STATUS

static const function forwarders[SLOT_COUNT] = {
#define OWN(name) NULL,
#define STATUS(scope, name, count, first) (function)(name),
#include "filter/opencl/functions.inc"
};

function gv_extension(const char *name)
{
    const char *suffix = name + strlen(name) - (strlen(name) < 3 ? 0 : 3);
    if (strcmp(suffix, "KHR") != 0 && strcmp(suffix, "EXT") != 0) return NULL;
    for (size_t slot = 0; slot < SLOT_COUNT; slot++)
        if (strcmp(gv_slot_names[slot], name) == 0) return forwarders[slot];
    return NULL;
}
