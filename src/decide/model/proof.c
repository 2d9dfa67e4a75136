#include "decide/model/proof.h"

#include "decide/explain/plan.h"

enum { MOST_RUNS = 24 }; /* beside the two on the CPU; after that, devices are only dropped */

struct prover {
    const struct evidence *unrehearsed;
    struct proof proof;
};

static struct step run_with(struct proof *proof, const struct route *alone, cure_list cures)
{
    const struct stand *stand = proof->stand;
    const char *label = alone ? stand->decision.rehearsal.view.routes[alone->number].label : NULL;
    struct step step = {.stand = stand, .alone = alone, .cures = cures};
    if (gv_waiting(proof->bed.q) || (alone && !label)) return step;
    struct stand narrowed = *stand;
    if (alone && proof->bed.q->bundling) { /* which only masks keep to one device */
        struct proposal only = stand->decision.proposal;
        only.selection = gv_choose_only(only.q, only.e, alone);
        narrowed.plan.setup.edits = gv_hide(&only).setup.edits;
        if (gv_waiting(only.q)) return step;
    }
    struct cured_command cured = gv_under_cures(&proof->bed, &narrowed, cures);
    step.judgement = gv_judge_model(&proof->bed, stand, cured.command, cured.edits, label);
    if (step.judgement.trial || !cures.count) APPEND(proof->bed.q->arena, proof->steps, step);
    return step;
}

static struct step run(struct proof *proof, const struct route *alone)
{
    return run_with(proof, alone, (cure_list){0});
}

/* What running each device by itself shows. */
struct attribution {
    LIST(struct step) guilty;
    size_t sound;
};

static struct attribution attribute(struct proof *proof, route_list routes)
{
    struct attribution found = {0};
    EACH_ROUTE (route, routes) {
        struct step step = run(proof, route);
        found.sound += step.judgement.kind == FOUND_CORRECT;
        if (step.judgement.kind == FOUND_FAULT) APPEND(proof->bed.q->arena, found.guilty, step);
    }
    return found;
}

static bool has_other_route(const struct route *route)
{
    EACH_ROUTE (other, route->device->routes)
        if (other != route && gv_can_choose(other) && other->verdict.outcome.status == STATUS_OK)
            return true;
    return false;
}

static bool treat_with(struct proof *proof, cure_list cures, struct outcome failure)
{
    size_t used = proof->steps.count;
    struct treatment treatment = gv_treat(&proof->bed, proof->stand, cures, failure,
                                          used < MOST_RUNS ? MOST_RUNS - used : 0);
    EACH (const struct step, step, treatment.steps)
        APPEND(proof->bed.q->arena, proof->steps, *step);
    if (!treatment.is_cured) return false;
    proof->sick = proof->last;
    proof->last = treatment.cured;
    return true;
}

/* An option of the user's is overridden only where nothing else would keep the device. */
static bool treat(struct proof *proof, route_list suspects)
{
    struct outcome failure = proof->last.judgement.outcome;
    if (failure.status == STATUS_BUSY) failure.check = CHECK_MODEL_MEMORY;
    cure_list all = gv_cures_for(&proof->bed, proof->stand, suspects, failure), gentle = {0};
    EACH (const struct cure, cure, all)
        if (!cure->overrides) APPEND(proof->bed.q->arena, gentle, *cure);
    if (treat_with(proof, gentle, failure)) return true;
    bool is_last_route = failure.status == STATUS_BUSY;
    EACH_ROUTE (route, suspects) is_last_route |= !has_other_route(route);
    return gentle.count < all.count && is_last_route && treat_with(proof, all, failure);
}

static struct route blamed(struct arena *arena, const struct route *route,
                           const struct judgement *judgement)
{
    struct route revised = *route;
    revised.verdict = gv_settled(arena, route->verdict, judgement->trial, judgement->outcome);
    return revised;
}

/* No cure mends all of several guilty devices. Those that one mends get another turn. */
static struct revision incurable(struct proof *proof, struct revision guilty)
{
    struct revision lost = {0};
    EACH (const struct route, route, guilty.routes) {
        const struct route *own = &proof->stand->decision.proposal.e->routes.at[route->number];
        cure_list cures = gv_cures_for(&proof->bed, proof->stand, (route_list){&own, 1, 1},
                                       route->verdict.outcome);
        if (!cures.count || proof->steps.count >= MOST_RUNS ||
            run_with(proof, own, cures).judgement.kind != FOUND_CORRECT)
            APPEND(proof->bed.q->arena, lost.routes, *route);
    }
    return lost.routes.count ? lost : guilty;
}

