#include "decide/evidence/layers.h"

static layer_list all_but(const struct inquiry *q, const struct layer *spared)
{
    layer_list layers = {0};
    EACH (const struct layer, layer, q->inventory->layers)
        if (layer != spared) APPEND(q->arena, layers, *layer);
    return layers;
}

static layer_list joined(struct arena *arena, layer_list first, layer_list more)
{
    layer_list both = {0};
    EACH (const struct layer, layer, first) APPEND(arena, both, *layer);
    EACH (const struct layer, layer, more) {
        bool known = false;
        EACH (const struct layer, other, first)
            known |= other->name == layer->name && other->manifest == layer->manifest;
        if (!known) APPEND(arena, both, *layer);
    }
    return both;
}

static const struct verdict *first_failure(const struct exam *exam)
{
    EACH (const struct finding, finding, exam->findings)
        if (gv_failed(finding->verdict.outcome.status)) return &finding->verdict;
    return &exam->verdict;
}

/* Each layer is tried as the only one, which also finds two that are each at fault. */
static layer_list find_guilty(const struct examiner *examiner, size_t harm_without)
{
    const struct inquiry *q = examiner->q;
    layer_list guilty = {0};
    EACH (const struct layer, layer, q->inventory->layers) {
        struct exam exam = examiner->examine(examiner, all_but(q, layer));
        if (gv_harm(&exam) > harm_without) APPEND(q->arena, guilty, *layer);
    }
    return guilty.count ? guilty : q->inventory->layers; /* they fail only together */
}

struct layered_exam gv_examine_with_layers(const struct examiner *examiner, layer_list off)
{
    const struct inquiry *q = examiner->q;
    size_t misses = q->needs->misses;
    struct layered_exam result = {examiner->examine(examiner, off), examiner->e->layers};
    struct exam *first = &result.exam;
    /* The child opens the driver's library itself, before any layer is there. */
    if (q->needs->misses > misses || !gv_harm(first) ||
        first->verdict.outcome.stage == STAGE_LOAD || !q->inventory->layers.count)
        return result;

    struct exam bare = examiner->examine(examiner, q->inventory->layers);
    /* What was not tried shows no harm, and that is no cure. */
    if (q->needs->misses > misses || bare.verdict.outcome.status == STATUS_UNTESTED) return result;
    if (gv_harm(&bare) >= gv_harm(first)) {
        first->verdict =
            gv_noted(q->arena, first->verdict, bare.verdict.trial, first_failure(&bare)->outcome);
        return result;
    }
    layer_list guilty = find_guilty(examiner, gv_harm(&bare));
    if (q->needs->misses > misses) return result;

    result.layers =
        (struct bad_layers){joined(q->arena, result.layers.off, guilty), *first_failure(first)};
    result.exam = examiner->examine(examiner, result.layers.off);
    EACH (struct finding, finding, result.exam.findings)
        finding->verdict = gv_following(q->arena, result.layers.verdict, finding->verdict);
    return result;
}
