#include "decide/decision.h"
#include "decide/llama.h"

static bool is_wanted(const struct request *request, const struct driver *driver)
{
    if (driver->form == FORM_ADAPTERS || gv_is_host_api(driver->api)) return true;
    return (!request->compute || request->compute & gv_api(driver->api)->serves) &&
           (!request->apis.count || gv_listed(request->apis, driver->api));
}

static void take_stock(struct decision *d)
{
    EACH (const struct driver, driver, d->inventory->drivers) {
        struct standing standing = {.driver = driver,
                                    .api = gv_api(driver->api),
                                    .verdict.outcome = driver->problem,
                                    .unwanted = !is_wanted(d->request, driver)};
        APPEND(d->arena, d->standings, standing);
    }
    EACH (const struct adapter, adapter, d->inventory->adapters)
        APPEND(d->arena, d->adapters, *adapter);
    d->has_ggml = d->inventory->program.ggml_base != NULL;
}

void gv_decide(struct arena *arena, const struct survey *survey, rule_list rules,
               const struct request *request, order_list *wanted, struct plan *plan)
{
    static void (*const steps[])(struct decision *) = {
        take_stock,          gv_read_llama_use, gv_find_routes,    gv_mark_driver_habits,
        gv_identify_devices, gv_add_unlisted,   gv_settle_facts,   gv_apply_denials,
        gv_apply_wishes,     gv_try_remedies,   gv_run_user_check, gv_make_final_choice,
        gv_steer_llama,      gv_write_plan,     gv_write_notices,
    };
    struct decision d = {.arena = arena,
                         .survey = survey,
                         .inventory = &survey->inventory,
                         .request = request,
                         .rules = rules,
                         .wanted = wanted,
                         .plan = plan};
    *plan = (struct plan){0};
    for (size_t i = 0; i < COUNT(steps) && !gv_waiting(&d) && !plan->bad_request; i++) steps[i](&d);
}
