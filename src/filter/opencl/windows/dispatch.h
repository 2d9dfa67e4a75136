/* Passing OpenCL calls on to drivers.
 *
 * Every argument and result in the API is an integer or a pointer, and 64-bit Windows gives each of
 * those one register or stack slot. So a call can be passed on without knowing its types. */
#ifndef GPUVET_FILTER_OPENCL_WINDOWS_DISPATCH_H
#define GPUVET_FILTER_OPENCL_WINDOWS_DISPATCH_H

#include "filter/opencl/objects.h"

_Static_assert(sizeof(void *) == 8, "gpuvet needs 64-bit Windows");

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

/* The filter's function for an extension that has a slot, or NULL. */
function gv_extension(const char *name);

#endif
