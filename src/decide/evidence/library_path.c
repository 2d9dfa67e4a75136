#include "decide/evidence/library_path.h"

#include "decide/evidence/remedies.h"

static const char *separator_of(const struct inquiry *q)
{
    return q->speller.on_windows ? ";" : ":";
}

/* ---- Whether a repair helps ---- */

static bool is_usable(const struct inquiry *q, const struct route *route)
{
    if (route->device->facts.kind == KIND_SOFTWARE ||
        (route->backend && route->backend->verdict.outcome.status != STATUS_OK))
        return false;
    if (gv_may_be_cured(route)) return gv_with_remedies(q, *route).remedy.count > 0;
    enum status status = route->verdict.outcome.status;
    /* Nothing computes for a command that only lists devices, or in a program that lists its own.
     */
    bool is_listed_only = status == STATUS_UNTESTED && (q->intent.computes_nothing || q->is_static);
    return gv_can_choose(route) && (status == STATUS_OK || is_listed_only);
}

static size_t count_usable(const struct inquiry *q, const struct evidence *e, const char *api)
{
    size_t count = 0;
    EACH (const struct route, route, e->routes)
        count += (!api || gv_same(route->seen.api, api)) && is_usable(q, route);
    return count;
}

static bool try_repair(struct mended *mended, struct inquiry trying, const char *path,
                       gatherer *gather)
{
    struct arena *arena = trying.arena;
    struct inquiry *q = NEW(arena, struct inquiry);
    if (!q || gv_waiting(&trying)) return false;
    struct variable edit = {.name = gv_library_path_name(&trying.speller),
                            .value = gv_text_or(path, NULL)};
    *q = trying;
    q->amends = gv_edited(arena, q->amends, (variable_list){&edit, 1, 1});
    const struct evidence *e = gather(q);
    if (!e || count_usable(q, e, NULL) <= count_usable(mended->q, mended->e, NULL)) return false;
    EACH (const struct route, route, mended->e->routes)
        if (count_usable(q, e, route->seen.api) <
            count_usable(mended->q, mended->e, route->seen.api))
            return false;
    mended->q = q;
    mended->e = e;
    return true;
}

/* ---- A runtime behind a wrong copy ---- */

static const struct driver *better_copy(const struct inquiry *q, const struct evidence *e,
                                        const struct standing *runtime)
{
    enum status status = runtime->verdict.outcome.status;
    if (runtime->driver->form != FORM_NATIVE || !runtime->verdict.trial || status == STATUS_OK ||
        status == STATUS_BUSY || status == STATUS_TIMEOUT ||
        (q->has_engine && !q->is_static && !gv_backend_for(e, runtime->driver->api)))
        return NULL;
    const struct driver *better = NULL;
    EACH (const struct driver, spare, q->inventory->spares) {
        if (!gv_same(spare->api, runtime->driver->api)) continue;
        struct order order = {.action = ACTION_LIST};
        APPEND(q->arena, order.drivers, spare->id);
        const struct trial *trial = gv_need(q, order);
        if (trial && trial->outcome.status == STATUS_OK && (!better || !better->library_path))
            better = spare;
    }
    return better;
}

static struct inquiry with_spare(struct inquiry q, const char *id, const struct driver *spare)
{
    struct inventory *inventory = NEW(q.arena, struct inventory);
    if (!inventory) return q;
    *inventory = *q.inventory;
    inventory->drivers = (driver_list){0};
    EACH (const struct driver, driver, q.inventory->drivers)
        APPEND(q.arena, inventory->drivers, gv_same(driver->id, id) ? *spare : *driver);
    q.inventory = inventory;
    return q;
}

/* A spare's path is the user's with one change, so only one can be applied, and before all else. */
static void mend_shadow(struct mended *mended, gatherer *gather)
{
    const struct inquiry *q = mended->q;
    const struct evidence *e = mended->e;
    EACH (const struct standing, runtime, e->standings) {
        const struct driver *spare = better_copy(q, e, runtime), *wrong = runtime->driver;
        if (!spare || !spare->library_path ||
            !try_repair(mended, with_spare(*q, wrong->id, spare), spare->library_path, gather))
            continue;
        gv_notify(q->arena, &mended->notices, TOPIC_LAYER, LEVEL_WARNING,
                  "%s finds no GPU, and shadows %s; the checks pass with that one, so %s is "
                  "changed to give it; remove the first, or change your setting likewise",
                  wrong->library, spare->library, gv_library_path_name(&q->speller));
        return;
    }
}

/* ---- A library off the path ---- */

static void mend_lack(struct mended *mended, const struct driver *driver, gatherer *gather)
{
    const struct inquiry *q = mended->q;
    const char *name = gv_library_path_name(&q->speller), *separator = separator_of(q);
    const struct variable *amend = gv_variable(q->amends, name);
    text_list path = gv_split(q->arena, amend ? amend->value : gv_inherited(q, name), *separator);
    size_t before = path.count;
    EACH (const char *const, folder, driver->found_in) gv_add_once(q->arena, &path, *folder);
    if (path.count > before && try_repair(mended, *q, gv_join(q->arena, path, separator), gather))
        gv_notify(q->arena, &mended->notices, TOPIC_LAYER, LEVEL_WARNING,
                  "%s needs %s, which is off the library path; the checks pass with %s added to "
                  "%s, so that is applied; add it yourself for other launches",
                  gv_base_name(driver->library), gv_join(q->arena, driver->lacks, " and "),
                  gv_join(q->arena, driver->found_in, separator), name);
}

static bool is_needed(const struct inquiry *q, const struct evidence *e,
                      const struct driver *driver)
{
    return driver->form != FORM_NATIVE || !q->has_engine ||
           (gv_api(driver->api)->loader && gv_backend_for(e, driver->api));
}

struct mended gv_mend_library_path(const struct inquiry *q, const struct evidence *e,
                                   gatherer *gather)
{
    struct mended mended = {q, e, {0}};
    mend_shadow(&mended, gather);
    EACH (const struct driver, driver, q->inventory->drivers)
        if (driver->found_in.count && is_needed(q, e, driver)) mend_lack(&mended, driver, gather);
    return mended;
}

const struct evidence *gv_with_repairs(const struct mended *mended, const struct evidence *e)
{
    const struct inquiry *q = mended->q;
    struct revision revision = {0};
    EACH (const struct standing, runtime, e->standings) {
        struct standing shadow = *runtime;
        shadow.better_copy = better_copy(q, e, runtime);
        if (shadow.better_copy) APPEND(q->arena, revision.standings, shadow);
    }
    for (size_t i = 0; q->amends.count && i < e->routes.count; i++) {
        struct route route = e->routes.at[i];
        route.alone.setup.edits = gv_edited(q->arena, q->amends, route.alone.setup.edits);
        APPEND(q->arena, revision.routes, route);
    }
    e = gv_revised(q->arena, e, revision);
    struct evidence *carrying = q->amends.count ? gv_copy_of_evidence(q->arena, e) : NULL;
    if (!carrying) return e;
    carrying->variables.amends = gv_edited(q->arena, q->amends, e->variables.amends);
    carrying->notices = mended->notices;
    EACH (const struct notice, notice, e->notices) APPEND(q->arena, carrying->notices, *notice);
    return carrying;
}
