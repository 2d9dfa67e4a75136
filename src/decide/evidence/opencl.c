#include "decide/evidence/opencl.h"

#include "decide/evidence/loaders.h"

static bool is_sound_icd(const struct standing *standing)
{
    return gv_is_icd(standing, LOADER_OPENCL) && gv_is_examined(standing) &&
           !gv_fatal(standing->verdict.outcome.status);
}

/* Over one driver or, without `only`, over all that do not kill a process. */
static struct exam examine_over(const struct inquiry *q, const struct evidence *e,
                                const struct standing *backend, const struct standing *only,
                                bool with_mirror)
{
    struct subject subject = gv_subject_of(q, backend);
    driver_list offered = {0};
    bool narrowed = false;
    EACH (const struct standing, icd, e->standings) {
        if (!gv_is_icd(icd, LOADER_OPENCL)) continue;
        if (is_sound_icd(icd) && (!only || icd == only)) {
            APPEND(q->arena, subject.order.drivers, icd->driver->id);
            APPEND(q->arena, offered, *icd->driver);
            narrowed |= icd->driver->listed_again;
        } else {
            narrowed |= gv_is_examined(icd);
        }
    }
    if (narrowed)
        subject.order.setup =
            gv_with_icds(q, subject.order.setup, LOADER_OPENCL, offered, with_mirror);
    return gv_examine(q, subject);
}

struct opencl_exam gv_examine_opencl_backend(const struct inquiry *q, const struct evidence *e,
                                             const struct standing *backend)
{
    struct opencl_exam result = {.exam = examine_over(q, e, backend, NULL, false)};
    result.needs_mirror = result.exam.subject.order.setup.opencl_filter && gv_harm(&result.exam);
    if (result.needs_mirror) {
        struct exam mirrored =
            examine_over(gv_after(q, gv_worst(&result.exam)), e, backend, NULL, true);
        if (mirrored.verdict.trial || !gv_hung(gv_worst(&result.exam))) result.exam = mirrored;
    }
    if (!gv_harm(&result.exam) || result.exam.subject.order.drivers.count <= 2) return result;

    /* It may have taken the wrong platform. */
    q = gv_after(q, gv_worst(&result.exam));
    EACH (const struct standing, icd, e->standings) {
        if (!is_sound_icd(icd)) continue;
        struct exam one = examine_over(q, e, backend, icd, result.needs_mirror);
        if (gv_harm(&one) || !one.findings.count) continue;
        EACH (const struct standing, other, e->standings) {
            if (other == icd || !is_sound_icd(other)) continue;
            struct exam check = examine_over(q, e, backend, other, result.needs_mirror);
            if (!gv_harm(&check)) continue;
            const struct verdict *bad =
                check.findings.count ? &check.findings.at->verdict : &check.verdict;
            struct standing clashing = *other;
            clashing.clashes = true;
            clashing.verdict = gv_settled(q->arena, other->verdict, bad->trial, bad->outcome);
            APPEND(q->arena, result.clashing, clashing);
        }
        result.exam = one;
        break;
    }
    return result;
}
