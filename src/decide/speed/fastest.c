#include "decide/speed/fastest.h"

#include "model/checks.h"
#include "program/serving.h"

enum { LEAST_GAIN_PERCENT = 10, MOST_WEIGHED = 64, MOST_TRIED = 3 };

struct rate gv_overall_rate(struct rate prompt, struct rate generation)
{
    if (!generation.mean || !prompt.mean) return prompt;
    double reading = FULL_PROMPT / (double)prompt.mean;
    double writing = FULL_GENERATION / (double)generation.mean;
    double mean = (FULL_PROMPT + FULL_GENERATION) / (reading + writing);
    /* Each part strays by its share of the time. */
    double stray = (reading * (double)prompt.spread / (double)prompt.mean +
                    writing * (double)generation.spread / (double)generation.mean) /
                   (reading + writing);
    return (struct rate){.tokens = FULL_PROMPT + FULL_GENERATION,
                         .mean = (uint64_t)mean,
                         .spread = (uint64_t)(mean * stray)};
}

text_list gv_computing_options(const struct inquiry *q)
{
    const struct model *model = &q->inventory->program.model;
    text_list options = {0};
    EACH (const struct variable, setting, model->settings)
        APPEND(q->arena, options,
               gv_format(q->arena, "%s=%s", setting->name, gv_text_or(setting->value, "")));
    EACH (const char *, option, model->options) APPEND(q->arena, options, *option);
    return options;
}

text_list gv_conditions(const struct inquiry *q, bool on_cpu)
{
    const struct serving *serving = q->intent.family->serving;
    return serving->pace_options
               ? serving->pace_options(q->arena, &q->inventory->program.model, on_cpu)
               : (text_list){0};
}

/* ---- What the request allows ---- */

static bool allows_cpu(const struct request *request)
{
    return !request->require_gpu && !request->devices.count && !request->apis.count &&
           (!request->compute || request->compute & COMPUTE_CPU);
}

/* A card that is a little wrong shows only among others, so the usual plan may know more. */
static bool works_now(const struct contest *c, const struct route *route)
{
    const struct plan_route *proved = gv_route_in(&c->usual, route);
    return gv_may_contend(c, route) && gv_can_choose(route) && proved &&
           route->verdict.outcome.status != STATUS_BUSY &&
           proved->outcome.status != STATUS_WRONG_RESULT;
}

/* --api is a list, best first. */
static bool goes_against_api(const struct contest *c, const struct route *route, route_list usual)
{
    text_list apis = {0};
    EACH_ROUTE (other, usual) {
        if (other->device == route->device && c->q->request->apis.count)
            return !gv_same(other->seen.api, route->seen.api);
        gv_add_once(c->q->arena, &apis, other->seen.api);
    }
    return c->q->request->apis.count && !gv_list_has(apis, route->seen.api);
}

static bool is_allowed(const struct contest *c, route_list set, route_list usual)
{
    const struct request *request = c->q->request;
    if (!set.count) return allows_cpu(request);
    EACH_ROUTE (route, set)
        if (!works_now(c, route) || goes_against_api(c, route, usual)) return false;
    /* Under --device all other devices are excluded, so only the routes are left to choose. */
    return (!request->devices.count || set.count >= usual.count) &&
           (!request->max_devices || set.count <= request->max_devices);
}

/* Without the model check nothing would apply a cure, or see that more context no longer fits. */
static bool still_speaks(const struct contest *c, const struct ranking *ranking,
                         const struct contender *contender)
{
    const struct inquiry *q = c->q;
    bool on_cpu = !contender->routes.count;
    if (!gv_same_texts(contender->conditions, gv_conditions(q, on_cpu))) return false;
    return on_cpu || gv_checks_model(q->request, &q->inventory->program) ||
           (!contender->needs_cure && gv_same_texts(ranking->options, gv_computing_options(q)));
}

/* ---- Who wins ---- */

static bool gains_enough(struct rate faster, struct rate slower)
{
    return (double)faster.mean * 100 > (double)slower.mean * (100 + LEAST_GAIN_PERCENT);
}

static bool stands_out(struct rate faster, struct rate slower)
{
    return (double)faster.mean - (double)faster.spread >
           (double)slower.mean + (double)slower.spread;
}

