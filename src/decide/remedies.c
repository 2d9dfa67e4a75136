#include "decide/remedies.h"

#include "decide/exam.h"
#include "decide/rules.h"

#include <string.h>

/* NULL if the name needs a KFD node and the device has none. */
static const char *name_for(struct decision *d, const char *name, const struct route *route)
{
    const char *const blank = "{node}", *place = strstr(name, blank);
    if (!place) return name;
    const struct adapter *adapter = route->device->adapter;
    uint64_t node;
    if (!adapter || !gv_parse_number(adapter->kfd_node, &node)) return NULL;
    return gv_format(d->arena, "%.*s%s%s", (int)(place - name), name, adapter->kfd_node,
                     place + strlen(blank));
}

variable_list gv_remedy_of(struct decision *d, const struct rule *rule, const struct route *route,
                           struct outcome failure)
{
    variable_list edits = {0};
    if (!rule->remedy.count || !gv_rule_answers(rule, failure) || !gv_rule_fits(d, rule, route))
        return edits;
    EACH (const struct variable, setting, rule->remedy) {
        const char *name = name_for(d, setting->name, route);
        if (!name) return (variable_list){0};
        if (!gv_same(gv_inherited(d, name), setting->value))
            gv_set(d->arena, &edits, name, setting->value);
    }
    return edits;
}

/* Where host compute is denied, the check may pass by luck, so passing proves a remedy only if the
 * check failed without it, or the denying rule vouches for it. */
static bool could_prove(const struct rule *rule, const struct route *route)
{
    return !route->host_denial || !route->seen.offers_host_compute || rule->deny_host_compute ||
           route->seen.host_compute == STATUS_WRONG_RESULT;
}

static void try_remedies_on(struct decision *d, struct route *route)
{
    struct outcome failure = route->verdict.outcome;
    EACH (const struct rule, rule, d->rules) {
        variable_list remedy = gv_remedy_of(d, rule, route, failure);
        if (!remedy.count || !could_prove(rule, route)) continue;
        struct order order = route->alone;
        order.setup.edits = gv_edited(d->arena, order.setup.edits, remedy);
        const struct trial *trial = gv_need(d, &order);
        if (!trial && gv_waiting(d)) return;
        if (!trial) continue;
        const struct sighting *seen = gv_checked_alone(d, trial);
        if (!seen || seen->outcome.status != STATUS_OK) {
            gv_note(d, &route->verdict, trial, seen ? seen->outcome : trial->outcome);
            continue;
        }
        route->remedy = remedy;
        route->cured = route->verdict;
        route->tag = gv_tag(d->arena, seen);
        route->seen.pinned = seen->pinned;
        route->seen.host_compute = seen->host_compute;
        gv_settle(d, &route->verdict, trial, seen->outcome);
        return;
    }
}

void gv_try_remedies(struct decision *d)
{
    EACH (struct route *, each, d->routes) {
        struct route *route = *each;
        if (gv_failed(route->verdict.outcome.status) && route->reachable && !route->denial &&
            !route->device->exclusion && route->alone.action == ACTION_CHECK)
            try_remedies_on(d, route);
    }
}
