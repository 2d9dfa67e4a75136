#include "unit.h"

#include <stdlib.h>

int make_arena(void **state)
{
    *state = calloc(1, sizeof(struct arena));
    return *state ? 0 : -1;
}

int free_arena(void **state)
{
    gv_arena_free(*state);
    free(*state);
    return 0;
}
