#include "decide/evidence/exam.h"

#include "model/checks.h"

/* Where a listing cannot say how many devices there are, this many are asked for in one round. */
enum { SEARCH_BATCH = 4, BATCH_AFTER_HANG = 16, LISTING_HARM = 1 << 20 };

struct subject gv_subject_of(const struct inquiry *q, const struct standing *standing)
{
    const struct driver *driver = standing->driver;
    struct subject subject = {.api = standing->api, .is_framework = driver->form == FORM_FRAMEWORK};
    APPEND(q->arena, subject.order.drivers, driver->id);
    if (q->intent.computes_nothing) return subject;
    if (gv_is_backend(driver) ? gv_is_host_api(driver->api)
                              : q->has_engine || driver->form == FORM_ADAPTERS)
        return subject;
    subject.order.action = ACTION_CHECK;
    subject.order.checks = gv_checks_for(q->arena, q->request, &q->inventory->program, driver);
    return subject;
}

static struct order with_variable(const struct inquiry *q, struct order order, const char *name,
                                  const char *value)
{
    struct variable edit = {.name = name, .value = value};
    return gv_order_with(q->arena, order, (variable_list){&edit, 1, 1});
}

/* A position of -1 masks all. */
static struct order under_mask(const struct inquiry *q, const struct exam *exam, int position)
{
    const struct subject *subject = &exam->subject;
    if (subject->candidates.count)
        return with_variable(q, subject->order, VULKAN_MASK,
                             subject->candidates.at[position].index);
    position_list keep = {.at = &position, .count = position >= 0};
    return gv_order_with(q->arena, subject->order,
                         gv_mask(&q->speller, subject->api, exam->needs_early_mask, keep));
}

/* For an API without a mask, a fresh child that touches no other device has to do. */
static struct order unmasked(const struct inquiry *q, const struct exam *exam, int position)
{
    struct order order = exam->subject.order;
    APPEND(q->arena, order.only, gv_index_tag(q->arena, position));
    return order;
}

static struct order alone_order(const struct inquiry *q, const struct exam *exam,
                                const struct sighting *seen, size_t company)
{
    const struct subject *subject = &exam->subject;
    if (seen->index < 0 && seen->token && subject->api->mask.name)
        return with_variable(q, subject->order, subject->api->mask.name, seen->token);
    if (company == 1) return subject->order;
    if (subject->candidates.count || gv_can_mask(&q->speller, subject->api))
        return under_mask(q, exam, seen->index < 0 && subject->candidates.count ? 0 : seen->index);
    return unmasked(q, exam, seen->index);
}

const struct sighting *gv_checked_alone(struct arena *arena, const struct trial *trial)
{
    if (!trial || trial->outcome.status != STATUS_OK) return NULL;
    EACH (const struct sighting, seen, trial->sightings)
        if (trial->order.action != ACTION_CHECK ? seen->index == 0
                                                : gv_order_checks(arena, &trial->order, seen))
            return seen;
    return NULL;
}

static struct finding with_checks(struct arena *arena, struct finding finding,
                                  const struct trial *trial, const struct sighting *seen)
{
    finding.seen.pinned = seen->pinned;
    finding.seen.offers_host_compute = seen->offers_host_compute;
    finding.seen.host_compute = seen->host_compute;
    finding.verdict = gv_settled(arena, finding.verdict, trial, seen->outcome);
    return finding;
}

/* A device may have failed because of a sibling, or never have had its turn. */
static struct finding checked_alone(const struct inquiry *q, const struct exam *exam,
                                    struct finding finding)
{
    const struct trial *trial = gv_need(q, finding.alone);
    const struct sighting *seen = gv_checked_alone(q->arena, trial);
    bool shows_another = seen && !gv_same(gv_tag(q->arena, seen), gv_tag(q->arena, &finding.seen));
    bool shows_none =
        trial && trial->outcome.status == STATUS_NO_DEVICES && finding.seen.index >= 0;
    if (shows_another || shows_none) {
        /* The mask does not count as this listing does. */
        finding.alone = unmasked(q, exam, finding.position);
        trial = gv_need(q, finding.alone);
        seen = gv_checked_alone(q->arena, trial);
    }
    if (seen) return with_checks(q->arena, finding, trial, seen);
    if (trial && gv_failed(trial->outcome.status))
        finding.verdict = gv_settled(q->arena, finding.verdict, trial, trial->outcome);
    return finding;
}

