#include "decide/layers.h"

#include "decide/masks.h"

variable_list gv_layer_edits(struct decision *d)
{
    variable_list edits = {0};
    EACH (const struct layer *, layer, d->layers_off) gv_turn_off_layer(d, *layer, &edits);
    return edits;
}

static bool is_off(const struct decision *d, const struct layer *layer)
{
    EACH (const struct layer *, off, d->layers_off)
        if (*off == layer) return true;
    return false;
}

static variable_list all_off_but(struct decision *d, const struct layer *spared)
{
    variable_list edits = {0};
    EACH (const struct layer, layer, d->inventory->layers)
        if (layer != spared) gv_turn_off_layer(d, layer, &edits);
    return edits;
}

static const struct verdict *first_failure(const struct exam *exam)
{
    EACH (const struct finding, finding, exam->findings)
        if (gv_failed(finding->verdict.outcome.status)) return &finding->verdict;
    return &exam->verdict;
}

/* Each layer is tried as the only one, which also finds two that are each at fault. */
static void find_guilty(struct decision *d, const struct standing *icd, size_t harm_without,
                        examiner *examine)
{
    size_t before = d->misses, found = 0;
    EACH (const struct layer, layer, d->inventory->layers) {
        struct exam exam = examine(d, icd, all_off_but(d, layer));
        if (gv_harm(&exam) <= harm_without) continue;
        found++;
        if (!is_off(d, layer)) APPEND(d->arena, d->layers_off, layer);
    }
    if (found || d->misses > before) return;
    EACH (const struct layer, layer, d->inventory->layers) /* they fail only together */
        if (!is_off(d, layer)) APPEND(d->arena, d->layers_off, layer);
}

static void keep_evidence(struct decision *d, const struct verdict *earlier,
                          struct verdict *verdict)
{
    attempt_list attempts = {0};
    EACH (const struct attempt, attempt, earlier->attempts) APPEND(d->arena, attempts, *attempt);
    EACH (const struct attempt, attempt, verdict->attempts) APPEND(d->arena, attempts, *attempt);
    verdict->attempts = attempts;
}

static struct exam examine_without_guilty(struct decision *d, const struct standing *icd,
                                          struct exam first, examiner *examine)
{
    size_t before = d->misses;
    struct exam bare = examine(d, icd, all_off_but(d, NULL));
    /* What was not tried shows no harm, and that is no cure. */
    if (d->misses > before || bare.verdict.outcome.status == STATUS_UNTESTED) return first;
    if (gv_harm(&bare) >= gv_harm(&first)) {
        gv_note(d, &first.verdict, bare.verdict.trial, first_failure(&bare)->outcome);
        return first;
    }
    find_guilty(d, icd, gv_harm(&bare), examine);
    if (d->misses > before) return first;

    d->layer_verdict = *first_failure(&first);
    struct exam cured = examine(d, icd, gv_layer_edits(d));
    EACH (struct finding, finding, cured.findings)
        keep_evidence(d, &d->layer_verdict, &finding->verdict);
    return cured;
}

struct exam gv_examine_with_layers(struct decision *d, const struct standing *icd,
                                   variable_list edits, examiner *examine)
{
    size_t before = d->misses;
    struct exam exam = examine(d, icd, edits);
    /* The child opens the driver's library itself, before any layer is there. */
    bool failed_before_layers = exam.verdict.outcome.stage == STAGE_LOAD;
    if (d->misses == before && gv_harm(&exam) && !failed_before_layers &&
        d->inventory->layers.count)
        exam = examine_without_guilty(d, icd, exam, examine);
    return exam;
}
