#include "decide/evidence/facts.h"

#include "decide/evidence/rules.h"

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
    if (route->api->kinds == KNOWS_UNIFIED_MEMORY) return HINT;
    return route->api->kinds == MAY_SAY_DISCRETE && route->native_kind == KIND_DISCRETE ? HEARSAY
                                                                                        : STATED;
}

static vote_list gather_votes(const struct inquiry *q, const struct device *device)
{
    vote_list votes = {0};
    EACH (const struct rule, rule, q->rules)
        if (rule->kind && gv_rule_fits_device(q, rule, device))
            APPEND(q->arena, votes,
                   (struct vote){rule->kind, RULE, gv_format(q->arena, "rule %s", rule->name)});
    if (device->adapter && device->adapter->kind)
        APPEND(q->arena, votes, (struct vote){device->adapter->kind, SYSTEM, "the system"});
    EACH_ROUTE (route, device->routes) {
        if (route->native_kind)
            APPEND(q->arena, votes,
                   (struct vote){route->native_kind, native_weight(route), route->seen.api});
        /* ggml has no word for software, and most of its history none for integrated. */
        if (route->ggml_kind && route->ggml_kind != route->native_kind)
            APPEND(q->arena, votes,
                   (struct vote){route->ggml_kind,
                                 route->ggml_kind == KIND_DISCRETE ? HEARSAY : STATED,
                                 gv_format(q->arena, "ggml's %s backend", route->seen.api)});
    }
    return votes;
}

static const char *sources_of(const struct inquiry *q, vote_list votes, enum kind kind)
{
    text_list sources = {0};
    EACH (const struct vote, vote, votes)
        if (vote->kind == kind) gv_add_once(q->arena, &sources, vote->source);
    return gv_join(q->arena, sources, ", ");
}

static void settle_kind(const struct inquiry *q, struct device *device)
{
    struct plan_device *facts = &device->facts;
    vote_list votes = gather_votes(q, device);
    struct vote best = {KIND_DISCRETE, 0, NULL};
    /* Among equals "discrete" loses, as it is what a driver says when it does not know. The user's
     * rules come last, and win. */
    EACH (const struct vote, vote, votes)
        if (vote->weight > best.weight ||
            (vote->weight == best.weight && (vote->weight == RULE || vote->kind > best.kind)))
            best = *vote;
    facts->kind = best.kind;

    const char *word = gv_kind_words[best.kind];
    APPEND(q->arena, facts->evidence,
           best.source
               ? gv_format(q->arena, "%s, according to %s", word, sources_of(q, votes, best.kind))
               : "taken to be discrete, since nothing says what it is");
    for (enum kind other = KIND_DISCRETE; other <= KIND_SOFTWARE; other++) {
        const char *sources = other == best.kind ? NULL : sources_of(q, votes, other);
        if (!gv_empty(sources))
            APPEND(q->arena, facts->evidence,
                   gv_format(q->arena, "overruled: %s, according to %s", gv_kind_words[other],
                             sources));
    }
}

static uint64_t smaller(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* An integrated GPU's driver may count only what firmware set aside, and takes the page cache for
 * memory in use. */
static void count_shared_memory(const struct inquiry *q, struct device *device)
{
    struct plan_device *facts = &device->facts;
    const struct adapter *adapter = device->adapter;
    uint64_t host = q->inventory->memory_bytes, set_aside = adapter ? adapter->vram_bytes : 0;
    uint64_t gtt = adapter ? smaller(adapter->gtt_bytes, host ? host : UINT64_MAX) : 0;
    if (gtt && set_aside + gtt > facts->memory_bytes) {
        facts->memory_bytes = set_aside + gtt;
        APPEND(q->arena, facts->evidence,
               "its memory counts the host memory that it may map (GTT)");
    } else if (!facts->memory_bytes && host) {
        facts->memory_bytes = host;
        APPEND(q->arena, facts->evidence, "no driver gives its memory, so that is the host's");
    }
    if (q->inventory->available_bytes)
        facts->free_bytes = smaller(facts->memory_bytes, q->inventory->available_bytes + set_aside);
}

static void settle_memory(const struct inquiry *q, struct device *device)
{
    struct plan_device *facts = &device->facts;
    EACH_ROUTE (route, device->routes) {
        if (!facts->memory_bytes) facts->memory_bytes = route->seen.memory_bytes;
        if (!facts->free_bytes) facts->free_bytes = route->seen.free_bytes;
    }
    facts->host_memory.shared = facts->kind != KIND_DISCRETE;
    if (device->routes.count && device->routes.at[0]->seen.partition) return;
    if (facts->kind == KIND_INTEGRATED)
        count_shared_memory(q, device);
    else if (!facts->memory_bytes && device->adapter)
        facts->memory_bytes = device->adapter->vram_bytes;
}

struct plan_device gv_settled_facts(const struct inquiry *q, const struct device *device)
{
    struct device settled = *device;
    settle_kind(q, &settled);
    settle_memory(q, &settled);
    return settled.facts;
}
