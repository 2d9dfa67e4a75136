#include "model/rule.h"

#include <string.h>

const char *gv_remedy_name(struct arena *arena, const char *name, const char *node)
{
    const char *const blank = "{node}", *place = strstr(name, blank);
    if (!place) return name;
    return node ? gv_format(arena, "%.*s%s%s", (int)(place - name), name, node,
                            place + strlen(blank))
                : NULL;
}
