#include "decide/evidence/variables.h"

#include "decide/evidence/exam.h"

#include <string.h>

#define GFX_OVERRIDE "HSA_OVERRIDE_GFX_VERSION"

/* These say what a job may use or where things are, so going without could give it more. */
static const char *const untouchable[] = {
    "*VISIBLE*", "*MASK*",    "*SELECT*",     "*ORDER*",    "*ORDINAL*",      "*FILTER*",
    "*_DEVICE",  "*_DEVICES", "*HIERARCHY*",  "*LIMIT*",    "*_MPS_*",        "*CACHE*",
    "*_PATH",    "*_HOME",    "*_DIR",        "VK_*",       "OCL_ICD_*",      "*PRIME*",
    "NVIDIA_*",  "NV_*",      "CUDA_VERSION", "*_PLATFORM", "RUSTICL_ENABLE", "GGML_VK_DISABLE_*",
    NULL};

/* A failure of a route, or of a driver that lists nothing. */
struct victim {
    const struct api *api;
    const char *name;
    const struct route *route;
    const struct standing *standing;
    const struct verdict *verdict;
    struct order order;
};
typedef LIST(struct victim) victim_list;

static bool bears_on(const struct inquiry *q, const struct api *api, const char *name)
{
    if (gv_matches_any(name, untouchable)) return false;
    EACH (const struct layer, layer, q->inventory->layers)
        if (gv_same(layer->off_variable, name)) return false;
    if (gv_matches_any(name, api->variables)) return true;
    return q->has_engine && api->name &&
           gv_matches(name,
                      gv_format(q->arena, "GGML_%s_*", gv_text_or(api->ggml_stem, api->name)));
}

static variable_list suspects_of(const struct inquiry *q, const struct api *api)
{
    variable_list unset = {0};
    EACH (const struct variable, variable, q->survey->variables)
        if (bears_on(q, api, variable->name)) gv_set(q->arena, &unset, variable->name, NULL);
    return unset;
}

static bool may_be_victim(const struct verdict *verdict)
{
    enum status status = verdict->outcome.status;
    return verdict->trial && gv_trial_failed(verdict->trial) && gv_failed(status) &&
           status != STATUS_NO_PERMISSION;
}

static victim_list victims_in(const struct inquiry *q, const struct evidence *e)
{
    victim_list victims = {0};
    EACH (const struct route, route, e->routes)
        if (may_be_victim(&route->verdict) && route->reachable && !route->denial &&
            route->alone.action == ACTION_CHECK)
            APPEND(q->arena, victims,
                   (struct victim){route->api, route->device->facts.name, route, NULL,
                                   &route->verdict, route->alone});
    EACH (const struct standing, standing, e->standings) {
        struct outcome outcome = standing->verdict.outcome;
        bool cannot_load = outcome.stage == STAGE_LOAD && !gv_fatal(outcome.status);
        if (may_be_victim(&standing->verdict) && !cannot_load && !standing->outscored &&
            (!q->has_engine || gv_gets_loaded(q, e, standing)))
            APPEND(q->arena, victims,
                   (struct victim){standing->api, gv_base_name(standing->driver->library), NULL,
                                   standing, &standing->verdict, standing->verdict.trial->order});
    }
    return victims;
}

static bool passes(const struct inquiry *q, const struct victim *victim, const struct trial *trial)
{
    if (!victim->route) return trial && trial->outcome.status == STATUS_OK;
    const struct sighting *seen = gv_checked_alone(q->arena, trial);
    return seen && seen->outcome.status == STATUS_OK;
}

static const struct trial *under(const struct inquiry *q, const struct victim *victim,
                                 variable_list edits)
{
    return gv_need(q, gv_order_with(q->arena, victim->order, edits));
}

/* The victim passes without all suspects. Gives one whose absence is enough; else those that it
 * cannot have back. */
static variable_list narrowed(const struct inquiry *q, const struct victim *victim,
                              variable_list suspects)
{
    variable_list enough = {0}, needed = {0};
    EACH (struct variable, suspect, suspects) {
        variable_list one = {suspect, 1, 1};
        if (passes(q, victim, under(q, victim, one)) && !enough.count) enough = one;
    }
    if (enough.count || gv_waiting(q)) return enough.count ? enough : suspects;
    EACH (const struct variable, suspect, suspects) {
        variable_list others = {0};
        EACH (const struct variable, other, suspects)
            if (other != suspect) APPEND(q->arena, others, *other);
        if (!passes(q, victim, under(q, victim, others))) APPEND(q->arena, needed, *suspect);
    }
    return needed.count && passes(q, victim, under(q, victim, needed)) ? needed : suspects;
}

static const char *settings_of(const struct inquiry *q, variable_list guilty)
{
    text_list settings = {0};
    EACH (const struct variable, variable, guilty)
        APPEND(q->arena, settings,
               gv_format(q->arena, "%s=%s", variable->name, gv_inherited(q, variable->name)));
    return gv_join(q->arena, settings, " and ");
}

/* ---- ROCm's override, which reaches every card ---- */

/* The card as the OS knows it, if the override makes its driver take it for another. */
static const struct adapter *disguised(const struct inquiry *q, const struct route *route)
{
    const struct adapter *adapter = route ? route->device->adapter : NULL;
    return adapter && gv_inherited(q, GFX_OVERRIDE) && route->api->vendor == VENDOR_AMD &&
                   adapter->architecture && route->seen.architecture &&
                   !gv_starts(route->seen.architecture, adapter->architecture)
               ? adapter
               : NULL;
}

