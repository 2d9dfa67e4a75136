#include "cli/health.h"

#include "cli/reply.h"

static bool has_route(const json_t *device, const char *status)
{
    EACH_IN (route, device, "routes")
        if (gv_has_status(route, status)) return true;
    return false;
}

bool gv_is_watched(const json_t *device)
{
    if (gv_is(device, "selected")) return true;
    return !gv_is(device, "excluded") && !gv_same(gv_raw(device, "kind"), "software");
}

bool gv_is_usable(const json_t *device)
{
    return has_route(device, "ok") || has_route(device, "busy");
}

static void judge_device(struct arena *arena, const json_t *device, struct health *health)
{
    const char *who =
        gv_format(arena, "%s (%s)", gv_or(gv_shown(arena, device, "name"), "a device"),
                  gv_or(gv_shown(arena, device, "id"), ""));
    size_t faults = health->faults.count;
    EACH_IN (route, device, "routes") {
        /* Jobs that are not started through gpuvet get no remedy. */
        const char *remedy = gv_shown(arena, route, "remedy");
        if (!remedy && !gv_is_faulty(route)) continue;
        const char *fault = gv_is_faulty(route) ? gv_outcome_words(arena, route)
                                                : gv_format(arena, "works only with %s", remedy);
        APPEND(arena, health->faults,
               gv_format(arena, "%s through %s: %s", who, gv_or(gv_shown(arena, route, "api"), ""),
                         fault));
    }

    if (gv_is_usable(device)) {
        health->usable++;
        health->busy += has_route(device, "busy");
    } else if (health->faults.count == faults && !has_route(device, "masked")) {
        text_list *list = has_route(device, "untested") ? &health->unknown : &health->faults;
        APPEND(
            arena, *list,
            gv_format(arena, "%s: %s", who, gv_or(gv_shown(arena, device, "reason"), "unusable")));
    }
}

/* A driver that failed with a device has been reported with that device, or excluded with it. */
static bool failed_with_device(const json_t *plan, const json_t *driver)
{
    EACH_IN (device, plan, "devices")
        EACH_IN (route, device, "routes")
            if (gv_is_faulty(route) && gv_same(gv_raw(route, "library"), gv_raw(driver, "library")))
                return true;
    return false;
}

static void judge_driver(struct arena *arena, const json_t *plan, const json_t *driver,
                         struct health *health)
{
    bool unknown = gv_has_status(driver, "untested") && gv_is_notable(driver);
    bool faulty = gv_is_faulty(driver) && !failed_with_device(plan, driver);
    if (!unknown && !faulty && !gv_has_status(driver, "busy")) return;
    text_list *list = faulty ? &health->faults : &health->unknown;
    APPEND(arena, *list,
           gv_format(arena, "the %s driver %s %s", gv_or(gv_shown(arena, driver, "api"), ""),
                     gv_driver_name(arena, driver), gv_outcome_words(arena, driver)));
}

static enum health_status status_of(const struct health *health)
{
    bool lacking = !health->usable || health->usable < health->expected;
    if (lacking && health->unknown.count && !health->faults.count) return HEALTH_UNKNOWN;
    if (!health->usable && !health->unknown.count) return HEALTH_NOTHING_USABLE;
    return lacking || health->faults.count ? HEALTH_DEGRADED : HEALTH_OK;
}

static const char *reason_of(struct arena *arena, const struct health *health)
{
    const char *reason = gv_counted(arena, health->usable, "usable accelerator");
    if (!health->usable)
        reason =
            health->unknown.count ? "no accelerator is known to work" : "no usable accelerator";
    if (health->busy) reason = gv_format(arena, "%s (%zu busy)", reason, health->busy);
    if (health->usable < health->expected)
        reason = gv_format(arena, "%s, %zu expected", reason, health->expected);

    text_list causes = health->status == HEALTH_UNKNOWN ? health->unknown : health->faults;
    if (causes.count) reason = gv_format(arena, "%s; %s", reason, causes.at[0]);
    if (causes.count > 1) reason = gv_format(arena, "%s; and %zu more", reason, causes.count - 1);
    return reason;
}

struct health gv_judge_health(struct arena *arena, const json_t *plan, size_t expected)
{
    struct health health = {.expected = expected};
    EACH_IN (device, plan, "devices")
        if (gv_is_watched(device)) judge_device(arena, device, &health);
    EACH_IN (driver, plan, "drivers") judge_driver(arena, plan, driver, &health);
    EACH_IN (notice, plan, "notices")
        if (gv_same(gv_raw(notice, "topic"), "layer"))
            APPEND(arena, health.faults, gv_shown(arena, notice, "text"));
    health.status = status_of(&health);
    health.reason = reason_of(arena, &health);
    return health;
}