static bool missed_its_turn(struct outcome outcome)
{
    return outcome.status == STATUS_UNTESTED && !outcome.detail;
}

static void take_findings(const struct inquiry *q, struct exam *exam, const struct trial *trial)
{
    /* Slices that are known but not listed lie outside a mask that the user set. */
    bool masked = gv_user_mask(&q->speller, exam->subject.api) != NULL;
    int position = 0;
    EACH (const struct sighting, seen, trial->sightings) {
        if (seen->index < 0 && masked) continue;
        struct finding finding = {.seen = *seen, .listed = true, .position = position++};
        if (seen->index >= 0) finding.seen.index = finding.position;
        finding.alone = alone_order(q, exam, &finding.seen, trial->sightings.count);
        finding = with_checks(q->arena, finding, trial, seen);

        struct outcome outcome = seen->outcome;
        bool had_fresh_child = finding.position == 0 && finding.alone.only.count;
        if (exam->subject.order.action == ACTION_CHECK && !had_fresh_child &&
            (missed_its_turn(outcome) || gv_failed(outcome.status)))
            finding = checked_alone(gv_after(q, &finding.verdict), exam, finding);
        APPEND(q->arena, exam->findings, finding);
    }
}

/* Adds whatever a mask for this position shows. False if that is nothing, or yet to be tried. */
static bool find_under_mask(const struct inquiry *q, struct exam *exam, int position)
{
    struct finding finding = {.position = position, .alone = under_mask(q, exam, position)};
    const struct trial *trial = gv_need(q, finding.alone);
    /* A device that may not be tried again is as bad as its listing. */
    if (!trial && exam->subject.candidates.count && gv_hung(&exam->verdict))
        trial = exam->verdict.trial;
    if (!trial) return false;
    enum status status = trial->outcome.status;
    if ((status == STATUS_NO_DEVICES || status == STATUS_UNTESTED) &&
        !exam->subject.candidates.count)
        return false;
    const struct sighting *seen = gv_checked_alone(q->arena, trial);
    struct outcome outcome = seen ? seen->outcome : trial->outcome;
    if (outcome.status == STATUS_NO_DEVICES)
        outcome = (struct outcome){STATUS_UNSUPPORTED, .detail = "ggml does not list it"};
    const char *api = exam->subject.api->name;
    finding.listed = seen != NULL;
    finding.seen =
        seen ? *seen
             : (struct sighting){.api = api,
                                 .name = gv_format(q->arena, "%s device %d", api, position)};
    finding.seen.label = NULL; /* it was first, being alone */
    finding.verdict = gv_settled(q->arena, finding.verdict, trial, outcome);
    APPEND(q->arena, exam->findings, finding);
    return true;
}

static bool survives_hiding_all(const struct inquiry *q, struct exam *exam)
{
    const struct trial *trial = gv_need(q, under_mask(q, exam, -1));
    if (!trial) return false;
    exam->verdict = gv_noted(q->arena, exam->verdict, trial, trial->outcome);
    exam->mask_cures = trial->outcome.status == STATUS_NO_DEVICES;
    if (exam->mask_cures || exam->needs_early_mask ||
        !gv_has_early_mask(&q->speller, exam->subject.api))
        return exam->mask_cures;
    exam->needs_early_mask = true;
    return survives_hiding_all(q, exam);
}

/* A listing can pass over a card, which its mask still counts. */
static int cards_of(const struct inquiry *q, const struct api *api)
{
    int count = 0;
    EACH (const struct adapter, adapter, q->inventory->adapters)
        count += adapter->vendor == api->vendor && adapter->kind != KIND_NPU;
    return count;
}

/* Each step of the search could hang, so they are all asked for in one round. */
static void ask_ahead(const struct inquiry *q, struct exam exam, int limit)
{
    int cards = cards_of(q, exam.subject.api), count = cards ? cards + 1 : BATCH_AFTER_HANG;
    for (int position = 0; position < limit && position < count; position++)
        gv_need(q, under_mask(q, &exam, position));
    exam.needs_early_mask = gv_has_early_mask(&q->speller, exam.subject.api);
    gv_need(q, under_mask(q, &exam, -1));
}

