#include "decide/evidence/remedies.h"

#include "decide/evidence/cure.h"
#include "decide/evidence/exam.h"
#include "decide/evidence/rules.h"
#include "model/checks.h"

#include <string.h>

#define FOR_NODE "_{node}"

/* MOST_TRIES holds for finding a cure, and again for making it smaller. */
enum { MOST_NODES_SKIPPED = 8, MOST_TRIES = 20 };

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
    if (has_others || !APPEND(q->arena, all, spelt(q, rule, NULL, true)) || !q->bundling)
        return all;
    /* Such a program sifts the cards by their kind, and knows only that variable. */
    const variable_list first = all.at[0];
    all.at[0] = all.at[all.count - 1];
    all.at[all.count - 1] = first;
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

/* ---- The search ---- */

struct search {
    const struct inquiry *q;
    const struct inquiry *again; /* after a hang, trials are asked for together */
    struct route route;          /* with a note of each trial that failed */
    size_t misses, tries;
    cure_list cure; /* the smallest so far, and its trial */
    const struct trial *trial;
};

static bool has_rule(cure_list cures, const struct rule *rule)
{
    EACH (const struct cure, cure, cures)
        if (cure->rule == rule) return true;
    return false;
}

/* Only the model check can override the user's own options. So where a variable is not enough,
 * the device must pass all else, and the operation is left to the model, as on a first launch. */
static bool model_will_tell(const struct inquiry *q)
{
    return q->has_model && !q->bundling && !gv_intended(&q->intent, MEANS_REMOTE) &&
           gv_checks_model(q->request, &q->inventory->program);
}

/* What the rules offer beside `so_far`: the switches, and then the program's options. */
static cure_list offers(const struct search *search, cure_list so_far, struct outcome failure)
{
    const struct inquiry *q = search->q;
    const struct route *route = &search->route;
    cure_list cures = {0};
    EACH (const struct rule, rule, q->rules) {
        if (rule->avoids.count || has_rule(so_far, rule) ||
            !offers_remedy(q, rule, route, failure) || !could_prove(rule, route))
            continue;
        remedy_list its = spellings(q, rule, route);
        EACH (const variable_list, edits, its)
            if (edits->count)
                APPEND(q->arena, cures, (struct cure){rule, *edits, .is_switch = true});
    }
    cures = gv_in_this_build(q, (route_list){&route, 1, 1}, cures);
    EACH (const struct rule, rule, q->rules) {
        if (!rule->avoids.count || has_rule(so_far, rule) ||
            !offers_remedy(q, rule, route, failure))
            continue;
        struct cure cure = {.rule = rule, .edits = gv_as_obeyed(q, rule->remedy)};
        if (cure.edits.count || model_will_tell(q)) APPEND(q->arena, cures, cure);
    }
    return cures;
}

static variable_list edits_of(struct arena *arena, cure_list cures)
{
    variable_list edits = {0};
    EACH (const struct cure, cure, cures) edits = gv_edited(arena, edits, cure->edits);
    return edits;
}

static bool is_noted(const struct verdict *verdict, const struct trial *trial)
{
    EACH (const struct note, note, verdict->notes)
        if (note->trial == trial) return true;
    return false;
}

/* Gives the outcome, which is untested if there is no trial. */
static struct outcome try_cures(struct search *search, cure_list cures)
{
    struct arena *arena = search->q->arena;
    struct verdict *verdict = &search->route.verdict;
    if (search->q->needs->misses > search->misses || !cures.count || search->tries == MOST_TRIES)
        return (struct outcome){0};
    struct order order = gv_order_with(arena, search->route.alone, edits_of(arena, cures));
    EACH (const struct cure, cure, cures)
        EACH (const char *, pattern, cure->rule->avoids)
            gv_add_once(arena, &order.avoided, *pattern);
    const struct trial *trial = gv_need(search->again, order);
    if (!trial) return (struct outcome){0};

    const struct sighting *seen = gv_checked_alone(arena, trial);
    struct outcome outcome = seen ? seen->outcome : trial->outcome;
    bool is_new = !is_noted(verdict, trial);
    search->tries += is_new;
    if (seen && outcome.status == STATUS_OK) {
        search->cure = cures;
        search->trial = trial;
        return outcome;
    }
    if (is_new) *verdict = gv_noted(arena, *verdict, trial, outcome);
    if (outcome.status == STATUS_TIMEOUT && search->again == search->q)
        search->again = gv_retrying(search->q, trial);
    return seen ? outcome : (struct outcome){.status = STATUS_ERROR};
}

