#include "model/survey.h"

bool gv_same_order(const struct order *a, const struct order *b)
{
    return a->action == b->action && a->together == b->together && a->deep == b->deep &&
           gv_same_texts(a->drivers, b->drivers) && gv_same_texts(a->only, b->only) &&
           gv_same(a->command, b->command) && gv_same_setup(&a->setup, &b->setup);
}

const struct trial *gv_find_trial(const struct survey *survey, const struct order *order)
{
    EACH (const struct trial, trial, survey->trials)
        if (gv_same_order(&trial->order, order)) return trial;
    return NULL;
}

const char *gv_tag(struct arena *arena, const struct sighting *sighting)
{
    return gv_format(arena, "%s %s", sighting->api, gv_or(sighting->pci, sighting->name));
}

const char *gv_index_tag(struct arena *arena, int index)
{
    return gv_format(arena, "#%d", index);
}

bool gv_order_checks(struct arena *arena, const struct order *order,
                     const struct sighting *sighting)
{
    if (order->action != ACTION_CHECK || sighting->index < 0) return false;
    return !order->only.count || gv_listed(order->only, gv_tag(arena, sighting)) ||
           gv_listed(order->only, gv_index_tag(arena, sighting->index));
}

bool gv_trial_has(const struct trial *trial, enum status status)
{
    EACH (const struct sighting, sighting, trial->sightings)
        if (sighting->outcome.status == status) return true;
    return trial->outcome.status == status;
}
