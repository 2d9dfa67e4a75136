#include "decide/evidence/remedies.h"

#include "decide/evidence/exam.h"
#include "decide/evidence/rules.h"

variable_list gv_remedy_of(const struct inquiry *q, const struct rule *rule,
                           const struct route *route, struct outcome failure)
{
    variable_list edits = {0};
    if (!rule->remedy.count || !gv_rule_answers(rule, failure) || !gv_rule_fits(q, rule, route))
        return edits;
    const struct adapter *adapter = route->device->adapter;
    uint64_t number;
    const char *node =
        adapter && gv_parse_number(adapter->kfd_node, &number) ? adapter->kfd_node : NULL;
    EACH (const struct variable, setting, rule->remedy) {
        const char *name = gv_remedy_name(q->arena, setting->name, node);
        if (!name) return (variable_list){0};
        if (!gv_same(gv_inherited(q, name), setting->value))
            gv_set(q->arena, &edits, name, setting->value);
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

bool gv_may_be_cured(const struct route *route)
{
    return gv_failed(route->verdict.outcome.status) && route->reachable && !route->denial &&
           route->alone.action == ACTION_CHECK;
}

struct route gv_with_remedies(const struct inquiry *q, struct route route)
{
    EACH (const struct rule, rule, q->rules) {
        variable_list remedy = gv_remedy_of(q, rule, &route, route.verdict.outcome);
        if (!remedy.count || !could_prove(rule, &route)) continue;
        const struct trial *trial = gv_need(q, gv_order_with(q->arena, route.alone, remedy));
        if (!trial && gv_waiting(q)) break;
        if (!trial) continue;
        const struct sighting *seen = gv_checked_alone(q->arena, trial);
        if (!seen || seen->outcome.status != STATUS_OK) {
            route.verdict =
                gv_noted(q->arena, route.verdict, trial, seen ? seen->outcome : trial->outcome);
            continue;
        }
        route.remedy = remedy;
        route.cured = route.verdict;
        route.tag = gv_tag(q->arena, seen);
        route.seen.pinned = seen->pinned;
        route.seen.host_compute = seen->host_compute;
        route.verdict = gv_settled(q->arena, route.verdict, trial, seen->outcome);
        break;
    }
    return route;
}
