#include "decide/evidence/bundle.h"

#include <string.h>

struct bundle_user gv_bundle_user(const struct inquiry *q)
{
    return (struct bundle_user){q->arena, &q->inventory->program, q->survey->variables};
}

const char *gv_part_of(const struct inquiry *q, const struct standing *backend)
{
    if (!q->bundling || !gv_is_backend(backend->driver)) return NULL;
    const char *folder = gv_folder_of(q->arena, backend->driver->library);
    return gv_same(folder, q->inventory->program.bundle) ? NULL : gv_base_name(folder);
}

rule_list gv_translated_rules(const struct inquiry *q)
{
    const struct bundle_user user = gv_bundle_user(q);
    rule_list rules = {0};
    EACH (const struct rule, rule, q->rules)
        if (APPEND(q->arena, rules, *rule) && rule->remedy.count)
            rules.at[rules.count - 1].remedy = q->bundling->translate(&user, rule->remedy);
    return rules;
}

/* Devices that pass count most, then those that are listed, then a listing that works. */
static size_t merit(const struct standing *backend, const struct exam *exam)
{
    size_t sum = gv_is_examined(backend) ? 1 + !gv_failed(exam->verdict.outcome.status) : 0;
    EACH (const struct finding, finding, exam->findings)
        sum += gv_failed(finding->verdict.outcome.status) ? 4 : 4 * MAX_SIGHTINGS;
    return sum;
}

/* The program prefers the last name. */
static bool is_newer(const struct standing *a, const struct standing *b)
{
    return strcmp(a->driver->library, b->driver->library) > 0;
}

/* A failure in `own` that `better` is without. The program sees only that a device is listed. */
static struct verdict failure_beside(const struct exam *own, const struct exam *better)
{
    EACH (const struct finding, sound, better->findings) {
        if (gv_failed(sound->verdict.outcome.status)) continue;
        if (!own->findings.count && gv_hung(&own->verdict)) return own->verdict;
        EACH (const struct finding, finding, own->findings)
            if (finding->position == sound->position && gv_failed(finding->verdict.outcome.status))
                return finding->verdict;
    }
    return (struct verdict){0};
}

struct standing gv_among_parts(const struct evidence *e, const struct exam *exams,
                               struct standing backend)
{
    const struct standing *best = &backend;
    EACH (const struct standing, rival, e->standings) {
        if (!gv_is_backend(rival->driver) || !gv_same(rival->driver->api, backend.driver->api))
            continue;
        size_t most = merit(best, &exams[best->number]), its = merit(rival, &exams[rival->number]);
        if (its > most || (its == most && is_newer(rival, best))) best = rival;
    }
    backend.outscored = best != &backend;
    backend.lure = failure_beside(&exams[backend.number], &exams[best->number]);
    return backend;
}

struct outcome gv_outcome_given_vendors(const struct inquiry *q, const struct evidence *e,
                                        const struct standing *backend)
{
    struct outcome outcome = backend->verdict.outcome;
    if (outcome.status != STATUS_ERROR || outcome.stage != STAGE_LOAD || !backend->api->vendor ||
        !gv_part_of(q, backend))
        return outcome;
    bool has_others = false;
    EACH (const struct device, device, e->devices) {
        if (device->facts.vendor == backend->api->vendor) return outcome;
        has_others |= device->facts.kind != KIND_SOFTWARE;
    }
    return has_others ? (struct outcome){.status = STATUS_NO_DEVICES} : outcome;
}

struct admission gv_admission(const struct inquiry *q, const struct route *route)
{
    if (!q->bundling || !route->backend) return (struct admission){0};
    const struct bundle_user user = gv_bundle_user(q);
    const struct plan_device *facts = &route->device->facts;
    return q->bundling->admission(
        &user,
        (struct admittee){facts->name, route->seen.api, route->seen.architecture,
                          facts->kind == KIND_INTEGRATED || route->ggml_kind == KIND_INTEGRATED});
}

/* An architecture may go on with its features, as in "gfx90a:xnack-". */
static bool has_kernels(struct arena *arena, const struct route *route)
{
    const char *name = route->seen.architecture;
    if (!name || !route->backend || !route->backend->driver->architectures.count) return true;
    return gv_list_has(route->backend->driver->architectures,
                       gv_copy_bytes(arena, name, strcspn(name, ":")));
}

struct route gv_as_admitted(const struct inquiry *q, struct route route)
{
    if (route.verdict.outcome.status == STATUS_OK && !has_kernels(q->arena, &route))
        route.verdict.outcome = (struct outcome){
            STATUS_UNSUPPORTED,
            .detail =
                gv_format(q->arena, "%s passes over a %s, for which its %s has no BLAS kernels",
                          q->intent.family->name, route.seen.architecture,
                          gv_text_or(gv_part_of(q, route.backend), "folder"))};
    struct admission admission = gv_admission(q, &route);
    if (!admission.is_refused) return route;
    route.verdict.outcome = (struct outcome){STATUS_MASKED, .detail = admission.variable};
    route.reachable = false;
    return route;
}
