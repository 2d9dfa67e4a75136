#include "decide/speed/bench.h"

#include "decide/model/judgement.h"
#include "decide/speed/fastest.h"
#include "decide/speed/other_work.h"
#include "program/serving.h"

struct meeting {
    const struct contest *c;
    size_t expected; /* sets in all */
    contender_list contenders;
    text_list suspects; /* the names of those that have failed where the options may be at fault */
    struct other_work work;
    bool has_begun;
};

const char *gv_why_no_bench(const struct inquiry *q)
{
    const struct program *program = &q->inventory->program;
    const char *name = gv_text_or(gv_base_name(program->path), "the command");
    if (!program->path) return "name a program and its model to time; see `gpuvet bench --help`";
    if (!q->intent.family->serving)
        return gv_format(q->arena,
                         "gpuvet cannot run a model through %s; `gpuvet bench --help` says what it "
                         "can time",
                         name);
    if (!program->model.is_named && q->intent.family->serving->text_api)
        return gv_format(q->arena, "name the model that %s is to time, with --model NAME", name);
    if (!program->model.is_named)
        return gv_format(q->arena, "%s is given no model to time; see `gpuvet bench --help`", name);
    const char *problem = program->model.problem;
    if (gv_intended(&q->intent, MEANS_REMOTE)) problem = "part of it is for other machines";
    if (!problem && !q->has_model)
        problem = "the command rules out every GPU; leave that option out";
    return problem ? gv_format(q->arena, "%s cannot be timed: %s",
                               gv_text_or(program->model.name, "the model"), problem)
                   : NULL;
}

/* ---- Running the model ---- */

static struct contender with_outcome(struct contender contender, enum status status,
                                     const char *note)
{
    if (gv_failed(status)) contender.correct = IS_NOT_SO;
    if (status == STATUS_BUSY) contender.fits = IS_NOT_SO;
    contender.note = note;
    return contender;
}

/* Whether the set is to blame shows at the end. One that is slow, or refuses, has not failed. */
static struct contender failing(struct meeting *m, struct contender contender, const char *when,
                                const struct trial *trial)
{
    struct arena *arena = m->c->q->arena;
    struct outcome outcome = trial ? trial->outcome : (struct outcome){0};
    bool failed =
        trial && gv_failed(outcome.status) && !trial->spun && outcome.status != STATUS_ERROR;
    if (failed) APPEND(arena, m->suspects, contender.name);
    if (failed || !contender.routes.count) contender.correct = IS_UNKNOWN;
    contender.fits = outcome.status == STATUS_BUSY ? IS_NOT_SO : contender.fits;
    contender.note = gv_format(arena, "%s %s (%s)", failed ? "fails while it is" : "could not be",
                               when, gv_text_or(outcome.detail, "the probe gave no result"));
    return contender;
}

static struct contender timed(struct meeting *m, struct contender contender,
                              const struct plan *plan, route_list set)
{
    const struct inquiry *q = m->c->q;
    size_t place = m->contenders.count + 1;
    const char *moment = gv_format(q->arena, "%s, set %zu of %zu", contender.name, place,
                                   place > m->expected ? place : m->expected);
    gv_look_for_other_work(m->c, moment, !m->has_begun, m->work);
    m->has_begun = true;
    if (gv_waiting(q)) return contender;
    struct run_wish wish = {set.count ? RUN_AS_PLANNED : RUN_REFERENCE, .is_timed = true};
    struct order order = gv_model_order(q, m->c->e, plan, set, wish);
    order.run.moment = moment;
    const struct trial *trial = gv_need(q, order);
    if (!trial || trial->outcome.status != STATUS_OK) return failing(m, contender, "timed", trial);
    contender.prompt = trial->answers.prompt;
    contender.generation = trial->answers.generation;
    contender.overall = gv_overall_rate(contender.prompt, contender.generation);
    return contender;
}

/* ---- One set ---- */

static struct contender entered(const struct contest *c, route_list set)
{
    return (struct contender){.name = gv_set_name(c, set),
                              .routes = gv_set_keys(c->q->arena, set),
                              .conditions = gv_conditions(c->q, !set.count),
                              .is_usual = gv_same_set(set, gv_set_of(c, &c->usual))};
}

/* What the check has found under a plan that uses the set. */
static struct contender as_proved(struct arena *arena, struct contender contender,
                                  const struct plan_model *model)
{
    contender.layers = model->layers;
    contender.offloaded = model->offloaded;
    contender.fits = model->offloaded < model->layers ? IS_PARTLY_SO : IS_SO;
    contender.correct = model->status == STATUS_OK ? IS_SO : IS_UNKNOWN;
    contender.needs_cure = model->cures.count > 0;
    text_list notes = {0};
    if (contender.needs_cure || contender.correct != IS_SO) APPEND(arena, notes, model->summary);
    if (contender.fits == IS_PARTLY_SO)
        APPEND(arena, notes,
               gv_format(arena, "the CPU has %u of %u layers", model->layers - model->offloaded,
                         model->layers));
    contender.note = gv_text_or(gv_join(arena, notes, "; "), NULL);
    return contender;
}

