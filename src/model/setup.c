#include "model/setup.h"

#include <string.h>

const struct variable *gv_variable(variable_list list, const char *name)
{
    EACH (const struct variable, variable, list)
        if (gv_same(variable->name, name)) return variable;
    return NULL;
}

const char *gv_value(variable_list list, const char *name)
{
    const struct variable *variable = gv_variable(list, name);
    return variable ? variable->value : NULL;
}

void gv_put(struct arena *arena, variable_list *list, struct variable variable)
{
    /* Most come in order. */
    size_t at = list->count;
    if (at && strcmp(list->at[at - 1].name, variable.name) >= 0) at = 0;
    for (size_t end = list->count; at < end;) {
        size_t middle = at + (end - at) / 2;
        int order = strcmp(list->at[middle].name, variable.name);
        if (order == 0) {
            list->at[middle] = variable;
            return;
        }
        if (order < 0)
            at = middle + 1;
        else
            end = middle;
    }
    if (!APPEND(arena, *list, variable)) return;
    memmove(list->at + at + 1, list->at + at, (list->count - 1 - at) * sizeof variable);
    list->at[at] = variable;
}

void gv_set(struct arena *arena, variable_list *list, const char *name, const char *value)
{
    gv_put(arena, list, (struct variable){.name = name, .value = value});
}

variable_list gv_room_for_variables(struct arena *arena, size_t room)
{
    struct variable *at = room ? gv_alloc(arena, room, sizeof *at) : NULL;
    return (variable_list){at, 0, at ? room : 0};
}

variable_list gv_edited(struct arena *arena, variable_list list, variable_list edits)
{
    variable_list result = gv_room_for_variables(arena, list.count + edits.count);
    EACH (const struct variable, variable, list) gv_put(arena, &result, *variable);
    EACH (const struct variable, edit, edits) gv_put(arena, &result, *edit);
    return result;
}

bool gv_same_setup(const struct setup *a, const struct setup *b)
{
    if (a->edits.count != b->edits.count || a->opencl_filter != b->opencl_filter) return false;
    for (size_t i = 0; i < a->edits.count; i++) {
        const struct variable *x = &a->edits.at[i], *y = &b->edits.at[i];
        if (!gv_same(x->name, y->name) || !gv_same(x->value, y->value)) return false;
    }
    return gv_same_texts(a->withheld, b->withheld);
}
