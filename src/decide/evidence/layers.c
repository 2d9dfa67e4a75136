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

static struct examiner after(struct examiner examiner, const struct exam *exam)
{
    examiner.q = gv_after(examiner.q, gv_worst(exam));
    return examiner;
}

/* All that the exam without layers is likely to ask for, so that it takes one round. */
static void ask_ahead(const struct inquiry *q, const struct exam *first)
{
    variable_list off = gv_layers_off(&q->speller, q->inventory->layers);
    gv_need(q, gv_order_with(q->arena, first->subject.order, off));
    EACH (const struct finding, finding, first->findings)
        if (finding->verdict.outcome.status != STATUS_OK)
            gv_need(q, gv_order_with(q->arena, finding->alone, off));
}

struct layered_exam gv_examine_with_layers(const struct examiner *examiner, layer_list off)
{
    const struct inquiry *q = examiner->q;
    const layer_list all = q->inventory->layers;
    size_t misses = q->needs->misses;
    struct layered_exam result = {examiner->examine(examiner, off), examiner->e->layers};
    struct exam *first = &result.exam;
    const struct verdict failure = *gv_worst(first);
    /* The child opens the driver's library itself, before any layer is there. */
    if (!gv_failed(failure.outcome.status) || !gv_harm(first) ||
        first->verdict.outcome.stage == STAGE_LOAD || !all.count)
        return result;
    const struct examiner again = after(*examiner, first);
    if (q->needs->misses > misses && gv_hung(&failure)) ask_ahead(again.q, first);
    if (q->needs->misses > misses) return result;

    misses = again.q->needs->misses;
    struct exam bare = again.examine(&again, all);
    if (again.q->needs->misses > misses && gv_hung(&failure) && !bare.verdict.trial)
        ask_ahead(again.q, first);
    /* What was not tried shows no harm, and that is no cure. */
    if (again.q->needs->misses > misses || bare.verdict.outcome.status == STATUS_UNTESTED)
        return result;
    if (gv_harm(&bare) >= gv_harm(first)) {
        first->verdict =
            gv_noted(q->arena, first->verdict, bare.verdict.trial, gv_worst(&bare)->outcome);
        return result;
    }
    layer_list guilty = find_guilty(&again, gv_harm(&bare));
    if (again.q->needs->misses > misses) return result;

    const struct examiner last = after(*examiner, &bare);
    layer_list bad = joined(q->arena, result.layers.off, guilty);
    struct exam cured = last.examine(&last, bad);
    bool is_proved = cured.verdict.trial && gv_harm(&cured) <= gv_harm(&bare);
    result = (struct layered_exam){is_proved ? cured : bare, {is_proved ? bad : all, failure}};
    EACH (struct finding, finding, result.exam.findings)
        finding->verdict = gv_following(q->arena, failure, finding->verdict);
    return result;
}

struct bad_layers gv_blame_layers(const struct inquiry *q, struct bad_layers known,
                                  struct verdict failure, layer_test *test, const void *subject)
{
    const layer_list all = q->inventory->layers;
    if (known.off.count == all.count || !test(q, subject, all)) return known;
    layer_list guilty = {0};
    const struct inquiry *again = gv_after(q, &failure);
    EACH (const struct layer, layer, all) {
        layer_list others = joined(q->arena, known.off, all_but(q, layer));
        if (others.count < all.count && !test(again, subject, others))
            APPEND(q->arena, guilty, *layer);
    }
    return (struct bad_layers){guilty.count ? joined(q->arena, known.off, guilty) : all, failure};
}
