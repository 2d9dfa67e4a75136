/* A device's kind and memory, settled once from all its routes and the OS. */
#include "decide/rules.h"

/* How far a statement about a device's kind is believed. */
enum weight { HEARSAY = 1, HINT, STATED, SYSTEM, RULE };

struct vote {
    enum kind kind;
    enum weight weight;
    const char *source;
};
typedef LIST(struct vote) vote_list;

static enum weight native_weight(const struct route *route)
{
    if (route->native_kind == KIND_SOFTWARE || route->native_kind == KIND_NPU) return STATED;
    if (route->seen.translated) return HEARSAY;
    /* OpenCL says only whether memory is unified. Old HIP calls everything discrete. */
    if (gv_is_api(route->api, "opencl")) return HINT;
    return gv_is_api(route->api, "hip") && route->native_kind == KIND_DISCRETE ? HEARSAY : STATED;
}

static vote_list gather_votes(struct decision *d, const struct device *device)
{
    vote_list votes = {0};
    EACH (const struct rule, rule, d->rules)
        if (rule->kind && gv_rule_fits_device(d, rule, device))
            APPEND(d->arena, votes,
                   (struct vote){rule->kind, RULE, gv_format(d->arena, "rule %s", rule->name)});
    if (device->adapter && device->adapter->kind)
        APPEND(d->arena, votes, (struct vote){device->adapter->kind, SYSTEM, "the system"});
    EACH (struct route *, each, device->routes) {
        const struct route *route = *each;
        if (route->native_kind)
            APPEND(d->arena, votes,
                   (struct vote){route->native_kind, native_weight(route), route->seen.api});
        /* ggml has no word for software, and most of its history none for integrated. */
        if (route->ggml_kind && route->ggml_kind != route->native_kind)
            APPEND(d->arena, votes,
                   (struct vote){route->ggml_kind,
                                 route->ggml_kind == KIND_DISCRETE ? HEARSAY : STATED,
                                 gv_format(d->arena, "ggml's %s backend", route->seen.api)});
    }
    return votes;
}

static const char *sources_of(struct decision *d, vote_list votes, enum kind kind)
{
    text_list sources = {0};
    EACH (const struct vote, vote, votes)
        if (vote->kind == kind) gv_add_once(d->arena, &sources, vote->source);
    return gv_join(d->arena, sources, ", ");
}

static void settle_kind(struct decision *d, struct device *device)
{
    struct plan_device *facts = &device->facts;
    vote_list votes = gather_votes(d, device);
    struct vote best = {KIND_DISCRETE, 0, NULL};
    /* Among equals "discrete" loses, as it is what a driver says when it does not know. The user's
     * rules come last, and win. */
    EACH (const struct vote, vote, votes)
        if (vote->weight > best.weight ||
            (vote->weight == best.weight && (vote->weight == RULE || vote->kind > best.kind)))
            best = *vote;
    facts->kind = best.kind;

    const char *word = gv_kind_words[best.kind];
    APPEND(d->arena, facts->evidence,
           best.source
               ? gv_format(d->arena, "%s, according to %s", word, sources_of(d, votes, best.kind))
               : "taken to be discrete, since nothing says what it is");
    for (enum kind other = KIND_DISCRETE; other <= KIND_SOFTWARE; other++) {
        const char *sources = other == best.kind ? NULL : sources_of(d, votes, other);
        if (!gv_empty(sources))
            APPEND(d->arena, facts->evidence,
                   gv_format(d->arena, "overruled: %s, according to %s", gv_kind_words[other],
                             sources));
    }
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* An integrated GPU's driver may count only what firmware set aside, and takes the page cache for
 * memory in use. */
static void count_shared_memory(struct decision *d, struct device *device)
{
    struct plan_device *facts = &device->facts;
    const struct adapter *adapter = device->adapter;
    uint64_t host = d->inventory->memory_bytes, set_aside = adapter ? adapter->vram_bytes : 0;
    uint64_t gtt = adapter ? smaller(adapter->gtt_bytes, host ? host : UINT64_MAX) : 0;
    if (gtt && set_aside + gtt > facts->memory_bytes) {
        facts->memory_bytes = set_aside + gtt;
        APPEND(d->arena, facts->evidence,
               "its memory counts the host memory that it may map (GTT)");
    } else if (!facts->memory_bytes && host) {
        facts->memory_bytes = host;
        APPEND(d->arena, facts->evidence, "no driver gives its memory, so that is the host's");
    }
    if (d->inventory->available_bytes)
        facts->free_bytes = smaller(facts->memory_bytes, d->inventory->available_bytes + set_aside);
}

static void settle_memory(struct decision *d, struct device *device)
{
    struct plan_device *facts = &device->facts;
    EACH (struct route *, route, device->routes) {
        if (!facts->memory_bytes) facts->memory_bytes = (*route)->seen.memory_bytes;
        if (!facts->free_bytes) facts->free_bytes = (*route)->seen.free_bytes;
    }
    facts->host_memory.shared = facts->kind != KIND_DISCRETE;
    if (device->routes.count && device->routes.at[0]->seen.partition) return;
    if (facts->kind == KIND_INTEGRATED)
        count_shared_memory(d, device);
    else if (!facts->memory_bytes && device->adapter)
        facts->memory_bytes = device->adapter->vram_bytes;
}

void gv_settle_facts(struct decision *d)
{
    EACH (struct device *, device, d->devices) {
        settle_kind(d, *device);
        settle_memory(d, *device);
    }
}
