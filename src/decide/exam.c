#include "decide/exam.h"

#include "decide/masks.h"

/* Where a listing cannot say how many devices there are, this many are asked for in one round. */
enum { SEARCH_BATCH = 4, LISTING_HARM = 1 << 20 };

struct exam gv_exam_of(struct decision *d, const struct standing *standing, enum action action)
{
    struct exam exam = {.api = standing->api, .order.action = action};
    if (action == ACTION_CHECK)
        exam.order.checks =
            gv_checks_for(d->arena, d->request, &d->inventory->program, standing->driver);
    APPEND(d->arena, exam.order.drivers, standing->driver->id);
    return exam;
}

static struct order with_own_edits(struct decision *d, const struct exam *exam)
{
    struct order order = exam->order;
    order.setup.edits = gv_edited(d->arena, order.setup.edits, (variable_list){0});
    return order;
}

static struct order under_mask(struct decision *d, const struct exam *exam, int position)
{
    struct order order = with_own_edits(d, exam);
    position_list keep = {.at = &position, .count = position >= 0};
    if (exam->vulkan_indices.count)
        gv_set(d->arena, &order.setup.edits, VULKAN_MASK, exam->vulkan_indices.at[position]);
    else
        gv_mask(d, exam->api, exam->needs_rocr, keep, &order.setup.edits);
    return order;
}

/* For an API without a mask, a fresh child that touches no other device has to do. */
static struct order unmasked(struct decision *d, const struct exam *exam, int position)
{
    struct order order = exam->order;
    APPEND(d->arena, order.only, gv_index_tag(d->arena, position));
    return order;
}

static struct order alone_order(struct decision *d, const struct exam *exam,
                                const struct sighting *seen, size_t company)
{
    if (seen->index < 0 && seen->token && exam->api->mask.name) {
        struct order order = with_own_edits(d, exam);
        gv_set(d->arena, &order.setup.edits, exam->api->mask.name, seen->token);
        return order;
    }
    if (company == 1) return exam->order;
    if (exam->vulkan_indices.count || gv_can_mask(d, exam->api))
        return under_mask(d, exam, seen->index);
    return unmasked(d, exam, seen->index);
}

const struct sighting *gv_checked_alone(struct decision *d, const struct trial *trial)
{
    if (trial->outcome.status != STATUS_OK) return NULL;
    EACH (const struct sighting, seen, trial->sightings)
        if (trial->order.action == ACTION_LIST ? seen->index == 0
                                               : gv_order_checks(d->arena, &trial->order, seen))
            return seen;
    return NULL;
}

static void adopt_checks(struct decision *d, struct finding *finding, const struct trial *trial,
                         const struct sighting *seen)
{
    finding->seen.pinned = seen->pinned;
    finding->seen.offers_host_compute = seen->offers_host_compute;
    finding->seen.host_compute = seen->host_compute;
    gv_settle(d, &finding->verdict, trial, seen->outcome);
}

/* A device may have failed because of a sibling, or never have had its turn. */
static void check_alone(struct decision *d, const struct exam *exam, struct finding *finding)
{
    const struct trial *trial = gv_need(d, &finding->alone);
    const struct sighting *seen = trial ? gv_checked_alone(d, trial) : NULL;
    if (seen && !gv_same(gv_tag(d->arena, seen), gv_tag(d->arena, &finding->seen))) {
        /* The mask does not count as this listing does. */
        finding->alone = unmasked(d, exam, finding->position);
        trial = gv_need(d, &finding->alone);
        seen = trial ? gv_checked_alone(d, trial) : NULL;
    }
    if (seen)
        adopt_checks(d, finding, trial, seen);
    else if (trial && gv_failed(trial->outcome.status))
        gv_settle(d, &finding->verdict, trial, trial->outcome);
}

static void take_findings(struct decision *d, struct exam *exam, const struct trial *trial)
{
    /* Slices that are known but not listed lie outside a mask that the user set. */
    bool masked = gv_user_mask(d, exam->api) != NULL;
    int position = 0;
    EACH (const struct sighting, seen, trial->sightings) {
        if (seen->index < 0 && masked) continue;
        struct finding finding = {.seen = *seen, .listed = true, .position = position++};
        if (seen->index >= 0) finding.seen.index = finding.position;
        finding.alone = alone_order(d, exam, &finding.seen, trial->sightings.count);
        adopt_checks(d, &finding, trial, seen);

        struct outcome outcome = seen->outcome;
        bool missed_its_turn = outcome.status == STATUS_UNTESTED && !outcome.detail;
        bool had_fresh_child = finding.position == 0 && finding.alone.only.count;
        if (exam->order.action == ACTION_CHECK && !had_fresh_child &&
            (missed_its_turn || gv_failed(outcome.status)))
            check_alone(d, exam, &finding);
        APPEND(d->arena, exam->findings, finding);
    }
}

