/* What every check shares: fresh inputs, poisoned outputs, the CPU's answer and the comparison. */
#ifndef GPUVET_PROBE_REFERENCE_H
#define GPUVET_PROBE_REFERENCE_H

#include "probe/probe.h"

/* Outputs are filled with this byte first. As a float or a half it is finite, and far too large to
 * be an answer. */
enum { POISON_BYTE = 0x7b };

uint64_t gv_random(struct probe *probe);
/* Values from -1 to 1. */
void gv_fill_random(struct probe *probe, float *values, size_t count);
void gv_fill_poison(float *values, size_t count);

/* product[column * rows + row] = the sum over k of a[row * depth + k] * b[column * depth + k] */
void gv_multiply(const float *a, const float *b, float *product, size_t rows, size_t columns,
                 size_t depth);

/* NULL if `actual` is right, else what is wrong: surviving poison, a value that is not finite, or
 * a normalised squared error above 5e-4. */
const char *gv_mismatch(struct arena *arena, const float *expected, const float *actual,
                        size_t count);
/* The same, as a verdict: false after gv_fail with STATUS_WRONG_RESULT. */
bool gv_compare(struct probe *probe, const float *expected, const float *actual, size_t count);

#endif