/* The check blames no device for what the file or the options do. */
static bool is_excused(const struct plan *plan, route_list set)
{
    EACH_ROUTE (route, set) {
        const struct plan_route *proved = gv_route_in(plan, route);
        if (proved && gv_failed(proved->outcome.status)) return false;
    }
    return gv_failed(plan->model->status);
}

/* It has no name if the program would not use all of several devices anyway. */
static struct contender on_devices(struct meeting *m, route_list set)
{
    const struct contest *c = m->c;
    struct arena *arena = c->q->arena;
    struct contender contender = entered(c, set);
    const struct plan_route *known = gv_route_in(&c->usual, set.at[0]);
    enum status status = set.at[0]->verdict.outcome.status;
    if (known && !contender.is_usual && set.count == 1 &&
        (gv_failed(status) || status == STATUS_BUSY ||
         known->outcome.status == STATUS_WRONG_RESULT))
        return with_outcome(contender, known->outcome.status, known->summary);

    const struct plan plan = contender.is_usual ? c->usual : gv_plan_for_set(c, set);
    if (gv_waiting(c->q)) return contender;
    const struct plan_model *model = plan.model;
    const struct model_attempt *first = model ? model->attempts.at : NULL;
    if (model && gv_same_set(gv_set_of(c, &plan), set)) {
        if (model->status == STATUS_OK || model->status == STATUS_UNTESTED)
            return timed(m, as_proved(arena, contender, model), &plan, set);
        return with_outcome(contender, is_excused(&plan, set) ? STATUS_UNTESTED : model->status,
                            model->summary);
    }
    status = first ? first->attempt.outcome.status : STATUS_UNTESTED;
    if (first && (gv_failed(status) || status == STATUS_BUSY))
        return with_outcome(contender, status, gv_format(arena, "the model %s", first->summary));
    known = set.count == 1 ? gv_route_in(&plan, set.at[0]) : NULL;
    if (!known) return (struct contender){0};
    return with_outcome(contender, known->outcome.status,
                        gv_failed(known->outcome.status) ? known->summary : known->reason);
}

/* The CPU is what the others are held against, so it only has to run. It is timed first, which
 * tells whether the whole check is worth its time there. */
static struct contender on_cpu(struct meeting *m)
{
    enum { CHECK_TOKENS = 700, MOST_CHECK_SECONDS = 5 };
    const struct contest *c = m->c;
    struct contender contender = timed(m, entered(c, (route_list){0}), &c->usual, (route_list){0});
    if (!contender.overall.mean) return contender;
    contender.correct = contender.fits = IS_SO;
    EACH (const struct trial, trial, c->q->survey->trials)
        if (trial->order.run.is_reference && !trial->order.run.moment &&
            trial->outcome.status == STATUS_OK)
            return contender;
    if (contender.overall.mean / 1000 * MOST_CHECK_SECONDS < CHECK_TOKENS) {
        contender.note = "taken as correct: it is too slow for the check, whose reference it is";
        return contender;
    }
    const struct trial *trial =
        gv_need(c->q, gv_model_order(c->q, c->e, &c->usual, (route_list){0},
                                     (struct run_wish){.kind = RUN_REFERENCE}));
    return trial && trial->outcome.status == STATUS_OK ? contender
                                                       : failing(m, contender, "checked", trial);
}

/* Of three or more devices, one slow one may hold the others back. */
static route_list without_slowest(const struct meeting *m)
{
    const route_list usual = gv_set_of(m->c, &m->c->usual);
    const struct route *slowest = NULL;
    uint64_t least = UINT64_MAX;
    EACH_ROUTE (route, usual) {
        const char *key = gv_route_key(m->c->q->arena, route);
        EACH (const struct contender, one, m->contenders)
            if (one->routes.count == 1 && gv_same(one->routes.at[0], key) &&
                one->overall.mean < least)
                least = one->overall.mean, slowest = route;
    }
    route_list rest = {0};
    EACH_ROUTE (route, usual)
        if (slowest && route != slowest) APPEND(m->c->q->arena, rest, route);
    return rest;
}

static void enter(struct meeting *m, route_list set)
{
    const struct inquiry *q = m->c->q;
    if (gv_waiting(q)) return;
    text_list keys = gv_set_keys(q->arena, set);
    EACH (const struct contender, one, m->contenders)
        if (gv_same_texts(one->routes, keys)) return;
    struct contender contender = set.count ? on_devices(m, set) : on_cpu(m);
    if (contender.name) APPEND(q->arena, m->contenders, contender);
}

/* ---- The report ---- */

