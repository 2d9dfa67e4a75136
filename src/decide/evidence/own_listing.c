#include "decide/evidence/own_listing.h"

#include "decide/evidence/loaders.h"
#include "decide/evidence/routes.h"

/* What the program is kept from. */
struct shelter {
    bool *icds;
    LIST(struct exam) masked; /* of the APIs that are masked whole */
};

static bool is_masked(struct shelter shelter, const struct api *api)
{
    EACH (const struct exam, exam, shelter.masked)
        if (exam->subject.api == api) return true;
    return false;
}

static struct order order_under(const struct inquiry *q, const struct evidence *e,
                                struct shelter shelter)
{
    struct order order = {.action = ACTION_ASK,
                          .setup.edits = gv_layers_off(&q->speller, e->layers.off)};
    order.setup = gv_without_icds(q, e, order.setup, LOADER_VULKAN, shelter.icds, false);
    order.setup = gv_without_icds(q, e, order.setup, LOADER_OPENCL, shelter.icds, false);
    EACH (const struct exam, exam, shelter.masked)
        order = gv_order_with(
            q->arena, order,
            gv_mask(&q->speller, exam->subject.api, exam->needs_early_mask, (position_list){0}));
    APPEND(q->arena, order.drivers, gv_program_driver(q->inventory)->id);
    EACH (const struct standing, native, e->standings)
        if (gv_is_examined(native) && native->driver->form == FORM_NATIVE &&
            !(native->api->loader && shelter.icds[native->number]))
            APPEND(q->arena, order.drivers, native->driver->id);
    return order;
}

static bool has_listed(const struct trial *trial)
{
    return trial &&
           (trial->outcome.status == STATUS_OK || trial->outcome.status == STATUS_NO_DEVICES);
}

/* ---- What the program dies of ---- */

static bool can_be_masked(const struct inquiry *q, const struct api *api)
{
    return api->label && !api->loader && gv_can_mask(&q->speller, api);
}

/* From all but one API or one ICD; either may be absent. */
static struct shelter from_all_but(const struct inquiry *q, const struct evidence *e,
                                   const struct api *spared, const struct standing *icd)
{
    struct shelter shelter = {.icds = gv_alloc(q->arena, e->standings.count + 1, sizeof(bool))};
    EACH (const struct standing, other, e->standings)
        if (shelter.icds) shelter.icds[other->number] = other != icd && gv_can_hide_icd(q, other);
    api_list apis = gv_apis();
    EACH (const struct api, api, apis)
        if (api != spared && can_be_masked(q, api) &&
            !(spared && gv_same(spared->mask.fallback, api->mask.name)))
            APPEND(q->arena, shelter.masked,
                   (struct exam){.subject.api = api,
                                 .needs_early_mask = gv_has_early_mask(&q->speller, api)});
    return shelter;
}

/* Adds each API and each ICD under which alone the listing fails too. */
static void find_spoilers(const struct inquiry *q, const struct evidence *e,
                          struct shelter *shelter, struct own_listing *listing)
{
    const struct shelter from_all = from_all_but(q, e, NULL, NULL);
    if (q->arena->failed || !has_listed(gv_need(q, order_under(q, e, from_all)))) return;
    text_list doubted = {0};
    EACH (const struct exam, masked, from_all.masked) {
        const struct api *api = masked->subject.api;
        const struct shelter alone = from_all_but(q, e, api, NULL);
        /* An API that falls back on another's mask cannot be tried without that one. */
        if (q->arena->failed || (api->mask.fallback && gv_list_has(doubted, api->mask.fallback)))
            continue;
        struct subject subject = {.api = api, .order = order_under(q, e, alone)};
        APPEND(q->arena, subject.order.only, api->name);
        struct exam exam = gv_examine(q, subject);
        if (!has_listed(exam.verdict.trial)) APPEND(q->arena, doubted, api->mask.name);
        if (exam.mask_cures) APPEND(q->arena, shelter->masked, exam);
    }
    EACH (const struct standing, icd, e->standings) {
        if (!icd->api->loader || !gv_is_examined(icd) || shelter->icds[icd->number]) continue;
        const struct shelter alone = from_all_but(q, e, NULL, icd);
        const struct trial *trial = alone.icds ? gv_need(q, order_under(q, e, alone)) : NULL;
        if (!trial || !gv_failed(trial->outcome.status)) continue;
        struct standing spoiler = *icd;
        spoiler.clashes = shelter->icds[icd->number] = true;
        spoiler.verdict = gv_settled(q->arena, icd->verdict, trial, trial->outcome);
        APPEND(q->arena, listing->spoilers, spoiler);
    }
}

