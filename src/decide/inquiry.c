#include "decide/inquiry.h"

#include "decide/recorded.h"
#include "model/checks.h"

enum { MOST_HUNG_ROUNDS = 3 };

/* What has found a failure is part of each later trial of those drivers, whichever option asked for
 * it. Else a second look would clear a device that fails only in a deeper check. */
static text_list with_failed_checks(const struct inquiry *q, const struct order *order)
{
    text_list checks = order->checks;
    EACH (const struct trial, trial, q->survey->trials)
        if (order->action == ACTION_CHECK && trial->order.together == order->together &&
            gv_same_texts(trial->order.drivers, order->drivers) && gv_trial_failed(trial))
            checks = gv_with_checks(q->arena, checks, trial->order.checks);
    return checks;
}

const struct trial *gv_need(const struct inquiry *q, struct order order)
{
    if (q->amends.count) order.setup.edits = gv_edited(q->arena, q->amends, order.setup.edits);
    if (!q->needs->wanted) return gv_recorded_trial(q->arena, q->survey, q->rules, &order);
    order.checks = with_failed_checks(q, &order);
    const struct trial *trial = gv_find_trial(q->survey, &order);
    if (trial) return trial;
    q->needs->misses++;
    EACH (const struct order, wanted, *q->needs->wanted)
        if (gv_covers(wanted, &order)) return NULL;
    /* The caller may go on editing its setup. */
    order.setup.edits = gv_edited(q->arena, order.setup.edits, (variable_list){0});
    APPEND(q->arena, *q->needs->wanted, order);
    return NULL;
}

const struct inquiry *gv_aside(const struct inquiry *q)
{
    struct inquiry *aside = NEW(q->arena, struct inquiry);
    struct needs *needs = NEW(q->arena, struct needs);
    if (!aside || !needs) return q;
    *needs = (struct needs){.wanted = q->needs->wanted, .no_retries = q->needs->no_retries};
    *aside = *q;
    aside->needs = needs;
    return aside;
}

const struct inquiry *gv_retrying(const struct inquiry *q, const struct trial *hung)
{
    const struct inquiry *aside = gv_aside(q);
    if (hung->spun || q->needs->no_retries || q->survey->hung_rounds >= MOST_HUNG_ROUNDS)
        aside->needs->wanted = NULL;
    return aside;
}

bool gv_waiting(const struct inquiry *q)
{
    return q->arena->failed || q->needs->misses;
}

bool gv_is_for_a_program(const struct inquiry *q)
{
    return q->request->purpose == PURPOSE_LAUNCH || q->request->command.count ||
           q->inventory->program.path;
}

const char *gv_inherited(const struct inquiry *q, const char *name)
{
    return gv_value(q->survey->variables, name);
}

const char *gv_describe_edits(const struct inquiry *q, variable_list edits)
{
    text_list parts = {0};
    EACH (const struct variable, edit, edits) {
        const char *value = edit->value;
        if (edit->is_vendors_folder) {
            text_list libraries = gv_split(q->arena, value, '\n');
            EACH (const char *, library, libraries) *library = gv_base_name(*library);
            value = gv_format(q->arena, "(a folder for %s)",
                              gv_text_or(gv_join(q->arena, libraries, " and "), "no driver"));
        }
        if (!gv_same(edit->name, "VK_ICD_FILENAMES"))
            APPEND(q->arena, parts,
                   value ? gv_format(q->arena, "%s=%s", edit->name, value)
                         : gv_format(q->arena, "%s unset", edit->name));
    }
    return gv_join(q->arena, parts, ", ");
}