/* Gives the routes to give up; none if the stand is to stay. */
static struct revision after_fault(struct proof *proof, route_list routes)
{
    struct arena *arena = proof->bed.q->arena;
    const struct judgement judgement = proof->last.judgement;
    struct revision revision = {0};
    /* The program refuses a wrong list of devices in the same way. */
    bool may_be_options = judgement.outcome.status == STATUS_ERROR &&
                          judgement.outcome.stage != STAGE_COMPUTE &&
                          proof->bed.serving->placed_by_hand(proof->bed.model);
    struct attribution found =
        routes.count > 1 || may_be_options ? attribute(proof, routes) : (struct attribution){0};
    if (may_be_options && !found.guilty.count) return revision;

    route_list suspects = {0};
    EACH (const struct step, step, found.guilty) {
        APPEND(arena, suspects, step->alone);
        APPEND(arena, revision.routes, blamed(arena, step->alone, &step->judgement));
    }
    proof->culprits = routes.count > 1 ? suspects : (route_list){0};
    if (treat(proof, suspects.count ? suspects : routes)) return (struct revision){0};
    /* Until something has run the model correctly, it may be the model that is broken. */
    if (!judgement.cpu_works && !found.sound) return (struct revision){0};
    if (!suspects.count &&
        APPEND(arena, revision.routes, blamed(arena, routes.at[routes.count - 1], &judgement)))
        revision.routes.at->clashes = routes.count > 1;
    return suspects.count > 1 ? incurable(proof, revision) : revision;
}

static uint64_t room_of(const struct route *route)
{
    return route->device->facts.memory_bytes;
}

/* A device that is too small for its share goes, by every route. */
static struct revision after_no_room(struct proof *proof, route_list routes)
{
    struct arena *arena = proof->bed.q->arena;
    struct judgement judgement = proof->last.judgement;
    judgement.outcome.detail = "the model does not fit into its free memory";
    const struct route *smallest = NULL;
    EACH_ROUTE (route, routes)
        if (!smallest || room_of(route) <= room_of(smallest)) smallest = route;
    if (!smallest) return (struct revision){0};
    /* Of equal cards it is the one that others have filled, if that shows when it is alone. */
    EACH_ROUTE (route, routes) {
        if (routes.count == 1 || room_of(route) != room_of(smallest)) continue;
        if (run(proof, route).judgement.kind != FOUND_NO_ROOM) continue;
        smallest = route;
        break;
    }
    struct revision revision = {0};
    EACH_ROUTE (route, smallest->device->routes)
        if (gv_can_choose(route)) APPEND(arena, revision.routes, blamed(arena, route, &judgement));
    return revision;
}

/* Gives false if there is no other stand: what the user has named stays, whatever it does. */
static bool step_down(struct prover *prover, struct revision revision)
{
    const struct inquiry *q = prover->proof.bed.q;
    const struct proposal *p = &prover->proof.stand->decision.proposal;
    struct stand *next = revision.routes.count ? NEW(q->arena, struct stand) : NULL;
    if (!next || gv_waiting(q)) return false;
    next->decision = gv_settle(q, gv_revised(q->arena, p->e, revision), p->wishes);
    if (gv_waiting(q)) return false;
    next->plan = gv_plan_of(prover->unrehearsed, &next->decision);
    prover->proof.stand = next;
    const struct proposal *now = &next->decision.proposal;
    EACH (const struct route, route, revision.routes)
        if (!gv_is_selected(&now->selection, &now->e->routes.at[route->number])) return true;
    return false;
}

/* Before the CPU takes all of a model that is too large, a cure may leave part of it on a GPU. */
static void share_with_cpu(struct proof *proof, struct step crowded)
{
    struct proof shared = *proof;
    shared.stand = crowded.stand;
    shared.last = crowded;
    bool is_cured = treat(&shared, gv_routes_at_work(&crowded.stand->decision));
    proof->steps = shared.steps;
    if (is_cured) *proof = shared;
}

struct proof gv_prove_model(const struct inquiry *q, const struct evidence *e,
                            const struct stand *first, const char *room)
{
    const struct testbed bed = {q, &q->inventory->program.model, q->intent.family->serving, first,
                                .room = room};
    struct prover prover = {e, {.bed = bed, .stand = first}};
    struct proof *proof = &prover.proof;
    struct step crowded = {0};
    /* Each turn gives up a route. */
    for (size_t turns = e->routes.count + 1; turns; turns--) {
        route_list routes = gv_routes_at_work(&proof->stand->decision);
        proof->culprits = (route_list){0};
        proof->last = routes.count ? run(proof, NULL) : (struct step){0};
        proof->bed.needs_verdict = true;
        enum finding_kind kind = proof->last.judgement.kind;
        if (!routes.count && crowded.stand) share_with_cpu(proof, crowded);
        if (kind == FOUND_NO_ROOM && !crowded.stand) crowded = proof->last;
        if (gv_waiting(q) || (kind != FOUND_FAULT && kind != FOUND_NO_ROOM)) break;
        if (!step_down(&prover, (kind == FOUND_FAULT ? after_fault : after_no_room)(proof, routes)))
            break;
    }
    return *proof;
}
