#include "model/survey.h"

#include "model/checks.h"

bool gv_starts_program(const struct order *order)
{
    return order->action == ACTION_COMMAND || order->action == ACTION_MODEL ||
           order->action == ACTION_ASK;
}

bool gv_searches_parsers(const struct order *order)
{
    return order->action == ACTION_SEARCH && !order->drivers.count;
}

struct order gv_order_with(struct arena *arena, struct order order, variable_list edits)
{
    order.setup.edits = gv_edited(arena, order.setup.edits, edits);
    return order;
}

bool gv_same_subject(const struct order *a, const struct order *b)
{
    return a->action == b->action && a->together == b->together &&
           gv_same_texts(a->drivers, b->drivers) && gv_same_texts(a->only, b->only) &&
           gv_same_texts(a->avoided, b->avoided) && gv_same(a->command, b->command) &&
           gv_same_texts(a->run.arguments, b->run.arguments) && a->run.batch == b->run.batch &&
           a->run.is_reference == b->run.is_reference && gv_same(a->run.room, b->run.room) &&
           gv_same(a->run.moment, b->run.moment);
}

bool gv_covers(const struct order *done, const struct order *wanted)
{
    return gv_same_subject(done, wanted) && gv_same_setup(&done->setup, &wanted->setup) &&
           gv_has_checks(done->checks, wanted->checks);
}

const struct trial *gv_find_trial(const struct survey *survey, const struct order *order)
{
    EACH (const struct trial, trial, survey->trials)
        if (gv_covers(&trial->order, order)) return trial;
    return NULL;
}

bool gv_trial_failed(const struct trial *trial)
{
    EACH (const struct sighting, sighting, trial->sightings)
        if (gv_failed(sighting->outcome.status)) return true;
    return gv_failed(trial->outcome.status);
}

const char *gv_tag(struct arena *arena, const struct sighting *sighting)
{
    return gv_format(arena, "%s %s", sighting->api, gv_text_or(sighting->pci, sighting->name));
}

const char *gv_index_tag(struct arena *arena, int index)
{
    return gv_format(arena, "#%d", index);
}

bool gv_order_checks(struct arena *arena, const struct order *order,
                     const struct sighting *sighting)
{
    if (order->action != ACTION_CHECK || sighting->index < 0) return false;
    return !order->only.count || gv_list_has(order->only, gv_tag(arena, sighting)) ||
           gv_list_has(order->only, gv_index_tag(arena, sighting->index));
}

bool gv_trial_has(const struct trial *trial, enum status status)
{
    EACH (const struct sighting, sighting, trial->sightings)
        if (sighting->outcome.status == status) return true;
    return trial->outcome.status == status;
}

void gv_end_round(struct survey *survey, size_t first)
{
    bool hung = false;
    for (size_t i = first; i < survey->trials.count; i++)
        hung |= gv_trial_has(&survey->trials.at[i], STATUS_TIMEOUT);
    survey->hung_rounds += hung;
}