static bool lacks_room(const struct meeting *m, const struct device *device)
{
    EACH (const struct contender, one, m->contenders) {
        route_list set;
        if (one->fits < IS_PARTLY_SO || !gv_find_set(m->c, one->routes, &set)) continue;
        EACH_ROUTE (route, set)
            if (route->device == device) return true;
    }
    return false;
}

static void tell_of_other_work(const struct meeting *m, struct plan_bench *bench)
{
    struct arena *arena = m->c->q->arena;
    text_list unseen = {0};
    EACH (const struct device, device, m->c->e->devices) {
        const char *work = m->work.of_device[device->number];
        if (!work && m->work.is_crowded[device->number] && lacks_room(m, device))
            work = "other programs held memory that the model needed";
        if (work)
            APPEND(arena, bench->busy,
                   gv_format(arena, "%s was busy with other work: %s", device->facts.name, work));
        else if (m->work.is_unseen[device->number])
            gv_add_once(arena, &unseen, device->facts.name);
    }
    if (unseen.count)
        APPEND(arena, bench->remarks,
               gv_format(arena,
                         "gpuvet cannot read the load of %s, so other work would show only "
                         "by its memory",
                         gv_join(arena, unseen, ", ")));
}

/* A failure is the set's own only if the same command has worked on another. */
static void judge_suspects(struct meeting *m)
{
    bool has_worked = false;
    EACH (const struct contender, one, m->contenders)
        has_worked |= one->correct == IS_SO && one->overall.mean;
    EACH (struct contender, one, m->contenders)
        if (has_worked && gv_list_has(m->suspects, one->name)) one->correct = IS_NOT_SO;
}

static struct plan conclude(const struct meeting *m)
{
    const struct contest *c = m->c;
    const struct inquiry *q = c->q;
    const struct program *program = &q->inventory->program;
    struct plan_bench *bench = NEW(q->arena, struct plan_bench);
    if (!bench || gv_waiting(q)) return (struct plan){0};
    *bench = (struct plan_bench){.program = program->path,
                                 .model = program->model.name,
                                 .ranking = {m->contenders, gv_computing_options(q)}};
    tell_of_other_work(m, bench);
    if (gv_is_placed_by_hand(c))
        APPEND(q->arena, bench->remarks,
               "to compare devices, leave out the options that name or count them");
    if (program->model.traits.count)
        APPEND(q->arena, bench->remarks, "a draft model or a projector is checked, but not timed");
    struct pace pace = bench->busy.count ? (struct pace){gv_plan_by_kept_bench(*c),
                                                         "figures from a busy card decide nothing"}
                                         : gv_plan_fastest(c, &bench->ranking);
    if (pace.plan.speed && program->model.stored.count)
        APPEND(q->arena, bench->remarks,
               gv_format(q->arena,
                         "the server gives all its models the same devices, so a launch follows "
                         "this bench only with --model %s, or while there is no other model",
                         program->model.name));
    route_list chosen = gv_set_of(c, &pace.plan);
    text_list keys = gv_set_keys(q->arena, chosen);
    bool any_timed = false, knows_usual = true;
    EACH (struct contender, one, bench->ranking.contenders) {
        one->is_chosen = gv_same_texts(one->routes, keys) && !pace.plan.refusal;
        any_timed |= one->overall.mean > 0;
        if (one->is_usual) knows_usual = one->overall.mean || one->correct == IS_NOT_SO;
    }
    bench->is_kept = any_timed && knows_usual && !bench->busy.count && !gv_is_placed_by_hand(c);
    const char *how = bench->busy.count ? ", as before"
                      : pace.plan.speed ? ""
                                        : ", as without a bench";
    bench->choice = pace.plan.refusal
                        ? pace.plan.refusal
                        : gv_format(q->arena, "%s%s: %s", gv_set_name(c, chosen), how, pace.reason);
    pace.plan.bench = bench;
    return pace.plan;
}

struct plan gv_plan_with_bench(struct contest contest)
{
    const struct contest *c = &contest;
    contest.usual = c->plan_for(c->q, c->e, c->wishes, c->room);
    if (gv_waiting(c->q)) return (struct plan){0};
    const struct request *request = c->q->request;
    const set_list sets = gv_sensible_sets(c);
    bool with_cpu = !request->compute || request->compute & COMPUTE_CPU;
    bool has_three = gv_set_of(c, &c->usual).count >= 3 && !gv_is_placed_by_hand(c);
    struct meeting m = {c, sets.count + with_cpu + has_three, .work = gv_no_other_work(c)};
    EACH (const route_list, set, sets) enter(&m, *set);
    route_list rest = has_three ? without_slowest(&m) : (route_list){0};
    if (rest.count) enter(&m, rest);
    if (m.has_begun) gv_look_for_other_work(c, "the end", true, m.work);
    if (with_cpu) enter(&m, (route_list){0});
    judge_suspects(&m);
    return conclude(&m);
}
