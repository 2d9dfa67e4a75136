#include "decide/evidence/gather.h"

#include "decide/evidence/adapters.h"
#include "decide/evidence/bundle.h"
#include "decide/evidence/facts.h"
#include "decide/evidence/identity.h"
#include "decide/evidence/library_path.h"
#include "decide/evidence/listings.h"
#include "decide/evidence/rules.h"
#include "decide/evidence/user_masks.h"
#include "decide/evidence/variables.h"

#include <stdlib.h>
#include <string.h>

enum { LATER_THAN_ANY_API = 1000 };

static int rank_of(const struct inquiry *q, const struct route *route)
{
    const struct program *program = &q->inventory->program;
    int rank = (int)route->api->rank;
    EACH (const char *, api, q->request->apis)
        if (gv_same(*api, route->seen.api)) rank = (int)(api - q->request->apis.at);
    /* A program that can be told its devices can be made to load a plugin; another cannot. */
    bool doubtful = q->has_engine
                        ? !gv_surely_loaded(q, route) && !q->intent.is_steerable
                        : program->apis.count && !gv_list_has(program->apis, route->seen.api);
    return doubtful ? rank + LATER_THAN_ANY_API : rank;
}

static int compare_texts(const char *a, const char *b)
{
    return strcmp(gv_text_or(a, ""), gv_text_or(b, ""));
}

/* No listing's order affects this one, where devices differ at all. */
static int by_preference(const void *x, const void *y)
{
    const struct route *a = x, *b = y;
    int order = gv_compare_routes(a, b);
    if (!order) order = compare_texts(a->seen.pci, b->seen.pci);
    if (!order) order = compare_texts(a->seen.uuid, b->seen.uuid);
    if (!order) order = compare_texts(a->seen.name, b->seen.name);
    return order ? order : a->position - b->position;
}

static void apply_user_masks(const struct inquiry *q, struct evidence *e)
{
    api_list apis = gv_apis();
    EACH (const struct api, api, apis) {
        struct allotment allotment = gv_allotment(q, e, api);
        if (allotment.doubt) gv_warn(q->arena, &e->notices, "%s", allotment.doubt);
        EACH (const size_t, number, allotment.others) {
            struct device *device = &e->devices.at[*number];
            device->outside_mask = gv_text_or(device->outside_mask, allotment.mask);
            EACH_ROUTE (route, device->routes)
                e->routes.at[route->number].verdict.outcome =
                    (struct outcome){STATUS_MASKED, .detail = allotment.mask};
        }
    }
}

static struct evidence *gather(const struct inquiry *q)
{
    struct evidence *e = NEW(q->arena, struct evidence);
    if (!e) return NULL;
    *e = gv_read_listings(q);
    if (gv_waiting(q)) return NULL;

    EACH (struct route, route, e->routes) {
        *route = gv_with_habits(q, *route);
        route->rank = rank_of(q, route);
    }
    /* Merging can depend on the order in which routes are met, so that is fixed first. */
    if (e->routes.count) qsort(e->routes.at, e->routes.count, sizeof *e->routes.at, by_preference);
    EACH (struct route, route, e->routes) route->number = (size_t)(route - e->routes.at);

    e->devices = gv_identify_devices(q, e);
    device_list unlisted = gv_unlisted_devices(q, e);
    EACH (const struct device, device, unlisted) APPEND(q->arena, e->devices, *device);
    if (gv_waiting(q)) return NULL;
    EACH (struct device, device, e->devices) {
        device->number = (size_t)(device - e->devices.at);
        EACH_ROUTE (route, device->routes) e->routes.at[route->number].device = device;
    }

    EACH (struct standing, standing, e->standings)
        standing->verdict.outcome = gv_outcome_given_permissions(q, e, standing);
    EACH (struct device, device, e->devices) device->facts = gv_settled_facts(q, device);
    EACH (struct standing, standing, e->standings)
        standing->verdict.outcome = gv_outcome_given_vendors(q, e, standing);
    EACH (struct route, route, e->routes) *route = gv_as_admitted(q, gv_with_denials(q, *route));
    apply_user_masks(q, e);
    return gv_waiting(q) ? NULL : e;
}

const struct evidence *gv_gather_evidence(const struct inquiry *q)
{
    const struct evidence *e = gather(q);
    if (!e) return NULL;
    const struct mended mended = gv_mend_library_path(q, e, gather);
    if (gv_waiting(q)) return NULL;
    e = gv_with_repairs(&mended, gv_with_variables_judged(mended.q, mended.e, gather));
    return gv_waiting(q) ? NULL : e;
}