static cure_list joined(struct arena *arena, cure_list some, cure_list more)
{
    cure_list both = {0};
    EACH (const struct cure, cure, some) APPEND(arena, both, *cure);
    EACH (const struct cure, cure, more) APPEND(arena, both, *cure);
    return both;
}

/* Cures under which the device fails at another operation, and the failure. */
struct lead {
    cure_list cures;
    struct outcome failure;
};
typedef LIST(struct lead) lead_list;

static struct outcome try_beside(struct search *search, struct lead from, cure_list more,
                                 lead_list *leads)
{
    if (search->trial) return (struct outcome){0};
    struct lead lead = {.cures = joined(search->q->arena, from.cures, more)};
    lead.failure = try_cures(search, lead.cures);
    if (gv_failed(lead.failure.status) && gv_is_in_one_operation(lead.failure) &&
        !gv_same(lead.failure.check, from.failure.check))
        APPEND(search->q->arena, *leads, lead);
    return lead.failure;
}

/* Most faults have no cure, and one trial with all of the backend's switches shows that. They are
 * tried singly if that went otherwise, or if a record lacks it. */
static void follow(struct search *search, struct lead from, lead_list *leads)
{
    cure_list cures = offers(search, from.cures, from.failure), switches = {0};
    EACH (const struct cure, cure, cures)
        if (gv_is_backend_switch(cure)) APPEND(search->q->arena, switches, *cure);
    bool singly = true;
    if (switches.count > 1) {
        size_t misses = search->again->needs->misses;
        struct outcome outcome = try_beside(search, from, switches, leads);
        singly =
            search->again->needs->misses == misses &&
            !(outcome.status == from.failure.status && gv_same(outcome.check, from.failure.check));
    }
    EACH (struct cure, cure, cures)
        if (singly || !gv_is_backend_switch(cure))
            try_beside(search, from, (cure_list){cure, 1, 1}, leads);
}

/* One alone is the likeliest. Else whatever the cure can do without goes, the costliest first. */
static void pare_down(struct search *search)
{
    const cure_list all = search->cure;
    size_t misses = search->again->needs->misses;
    for (size_t i = 0; i < all.count && search->cure.count > 1; i++)
        if (all.at[i].is_switch == all.at[all.count - 1].is_switch)
            try_cures(search, (cure_list){all.at + i, 1, 1});
    for (size_t i = all.count; i-- && search->again->needs->misses == misses;)
        if (has_rule(search->cure, all.at[i].rule))
            try_cures(search, gv_without_cure(search->q->arena, search->cure, all.at[i].rule));
}

static struct route in_words(const struct inquiry *q, struct route route, cure_list cures)
{
    text_list options = {0}, switches = {0};
    EACH (const struct cure, cure, cures) {
        if (!cure->is_switch && cure->edits.count)
            APPEND(q->arena, options, gv_text_or(cure->rule->called, cure->rule->name));
        if (cure->is_switch) APPEND(q->arena, switches, gv_describe_edits(q, cure->edits));
    }
    if (!options.count) return route;
    if (switches.count) APPEND(q->arena, options, gv_join(q->arena, switches, ", "));
    route.called = gv_join(q->arena, options, " and ");
    route.otherwise =
        cures.count == 1 ? gv_text_or(cures.at->rule->otherwise, "without that") : "without those";
    return route;
}

struct route gv_with_remedies(const struct inquiry *q, struct route route)
{
    struct search search = {
        .q = q, .again = gv_after(q, &route.verdict), .route = route, .misses = q->needs->misses};
    lead_list leads = {0};
    APPEND(q->arena, leads, (struct lead){.failure = route.verdict.outcome});
    for (size_t i = 0; i < leads.count && i < MOST_TRIES && !search.trial; i++)
        follow(&search, leads.at[i], &leads);
    if (!search.trial) return search.route;
    search.tries = 0;
    pare_down(&search);

    const struct sighting *seen = gv_checked_alone(q->arena, search.trial);
    route = search.route;
    if (!seen) return route;
    route.remedy = edits_of(q->arena, search.cure);
    route.cured = route.verdict;
    if (!q->is_static) route.tag = gv_tag(q->arena, seen);
    route.seen.pinned = seen->pinned;
    route.seen.host_compute = seen->host_compute;
    route.verdict = gv_settled(q->arena, route.verdict, search.trial, seen->outcome);
    return in_words(q, route, search.cure);
}