/* The edit that gives this card alone its own version back: 9.0.10 for a gfx90a. */
static variable_list undisguising(const struct inquiry *q, const struct adapter *adapter)
{
    static const char digits[] = "0123456789abcdef";
    variable_list edits = {0};
    uint64_t node;
    const char *gfx = adapter->architecture;
    size_t size = strlen(gfx);
    if (!gv_parse_number(adapter->kfd_node, &node) || !gv_starts(gfx, "gfx") || size < 6 ||
        strspn(gfx + 3, digits) != size - 3)
        return edits;
    gv_set(q->arena, &edits, gv_format(q->arena, GFX_OVERRIDE "_%s", adapter->kfd_node),
           gv_format(q->arena, "%.*s.%d.%d", (int)size - 5, gfx + 3,
                     (int)(strchr(digits, gfx[size - 2]) - digits),
                     (int)(strchr(digits, gfx[size - 1]) - digits)));
    return edits;
}

static const char *advice_on_override(const struct inquiry *q, const struct route *route)
{
    return gv_format(q->arena,
                     "your " GFX_OVERRIDE "=%s makes this %s run %s code, so unset it, and give a "
                     "card that needs it " GFX_OVERRIDE "_N, where N is its KFD node",
                     gv_inherited(q, GFX_OVERRIDE), route->device->adapter->architecture,
                     route->seen.architecture);
}

/* ---- Blame and its consequences ---- */

struct blame {
    variable_list guilty, amends; /* the first as edits that unset them */
    const char *advice;
};

static struct blame blame_for(const struct inquiry *q, const struct victim *victim)
{
    struct blame blame = {0};
    variable_list suspects = suspects_of(q, victim->api);
    const struct adapter *adapter = disguised(q, victim->route);
    if (!suspects.count) return blame;
    const struct trial *without = under(q, victim, suspects);
    if (!without && adapter) blame.advice = advice_on_override(q, victim->route);
    if (!passes(q, victim, without)) return blame;

    blame.guilty = blame.amends = narrowed(q, victim, suspects);
    blame.advice = gv_format(q->arena, "it passes without your %s, so unset that to use it",
                             settings_of(q, blame.guilty));
    if (!adapter || blame.guilty.count > 1 || !gv_same(blame.guilty.at->name, GFX_OVERRIDE))
        return blame;
    blame.advice = advice_on_override(q, victim->route);
    variable_list own = undisguising(q, adapter);
    if (own.count && passes(q, victim, under(q, victim, own))) blame.amends = own;
    return blame;
}

static size_t count_working(const struct evidence *e, const struct route *like)
{
    size_t count = 0;
    EACH (const struct route, route, e->routes)
        count += route->verdict.outcome.status == STATUS_OK &&
                 (!like || (gv_lister(route)->number == gv_lister(like)->number &&
                            gv_same(route->seen.pci, like->seen.pci)));
    return count;
}

static bool is_pure_gain(const struct evidence *before, const struct evidence *after)
{
    EACH (const struct route, route, before->routes)
        if (route->verdict.outcome.status == STATUS_OK &&
            count_working(after, route) < count_working(before, route))
            return false;
    return count_working(after, NULL) > count_working(before, NULL);
}

/* What is checked from now on has to be checked under the amends too. */
static const struct evidence *amended(struct arena *arena, struct evidence *e,
                                      struct bad_variables variables)
{
    e->variables = variables;
    EACH (struct route, route, e->routes)
        route->alone.setup.edits = gv_edited(arena, variables.amends, route->alone.setup.edits);
    return e;
}

static void advise(struct arena *arena, struct revision *revision, const struct victim *victim,
                   const char *advice)
{
    if (victim->route && APPEND(arena, revision->routes, *victim->route))
        revision->routes.at[revision->routes.count - 1].verdict.advice = advice;
    if (victim->standing && APPEND(arena, revision->standings, *victim->standing))
        revision->standings.at[revision->standings.count - 1].verdict.advice = advice;
}

const struct evidence *gv_with_variables_judged(const struct inquiry *q, const struct evidence *e,
                                                gatherer *gather)
{
    struct bad_variables bad = {0};
    struct revision advised = {0};
    variable_list guilty = {0};
    const struct verdict *hang = NULL;
    victim_list victims = victims_in(q, e);
    EACH (const struct victim, victim, victims) {
        const struct inquiry *again = gv_after(q, victim->verdict);
        struct blame blame = blame_for(again, victim);
        if (blame.advice) advise(q->arena, &advised, victim, blame.advice);
        if (gv_hung(victim->verdict) && !blame.guilty.count) hang = victim->verdict;
        if (!blame.guilty.count || gv_waiting(again)) continue;
        if (!guilty.count)
            bad = (struct bad_variables){.victim = victim->name, .verdict = *victim->verdict};
        guilty = gv_edited(q->arena, guilty, blame.guilty);
        bad.amends = gv_edited(q->arena, bad.amends, blame.amends);
    }
    if (guilty.count && !gv_waiting(q)) {
        struct inquiry mended = *(hang ? gv_after(q, hang) : q);
        mended.amends = gv_edited(q->arena, q->amends, bad.amends);
        bad.settings = settings_of(q, guilty);
        struct evidence *after = gather(&mended);
        if (after && is_pure_gain(e, after)) return amended(q->arena, after, bad);
    }
    return gv_revised(q->arena, e, advised);
}