/* ---- A backend for each API that it shows ---- */

static struct exam exam_of(struct arena *arena, const struct trial *trial, const char *api)
{
    struct exam exam = {0};
    EACH (const struct sighting, seen, trial->sightings) {
        if (!gv_same(seen->api, api)) continue;
        struct finding finding = {*seen, .listed = true, .position = (int)exam.findings.count};
        finding.verdict = gv_settled(arena, finding.verdict, trial, seen->outcome);
        APPEND(arena, exam.findings, finding);
    }
    bool works = exam.findings.count || gv_is_host_api(api);
    exam.verdict = gv_settled(arena, exam.verdict, trial,
                              (struct outcome){.status = works ? STATUS_OK : STATUS_NO_DEVICES});
    return exam;
}

static void add_backends(const struct inquiry *q, const struct evidence *e, struct shelter shelter,
                         struct own_listing *listing)
{
    const struct trial *trial = listing->verdict.trial;
    text_list apis = {0};
    EACH (const struct exam, exam, shelter.masked) APPEND(q->arena, apis, exam->subject.api->name);
    EACH (const struct sighting, seen, trial->sightings) gv_add_once(q->arena, &apis, seen->api);
    /* It lists no device that is masked, nor a software device. */
    EACH (const struct standing, spoiler, listing->spoilers)
        gv_add_once(q->arena, &apis, spoiler->driver->api);
    EACH (const char *, api, q->inventory->program.apis) gv_add_once(q->arena, &apis, *api);
    if (apis.count >= MOST_BUILT_IN) apis.count = MOST_BUILT_IN - 1;
    APPEND(q->arena, apis, "cpu");

    /* They all go by the program's id, and stand in one array as those of an inventory do. */
    struct driver *drivers = gv_alloc(q->arena, apis.count, sizeof *drivers);
    for (size_t i = 0; drivers && i < apis.count; i++) {
        drivers[i] = *gv_program_driver(q->inventory);
        drivers[i].api = apis.at[i];
        drivers[i].form = FORM_LINKED;
        struct standing backend = {.number = e->standings.count + i,
                                   .driver = &drivers[i],
                                   .api = gv_api(apis.at[i]),
                                   .unwanted = !gv_is_wanted(q->request, &drivers[i])};
        struct exam exam = is_masked(shelter, backend.api) ? shelter.masked.at[i]
                                                           : exam_of(q->arena, trial, apis.at[i]);
        APPEND(q->arena, listing->backends, (struct built_in){gv_after_exam(backend, &exam), exam});
    }
}

struct own_listing gv_ask_program(const struct inquiry *q, const struct evidence *e)
{
    struct own_listing listing = {0};
    struct shelter shelter = {.icds = gv_alloc(q->arena, e->standings.count + 1, sizeof(bool))};
    const bool *fatal = gv_fatal_icds(q, e);
    if (q->arena->failed) return listing;
    for (size_t i = 0; i < e->standings.count; i++) shelter.icds[i] = fatal[i];

    const struct trial *trial = gv_need(q, order_under(q, e, shelter));
    if (!trial) return listing;
    listing.verdict = gv_settled(q->arena, listing.verdict, trial, trial->outcome);
    if (!has_listed(trial) && trial->outcome.status != STATUS_UNTESTED) {
        const struct inquiry *again = gv_after(q, &listing.verdict);
        find_spoilers(again, e, &shelter, &listing);
        if (again != q) q->needs->misses += again->needs->misses;
        trial = gv_waiting(again) ? NULL : gv_need(q, order_under(q, e, shelter));
        if (trial) listing.verdict = gv_settled(q->arena, listing.verdict, trial, trial->outcome);
    }
    if (has_listed(trial)) add_backends(q, e, shelter, &listing);
    return listing;
}