/* The listing failed. If it stops failing when everything is masked, a device is to blame. */
static void search_under_masks(const struct inquiry *q, struct exam *exam)
{
    const struct api *api = exam->subject.api;
    if (!gv_can_mask(&q->speller, api)) return;
    int limit = (int)gv_mask_limit(&q->speller, api), position = 0, cards = cards_of(q, api);
    if (gv_hung(&exam->verdict) && !gv_need(q, under_mask(q, exam, -1))) ask_ahead(q, *exam, limit);
    if (!survives_hiding_all(q, exam)) {
        exam->needs_early_mask = false;
        return;
    }
    size_t misses = q->needs->misses;
    while (position < limit && (find_under_mask(q, exam, position) || position + 1 < cards))
        position++;
    int end = 2 * position + (gv_hung(&exam->verdict) ? BATCH_AFTER_HANG : SEARCH_BATCH);
    for (int ahead = position + 1; q->needs->misses > misses && ahead < limit && ahead < end;
         ahead++)
        gv_need(q, under_mask(q, exam, ahead));
    EACH (const struct finding, finding, exam->findings)
        if (finding->listed) exam->verdict.outcome = (struct outcome){.status = STATUS_OK};
    if (exam->verdict.outcome.status != STATUS_OK) exam->findings.count = 0;
}

/* A framework that dies as it loads, with all devices masked too, says nothing about them. The
 * program may load it in a way that works, and a mask would then only cost it the GPU. */
static void excuse_framework(const struct inquiry *q, struct exam *exam)
{
    if (!exam->subject.is_framework || exam->mask_cures ||
        exam->verdict.outcome.stage != STAGE_LOAD || !gv_can_mask(&q->speller, exam->subject.api))
        return;
    const struct trial *trial = gv_need(q, under_mask(q, exam, -1));
    if (!trial || !gv_fatal(trial->outcome.status) || trial->outcome.stage != STAGE_LOAD) return;
    exam->verdict.outcome = (struct outcome){
        STATUS_UNTESTED,
        .detail = gv_format(q->arena, "it %s as it loads, also with every GPU hidden",
                            gv_hung(&exam->verdict) ? "hangs" : "crashes")};
}

struct exam gv_examine(const struct inquiry *q, struct subject subject)
{
    struct exam exam = {.subject = subject};
    const struct trial *trial = gv_need(q, subject.order);
    if (!trial) return exam;
    exam.verdict = gv_settled(q->arena, exam.verdict, trial, trial->outcome);

    enum status status = trial->outcome.status;
    size_t expected = subject.candidates.count;
    bool cannot_load = trial->outcome.stage == STAGE_LOAD && !gv_fatal(status);
    if (status == STATUS_OK && (!expected || expected == trial->sightings.count)) {
        take_findings(q, &exam, trial);
    } else if (status == STATUS_UNTESTED || cannot_load) {
        return exam;
    } else if (expected) {
        for (size_t i = 0; i < expected && trial->outcome.stage != STAGE_LOAD; i++)
            find_under_mask(gv_after(q, &exam.verdict), &exam, (int)i);
    } else if (gv_failed(status) || status == STATUS_BUSY) {
        search_under_masks(gv_after(q, &exam.verdict), &exam);
        excuse_framework(gv_after(q, &exam.verdict), &exam);
    }
    return exam;
}

static int badness(const struct verdict *verdict)
{
    return gv_failed(verdict->outcome.status) + gv_hung(verdict) +
           (gv_hung(verdict) && verdict->trial->spun);
}

const struct verdict *gv_worst(const struct exam *exam)
{
    const struct verdict *worst =
        exam->findings.count ? &exam->findings.at->verdict : &exam->verdict;
    EACH (const struct finding, finding, exam->findings)
        if (badness(&finding->verdict) > badness(worst)) worst = &finding->verdict;
    return badness(worst) ? worst : &exam->verdict;
}

static bool is_harm(enum status status)
{
    return gv_fatal(status) || status == STATUS_WRONG_RESULT || status == STATUS_ERROR;
}

size_t gv_harm(const struct exam *exam)
{
    size_t harm = !exam->findings.count && is_harm(exam->verdict.outcome.status) ? LISTING_HARM : 0;
    EACH (const struct finding, finding, exam->findings)
        harm += is_harm(finding->verdict.outcome.status) ||
                (exam->subject.order.action == ACTION_CHECK && finding->seen.index >= 0 &&
                 missed_its_turn(finding->verdict.outcome));
    return harm;
}