static const struct contender *fastest_below(const struct contest *c, const struct ranking *ranking,
                                             route_list usual, const struct contender *tried)
{
    const struct contender *best = NULL;
    EACH (const struct contender, one, ranking->contenders) {
        route_list set;
        if (one->correct == IS_SO && one->overall.mean > (best ? best->overall.mean : 0) &&
            (!tried || one->overall.mean < tried->overall.mean) &&
            gv_find_set(c, one->routes, &set) &&
            (gv_same_set(set, usual) || is_allowed(c, set, usual)) && still_speaks(c, ranking, one))
            best = one;
    }
    return best;
}

static const char *gain_words(struct arena *arena, struct rate faster, struct rate slower)
{
    double ratio = (double)faster.mean / (double)(slower.mean ? slower.mean : 1);
    uint64_t tenths = ratio < MILLION ? (uint64_t)(ratio * 10 + 0.5) : 10 * (uint64_t)MILLION;
    if (ratio < 1.995) return gv_format(arena, "%.0f%% faster than", (ratio - 1) * 100);
    return gv_format(arena, "%u.%u times as fast as", (unsigned)(tenths / 10),
                     (unsigned)(tenths % 10));
}

/* Why a faster set does not win, or NULL. */
static const char *doubt_about(struct arena *arena, const struct contender *faster,
                               const struct contender *usual)
{
    if (!usual->overall.mean) return NULL;
    const char *gain = gain_words(arena, faster->overall, usual->overall);
    if (!gains_enough(faster->overall, usual->overall))
        return gv_format(arena, "%s is only %s that, and it takes more than %d%%", faster->name,
                         gain, LEAST_GAIN_PERCENT);
    if (stands_out(faster->overall, usual->overall)) return NULL;
    return gv_format(arena, "%s seems %s that, but the runs vary by more", faster->name, gain);
}

/* Whether the plan is what was measured, and no less safe than the usual one. */
static bool holds(const struct contest *c, const struct plan *plan, route_list set,
                  const struct contender *measured)
{
    if (!gv_same_set(gv_set_of(c, plan), set) || plan->refusal ||
        plan->unhidden.count > c->usual.unhidden.count ||
        (c->usual.rehearsed && set.count && !plan->rehearsed))
        return false;
    if (!set.count || !gv_checks_model(c->q->request, &c->q->inventory->program)) return true;
    return plan->model && plan->model->status == STATUS_OK &&
           plan->model->offloaded >= measured->offloaded &&
           (measured->needs_cure || !plan->model->cures.count);
}

static struct plan with_reason(const struct contest *c, struct plan plan, bool on_cpu,
                               const char *reason)
{
    struct arena *arena = c->q->arena;
    notice_list notices = {0};
    EACH (const struct notice, notice, plan.notices)
        if (!on_cpu || notice->topic != TOPIC_CHOICE) APPEND(arena, notices, *notice);
    if (on_cpu)
        gv_notify(arena, &notices, TOPIC_CHOICE, LEVEL_INFO,
                  "using the CPU: %s; --require-gpu overrides that", reason);
    EACH (struct notice, notice, notices)
        if (!on_cpu && notice->topic == TOPIC_CHOICE)
            notice->text = gv_format(arena, "%s; %s", notice->text, reason);
    plan.notices = notices;
    plan.speed = reason;
    return plan;
}

static const char *why_it_wins(const struct contest *c, const struct ranking *ranking,
                               const struct contender *winner, const struct contender *usual)
{
    struct arena *arena = c->q->arena;
    const char *when = gv_same_texts(ranking->options, gv_computing_options(c->q))
                           ? "in `gpuvet bench`"
                           : "in `gpuvet bench`, with other options,";
    if (usual->correct == IS_NOT_SO)
        return gv_format(arena, "%s this was the fastest, and the model failed on %s", when,
                         usual->name);
    return gv_format(arena, "%s this was %s %s", when,
                     gain_words(arena, winner->overall, usual->overall), usual->name);
}

