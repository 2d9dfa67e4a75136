/* One fuzz target for each parser. cases/NAME holds its seeds and its past findings. */
#ifndef GPUVET_TESTS_FUZZ_TARGETS_H
#define GPUVET_TESTS_FUZZ_TARGETS_H

#include "base/text.h"

struct target {
    const char *name;
    /* `bytes` is followed by a NUL. Gives whether the parser accepted the input, and aborts if a
     * promise is broken. */
    bool (*run)(struct arena *arena, const char *bytes, size_t size);
};

extern const struct target fuzz_targets[]; /* ends with one that has no name */

bool run_target(const struct target *target, const void *bytes, size_t size);

#endif
