#include "unit.h"

#include <stdlib.h>
#include <string.h>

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

void assert_mentions(const char *text, const char *part)
{
    if (!text || !strstr(text, part))
        fail_msg("\"%s\" is not in: %s", part, gv_text_or(text, "(nothing)"));
}