static const struct contender *usual_contender(const struct contest *c,
                                               const struct ranking *ranking)
{
    const route_list usual = gv_set_of(c, &c->usual);
    EACH (const struct contender, one, ranking->contenders) {
        route_list set;
        if (gv_find_set(c, one->routes, &set) && gv_same_set(set, usual)) return one;
    }
    return NULL;
}

static struct pace stay(const struct contest *c, const char *reason)
{
    return (struct pace){c->usual, reason};
}

struct pace gv_plan_fastest(const struct contest *c, const struct ranking *ranking)
{
    struct arena *arena = c->q->arena;
    if (gv_is_placed_by_hand(c)) return stay(c, "the program's own options choose the devices");
    const route_list usual_set = gv_set_of(c, &c->usual);
    const struct contender *usual = usual_contender(c, ranking), *best = NULL;
    if (!usual || (!usual->overall.mean && usual->correct != IS_NOT_SO) ||
        !gv_same_texts(usual->conditions, gv_conditions(c->q, !usual_set.count)))
        return stay(c, "it was not timed, so nothing can be held against it");

    const char *doubt = NULL;
    for (int weighed = 0, tried = 0; weighed < MOST_WEIGHED && tried < MOST_TRIED; weighed++) {
        best = fastest_below(c, ranking, usual_set, best);
        if (!best || best == usual || best->overall.mean <= usual->overall.mean) break;
        const char *its_doubt = doubt_about(arena, best, usual);
        doubt = gv_text_or(doubt, its_doubt);
        if (its_doubt) continue;
        route_list set;
        gv_find_set(c, best->routes, &set);
        struct plan plan = gv_plan_for_set(c, set);
        if (gv_waiting(c->q)) break;
        tried++;
        if (!holds(c, &plan, set, best)) continue;
        const char *reason = why_it_wins(c, ranking, best, usual);
        return (struct pace){with_reason(c, plan, !set.count, reason), reason};
    }
    return stay(c, gv_text_or(doubt, "nothing that is correct and allowed is faster"));
}

/* The last that has the usual set; else an empty one. */
static const struct ranking *kept_ranking(const struct contest *c)
{
    static const struct ranking none = {0};
    const struct ranking *ranking = &none;
    EACH (const struct lesson, lesson, c->q->survey->lessons)
        if (lesson->ranking && usual_contender(c, lesson->ranking)) ranking = lesson->ranking;
    return ranking;
}

/* The usual set may be slow indeed, so it runs the model only if it is not beaten beforehand. */
static struct plan before_usual_proof(struct contest c)
{
    struct inquiry *unproved = NEW(c.q->arena, struct inquiry);
    struct request *request = NEW(c.q->arena, struct request);
    if (!unproved || !request) return (struct plan){0};
    *request = *c.q->request;
    request->skips_model_check = true;
    *unproved = *c.q;
    unproved->request = request;
    c.usual = c.plan_for(unproved, c.e, c.wishes, c.room);
    const struct ranking *ranking = kept_ranking(&c);
    const struct contender *usual = usual_contender(&c, ranking);
    if (gv_waiting(c.q) || !usual || !usual->overall.mean) return (struct plan){0};
    return gv_plan_fastest(&c, ranking).plan;
}

struct plan gv_plan_by_kept_bench(struct contest c)
{
    const struct inquiry *q = c.q;
    bool has_bench = false;
    /* A server with a store gives all its models the same devices. */
    const struct model *model = &q->inventory->program.model;
    bool applies = q->has_model && (!model->is_recalled || model->is_only_stored) &&
                   q->request->purpose != PURPOSE_MONITOR && !gv_intended(&q->intent, MEANS_REMOTE);
    EACH (const struct lesson, lesson, q->survey->lessons) has_bench |= lesson->ranking && applies;
    struct plan early = has_bench ? before_usual_proof(c) : (struct plan){0};
    if (early.speed || gv_waiting(q)) return early;

    c.usual = c.plan_for(q, c.e, c.wishes, c.room);
    if (!has_bench || gv_waiting(q)) return c.usual;
    struct pace pace = gv_plan_fastest(&c, kept_ranking(&c));
    if (!pace.plan.speed)
        gv_detail(q->arena, &pace.plan.notices, "the kept bench leaves the choice as it is: %s",
                  pace.reason);
    return pace.plan;
}