/* Adds whatever a mask for this position shows. False if it shows nothing, or is yet to be tried.
 */
static bool find_under_mask(struct decision *d, struct exam *exam, int position)
{
    struct finding finding = {.position = position, .alone = under_mask(d, exam, position)};
    const struct trial *trial = gv_need(d, &finding.alone);
    if (!trial) return false;
    enum status status = trial->outcome.status;
    if ((status == STATUS_NO_DEVICES || status == STATUS_UNTESTED) && !exam->vulkan_indices.count)
        return false;
    const struct sighting *seen = gv_checked_alone(d, trial);
    struct outcome outcome = seen ? seen->outcome : trial->outcome;
    if (outcome.status == STATUS_NO_DEVICES)
        outcome = (struct outcome){STATUS_UNSUPPORTED, .detail = "ggml does not list it"};
    finding.listed = seen != NULL;
    finding.seen = seen ? *seen : (struct sighting){.api = exam->api->name};
    if (!seen) finding.seen.name = gv_format(d->arena, "%s device %d", exam->api->name, position);
    finding.seen.label = NULL; /* it was first, being alone */
    gv_settle(d, &finding.verdict, trial, outcome);
    APPEND(d->arena, exam->findings, finding);
    return true;
}

static bool survives_hiding_all(struct decision *d, struct exam *exam)
{
    struct order order = under_mask(d, exam, -1);
    const struct trial *trial = gv_need(d, &order);
    if (!trial) return false;
    gv_note(d, &exam->verdict, trial, trial->outcome);
    exam->mask_cures = trial->outcome.status == STATUS_NO_DEVICES;
    if (exam->mask_cures || exam->needs_rocr || !gv_is_api(exam->api, "hip") || gv_on_windows(d))
        return exam->mask_cures;
    exam->needs_rocr = true;
    return survives_hiding_all(d, exam);
}

/* The listing failed. If it stops failing when everything is masked, a device is to blame. */
static void search_under_masks(struct decision *d, struct exam *exam)
{
    if (!gv_can_mask(d, exam->api) || !survives_hiding_all(d, exam)) {
        exam->needs_rocr = false;
        return;
    }
    int limit = (int)gv_mask_limit(d, exam->api), position = 0;
    while (position < limit && find_under_mask(d, exam, position)) position++;
    struct order last = under_mask(d, exam, position);
    if (position < limit && !gv_find_trial(d->survey, &last)) {
        for (int ahead = position + 1; ahead < limit && ahead < 2 * position + SEARCH_BATCH;
             ahead++) {
            struct order order = under_mask(d, exam, ahead);
            gv_need(d, &order);
        }
    }
    EACH (const struct finding, finding, exam->findings)
        if (finding->listed) exam->verdict.outcome = (struct outcome){.status = STATUS_OK};
    if (exam->verdict.outcome.status != STATUS_OK) exam->findings.count = 0;
}

void gv_examine(struct decision *d, struct exam *exam)
{
    const struct trial *trial = gv_need(d, &exam->order);
    if (!trial) return;
    gv_settle(d, &exam->verdict, trial, trial->outcome);
    if (!d->ggml_version) d->ggml_version = trial->ggml_version;

    enum status status = trial->outcome.status;
    size_t expected = exam->vulkan_indices.count;
    bool cannot_load = trial->outcome.stage == STAGE_LOAD && !gv_fatal(status);
    if (status == STATUS_OK && (!expected || expected == trial->sightings.count)) {
        take_findings(d, exam, trial);
    } else if (status == STATUS_UNTESTED || cannot_load) {
        return;
    } else if (expected) {
        for (size_t i = 0; i < expected && trial->outcome.stage != STAGE_LOAD; i++)
            find_under_mask(d, exam, (int)i);
    } else if (gv_failed(status) || status == STATUS_BUSY) {
        search_under_masks(d, exam);
    }
}

static bool is_harm(enum status status)
{
    return gv_fatal(status) || status == STATUS_WRONG_RESULT || status == STATUS_ERROR;
}

size_t gv_harm(const struct exam *exam)
{
    size_t harm = !exam->findings.count && is_harm(exam->verdict.outcome.status) ? LISTING_HARM : 0;
    EACH (const struct finding, finding, exam->findings)
        harm += is_harm(finding->verdict.outcome.status);
    return harm;
}
