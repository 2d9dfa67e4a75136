#include "decide/positions.h"

#include "decide/choice.h"

#include <string.h>

static bool is_counted(const struct route *route)
{
    return route->backend && (route->ggml_kind != KIND_NPU || route->api->label);
}

bool gv_is_nameable(const struct route *route)
{
    return route->label && is_counted(route);
}

/* Backends as they load, then by number. */
static int compare(const struct route *a, const char *a_label, const struct route *b,
                   const char *b_label)
{
    if (a->backend != b->backend) return a->backend < b->backend ? -1 : 1;
    size_t a_size = strlen(a_label), b_size = strlen(b_label);
    return a_size == b_size ? strcmp(a_label, b_label) : a_size < b_size ? -1 : 1;
}

static int by_label(const void *x, const void *y)
{
    const struct route *a = *(struct route *const *)x, *b = *(struct route *const *)y;
    return compare(a, a->label, b, b->label);
}

static int by_user_label(const void *x, const void *y)
{
    const struct route *a = *(struct route *const *)x, *b = *(struct route *const *)y;
    return compare(a, a->user_label, b, b->user_label);
}

route_list gv_chosen_in_llama_order(struct decision *d)
{
    route_list chosen = {0};
    EACH (struct route *, route, d->routes)
        if ((*route)->selected && gv_is_nameable(*route)) APPEND(d->arena, chosen, *route);
    return gv_sort_by(chosen, by_label);
}

/* What llama.cpp takes without gpuvet: each GPU once, and integrated ones if it has no other. */
static route_list taken_unaided(struct decision *d)
{
    route_list listed = {0}, others = {0}, integrated = {0};
    EACH (struct route *, route, d->routes)
        if ((*route)->user_label && is_counted(*route) && gv_surely_loaded(d, *route))
            APPEND(d->arena, listed, *route);
    gv_sort_by(listed, by_user_label);
    if (d->llama.takes_all) return listed;
    EACH (struct route *, route, listed) {
        route_list *taken = (*route)->ggml_kind == KIND_INTEGRATED ? &integrated : &others;
        bool repeated = false;
        EACH (struct route *, earlier, *taken) repeated |= (*earlier)->device == (*route)->device;
        if (!repeated) APPEND(d->arena, *taken, *route);
    }
    return others.count ? others : integrated;
}

struct counts {
    route_list before, after;
    bool lost_driver; /* whose devices gpuvet never saw, and the user may have */
    bool lost_route;
};

static bool has_moved(const struct decision *d, const struct counts *counts, uint64_t position)
{
    /* Of another program gpuvet knows what it hides, but not how the rest is counted. */
    if (!d->knows_ggml) return counts->lost_route || counts->lost_driver;
    bool was_there = position < counts->before.count;
    if (position >= counts->after.count) return was_there || counts->lost_driver;
    return was_there && counts->before.at[position]->device != counts->after.at[position]->device;
}

/* llama-bench takes several values. */
static bool main_gpu_has_moved(struct decision *d, const struct counts *counts)
{
    text_list values = gv_split(d->arena, d->llama.main_gpu, ',');
    uint64_t position;
    EACH (const char *, value, values)
        if (gv_parse_number(*value, &position) && has_moved(d, counts, position)) return true;
    return false;
}

static bool a_share_has_moved(const struct decision *d, const struct counts *counts,
                              const char *share)
{
    for (uint64_t position = 0; !gv_empty(share); position++) {
        size_t size = strcspn(share, ",/;");
        if (strspn(share, "0.") < size && has_moved(d, counts, position)) return true;
        share += size + strspn(share + size, ",/;");
    }
    return false;
}

static void warn(struct decision *d, const char *flag, const char *value, route_list now)
{
    text_list places = {0};
    EACH (struct route *, route, now)
        APPEND(
            d->arena, places,
            gv_format(d->arena, "%d is %s", (int)(route - now.at), (*route)->device->facts.name));
    gv_tell(d, LEVEL_WARNING,
            "%s %s counts devices by position, and the list of devices has changed%s%s; it is "
            "passed on as it is, so make it fit",
            flag, value, now.count ? ": now " : "", gv_join(d->arena, places, ", "));
}

void gv_warn_of_positions(struct decision *d)
{
    /* With a list of the user's own, the positions are those in that list. */
    if (d->llama.devices || (!d->llama.main_gpu && !d->llama.tensor_split && !d->llama.fit_target))
        return;
    struct counts counts = {.before = taken_unaided(d), .after = gv_chosen_in_llama_order(d)};
    EACH (const struct standing, standing, d->standings) counts.lost_driver |= standing->hidden;
    EACH (struct route *, route, d->routes)
        counts.lost_route |= (*route)->hidden && (*route)->native_kind != KIND_SOFTWARE;
    if (main_gpu_has_moved(d, &counts)) warn(d, "--main-gpu", d->llama.main_gpu, counts.after);
    /* A single margin is for every device. */
    const char *margins = d->llama.fit_target;
    if (margins && strpbrk(margins, ",/") && a_share_has_moved(d, &counts, margins))
        warn(d, "--fit-target", margins, counts.after);
    if (a_share_has_moved(d, &counts, d->llama.tensor_split))
        warn(d, "--tensor-split", d->llama.tensor_split, counts.after);
}
