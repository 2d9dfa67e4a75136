/* libFuzzer's way into the target that FUZZ_TARGET names. */
#include "targets.h"

#include <sanitizer/asan_interface.h>
#include <stdio.h>
#include <stdlib.h>

static const struct target *target;

/* The linker puts this before the arena's own, in whose blocks an overrun would go unseen. */
void *__real_gv_alloc(struct arena *arena, size_t count, size_t size);
void *__wrap_gv_alloc(struct arena *arena, size_t count, size_t size)
{
    enum { RED_ZONE = 16 };
    if (size && count > SIZE_MAX / 4 / size) return __real_gv_alloc(arena, count, size);
    char *bytes = __real_gv_alloc(arena, count * size + RED_ZONE, 1);
    if (bytes) ASAN_POISON_MEMORY_REGION(bytes + count * size, RED_ZONE);
    return bytes;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    for (const struct target *next = fuzz_targets; !target; next++) {
        if (!next->name) {
            fputs("FUZZ_TARGET must be the name of a folder in tests/fuzz/cases\n", stderr);
            _Exit(2);
        }
        if (gv_same(next->name, getenv("FUZZ_TARGET"))) target = next;
    }
    run_target(target, bytes, size);
    return 0;
}
