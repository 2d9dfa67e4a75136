#include "decide/explain/bundle.h"

#include "decide/evidence/bundle.h"
#include "decide/explain/wording.h"

static void tell_of_lure(const struct account *a, const struct standing *backend,
                         notice_list *notices)
{
    const struct inquiry *q = a->q;
    const char *part = gv_part_of(q, backend), *variable = q->bundling->sole_part;
    const char *sole = gv_value(a->view->setup.edits, variable);
    const char *summary = gv_summary(q, &backend->lure), *program = q->intent.family->name;
    if (!part || gv_same(sole, q->bundling->no_part)) return;
    if (sole)
        gv_notify(a->arena, notices, TOPIC_SKIPPED, LEVEL_WARNING,
                  "skipping %s's %s: there a device %s; it passes in %s, so %s=%s is set", program,
                  part, summary, sole, variable, sole);
    else
        gv_warn(a->arena, notices,
                "%s may take its %s, where a device %s, and %s cannot rule that out while two "
                "other folders are in use; add --api %s",
                program, part, summary, variable, backend->driver->api);
}

static void tell_of_admissions(const struct account *a, notice_list *notices)
{
    text_list told = {0};
    EACH (const struct pick, pick, a->selection->picks) {
        struct admission admission =
            pick->route ? gv_admission(a->q, pick->route) : (struct admission){0};
        if (!admission.variable || gv_list_has(told, admission.variable)) continue;
        APPEND(a->arena, told, admission.variable);
        gv_notify(a->arena, notices, TOPIC_OTHER, LEVEL_INFO,
                  "%s, and nothing better than %s works, so %s=%s is set; set it to 0 for the CPU",
                  admission.reason, pick->device->facts.name, admission.variable, admission.value);
    }
}

static void tell_of_overrides(const struct account *a, notice_list *notices)
{
    EACH (const struct pick, pick, a->selection->picks) {
        if (!pick->route || !pick->route->called) continue;
        EACH (const struct variable, edit, pick->route->remedy) {
            const char *theirs = gv_inherited(a->q, edit->name);
            if (!gv_empty(theirs) && !gv_same(theirs, edit->value))
                gv_warn(a->arena, notices,
                        "%s fails under your %s=%s, so it is set to %s; change yours likewise",
                        pick->device->facts.name, edit->name, theirs,
                        gv_text_or(edit->value, "nothing"));
        }
    }
}

void gv_tell_of_bundle(const struct account *a, notice_list *notices)
{
    const struct inquiry *q = a->q;
    if (!q->bundling) return;
    const struct bundle_user user = gv_bundle_user(q);
    q->bundling->warn(&user, q->request->command, notices);
    if (q->intent.only_prints) return;
    EACH (const char *const, flaw, q->inventory->program.flaws)
        gv_warn(a->arena, notices, "%s", *flaw);
    EACH (const struct standing, backend, a->e->standings)
        if (backend->lure.trial &&
            gv_is_backend_in_use(a->proposal, gv_backend_for(a->e, backend->driver->api)))
            tell_of_lure(a, backend, notices);
    tell_of_admissions(a, notices);
    tell_of_overrides(a, notices);
    const char *placing = gv_count_used(a->selection) > 1 ? q->bundling->placing(&user) : NULL;
    if (placing) gv_notify(a->arena, notices, TOPIC_OTHER, LEVEL_INFO, "%s", placing);
}
