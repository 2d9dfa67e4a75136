#include "probe/reference.h"

#include <math.h>
#include <string.h>

/* Half precision and reordered sums stay far below this; a broken kernel is far above it. */
static const double max_error = 5e-4;

/* SplitMix64. */
uint64_t gv_random(struct probe *probe)
{
    uint64_t bits = probe->random += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return bits ^ (bits >> 31);
}

void gv_fill_random(struct probe *probe, float *values, size_t count)
{
    for (size_t i = 0; i < count; i++) values[i] = (float)(gv_random(probe) >> 40) * 0x1p-23F - 1;
}

void gv_fill_poison(float *values, size_t count)
{
    memset(values, POISON_BYTE, count * sizeof *values);
}

void gv_multiply(const float *a, const float *b, float *product, size_t rows, size_t columns,
                 size_t depth)
{
    for (size_t column = 0; column < columns; column++) {
        for (size_t row = 0; row < rows; row++) {
            double sum = 0;
            for (size_t k = 0; k < depth; k++)
                sum += (double)a[row * depth + k] * b[column * depth + k];
            product[column * rows + row] = (float)sum;
        }
    }
}

static bool is_poison(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits == POISON_BYTE * UINT32_C(0x01010101);
}

const char *gv_mismatch(struct arena *arena, const float *expected, const float *actual,
                        size_t count)
{
    size_t unwritten = 0, not_finite = 0;
    double error = 0, scale = 0;
    for (size_t i = 0; i < count; i++) {
        double difference = (double)actual[i] - expected[i];
        if (is_poison(actual[i])) unwritten++;
        if (!isfinite(actual[i])) not_finite++;
        error += difference * difference;
        scale += (double)expected[i] * expected[i];
    }
    if (unwritten)
        return gv_format(arena, "%zu of %zu values were never written", unwritten, count);
    if (not_finite)
        return gv_format(arena, "%zu of %zu values are NaN or infinite", not_finite, count);
    if (error <= max_error * scale) return NULL;
    return gv_format(arena, "normalised squared error %.2g", error / scale);
}

bool gv_compare(struct probe *probe, const float *expected, const float *actual, size_t count)
{
    const char *mismatch = gv_mismatch(probe->arena, expected, actual, count);
    return !mismatch || gv_fail(probe, STATUS_WRONG_RESULT, "%s", mismatch);
}
