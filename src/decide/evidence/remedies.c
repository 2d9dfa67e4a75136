#include "decide/evidence/remedies.h"

#include "decide/evidence/exam.h"
#include "decide/evidence/rules.h"

#include <string.h>

#define FOR_NODE "_{node}"

enum { MOST_NODES_SKIPPED = 8 };

typedef LIST(variable_list) remedy_list;

static const char *node_of(const struct route *route)
{
    const struct adapter *adapter = route->device->adapter;
    uint64_t number;
    return adapter && gv_parse_number(adapter->kfd_node, &number) ? adapter->kfd_node : NULL;
}

/* With `for_all`, a variable for one node is spelt as the one for them all. */
static variable_list spelt(const struct inquiry *q, const struct rule *rule, const char *node,
                           bool for_all)
{
    variable_list edits = {0};
    EACH (const struct variable, setting, rule->remedy) {
        const char *name = setting->name;
        name = for_all && gv_ends(name, FOR_NODE)
                   ? gv_copy_bytes(q->arena, name, strlen(name) - strlen(FOR_NODE))
                   : gv_remedy_name(q->arena, name, node);
        if (!name) return (variable_list){0};
        if (!gv_same(gv_inherited(q, name), setting->value))
            gv_set(q->arena, &edits, name, setting->value);
    }
    return edits;
}

static bool offers_remedy(const struct inquiry *q, const struct rule *rule,
                          const struct route *route, struct outcome failure)
{
    return rule->remedy.count && gv_rule_answers(rule, failure) && gv_rule_fits(q, rule, route);
}

variable_list gv_remedy_of(const struct inquiry *q, const struct rule *rule,
                           const struct route *route, struct outcome failure)
{
    return offers_remedy(q, rule, route, failure) ? spelt(q, rule, node_of(route), false)
                                                  : (variable_list){0};
}

/* ROCm numbers only the nodes that it can open, and before mid-2024 has no variable for one node.
 * That for all nodes is tried only where it can reach no GPU of another kind. */
static remedy_list spellings(const struct inquiry *q, const struct rule *rule,
                             const struct route *route)
{
    remedy_list all = {0};
    APPEND(q->arena, all, spelt(q, rule, node_of(route), false));
    bool names_node = false, has_others = false;
    EACH (const struct variable, setting, rule->remedy)
        names_node |= gv_ends(setting->name, FOR_NODE);
    uint64_t node;
    if (!names_node || !gv_parse_number(node_of(route), &node)) return all;

    const struct adapter *own = route->device->adapter;
    EACH (const struct adapter, other, q->inventory->adapters) {
        if (other->vendor != own->vendor) continue;
        if (other->kfd_node && !other->denied_nodes.count)
            has_others |= !gv_same(other->architecture, own->architecture);
        else if (node > 1 && all.count <= MOST_NODES_SKIPPED)
            APPEND(q->arena, all,
                   spelt(q, rule, gv_format(q->arena, "%llu", (unsigned long long)--node), false));
    }
    if (!has_others) APPEND(q->arena, all, spelt(q, rule, NULL, true));
    return all;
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
    remedy_list remedies = {0};
    EACH (const struct rule, rule, q->rules) {
        if (!offers_remedy(q, rule, &route, route.verdict.outcome) || !could_prove(rule, &route))
            continue;
        remedy_list its = spellings(q, rule, &route);
        EACH (const variable_list, remedy, its)
            if (remedy->count) APPEND(q->arena, remedies, *remedy);
    }
    /* After a hang they are asked for together, and else each in turn. */
    const struct inquiry *again = gv_after(q, &route.verdict);
    size_t misses = q->needs->misses;
    EACH (const variable_list, remedy, remedies) {
        const struct trial *trial = gv_need(again, gv_order_with(q->arena, route.alone, *remedy));
        if (q->needs->misses > misses) break;
        if (!trial) continue;
        const struct sighting *seen = gv_checked_alone(q->arena, trial);
        if (!seen || seen->outcome.status != STATUS_OK) {
            route.verdict =
                gv_noted(q->arena, route.verdict, trial, seen ? seen->outcome : trial->outcome);
            continue;
        }
        route.remedy = *remedy;
        route.cured = route.verdict;
        if (!q->is_static) route.tag = gv_tag(q->arena, seen);
        route.seen.pinned = seen->pinned;
        route.seen.host_compute = seen->host_compute;
        route.verdict = gv_settled(q->arena, route.verdict, trial, seen->outcome);
        break;
    }
    return route;
}
