#include "decide/explain/health.h"

static const struct field watched_fields[] = {
    FIELD(watched_device, index, U32, .flags = FIELD_ALWAYS),
    FIELD(watched_device, usable, BOOL, .flags = FIELD_ALWAYS),
};
static const struct shape watched_shape = SHAPE(watched_device, watched_fields);

static const struct field health_fields[] = {
    FIELD(health, status, INT, .flags = FIELD_ALWAYS),
    FIELD(health, reason, TEXT, .flags = FIELD_ALWAYS),
    FIELD(health, usable, U32, .flags = FIELD_ALWAYS),
    FIELD(health, busy, U32, .flags = FIELD_ALWAYS),
    FIELD(health, faults, TEXTS, .flags = FIELD_ALWAYS),
    FIELD(health, unknown, TEXTS, .flags = FIELD_ALWAYS),
    FIELD(health, devices, LIST, .flags = FIELD_ALWAYS, .shape = &watched_shape),
};
const struct shape gv_health_shape = SHAPE(health, health_fields);

bool gv_is_fault(enum status status)
{
    return gv_failed(status) && status != STATUS_UNSUPPORTED;
}

PRINTF_LIKE(3, 4)
static void add_line(struct arena *arena, text_list *lines, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    const char *line = gv_printable(arena, gv_vformat(arena, format, values));
    va_end(values);
    APPEND(arena, *lines, line);
}

static bool has_route(const struct plan_device *device, enum status status)
{
    EACH (const struct plan_route, route, device->routes)
        if (route->outcome.status == status) return true;
    return false;
}

static bool is_watched(const struct plan_device *device)
{
    return device->selected || (!device->excluded && device->kind != KIND_SOFTWARE);
}

/* Gives whether the device is usable. */
static bool judge_device(struct arena *arena, const struct plan_device *device,
                         struct health *health)
{
    const char *who = gv_format(arena, "%s (%s)", gv_text_or(device->name, "a device"),
                                gv_text_or(device->id, ""));
    size_t faults = health->faults.count;
    EACH (const struct plan_route, route, device->routes) {
        enum status status = route->outcome.status;
        if (gv_is_fault(status))
            add_line(arena, &health->faults, "%s through %s: %s", who, route->api,
                     gv_text_or(route->summary, gv_status_words[status]));
        else if (route->remedy) /* which jobs that are not started through gpuvet do not get */
            add_line(arena, &health->faults, "%s through %s: works only with %s", who, route->api,
                     route->remedy);
    }

    if (has_route(device, STATUS_OK) || has_route(device, STATUS_BUSY)) {
        health->usable++;
        health->busy += has_route(device, STATUS_BUSY);
        return true;
    }
    if (health->faults.count == faults && !has_route(device, STATUS_MASKED))
        add_line(arena, has_route(device, STATUS_UNTESTED) ? &health->unknown : &health->faults,
                 "%s: %s", who, gv_text_or(device->reason, "unusable"));
    return false;
}

/* A driver that failed with a device has been reported with that device, or excluded with it. */
static bool failed_with_device(const struct plan *plan, const struct plan_driver *driver)
{
    EACH (const struct plan_device, device, plan->devices)
        EACH (const struct plan_route, route, device->routes)
            if (gv_is_fault(route->outcome.status) && gv_same(route->library, driver->library))
                return true;
    return false;
}

static void judge_driver(struct arena *arena, const struct plan *plan,
                         const struct plan_driver *driver, struct health *health)
{
    enum status status = driver->outcome.status;
    /* Without a detail, untested means that nobody asked for this driver. */
    bool unknown = status == STATUS_BUSY || (status == STATUS_UNTESTED && driver->outcome.detail);
    bool faulty = gv_is_fault(status) && !failed_with_device(plan, driver);
    if (!unknown && !faulty) return;
    add_line(arena, faulty ? &health->faults : &health->unknown, "the %s driver %s %s", driver->api,
             gv_text_or(gv_base_name(gv_text_or(driver->library, driver->manifest)), "(unnamed)"),
             gv_text_or(driver->summary, gv_status_words[status]));
}

/* A route that was given up has been reported as failed. The device may be one that only the
 * program that died can see. */
static void judge_deaths(struct arena *arena, const struct plan *plan,
                         const struct plan_death *death, struct health *health)
{
    EACH (const struct plan_device, device, plan->devices) {
        if (!gv_same(device->id, death->device.id)) continue;
        if (!is_watched(device)) return;
        EACH (const struct plan_route, route, device->routes)
            if (gv_same(route->outcome.check, CHECK_LAUNCH)) return;
    }
    add_line(arena, &health->faults, "%s (%s) through %s: %s%s", death->device.name,
             death->device.id, death->device.api, death->set_aside ? "is set aside: " : "",
             death->summary);
}

static enum health_status status_of(const struct health *health, size_t expected)
{
    bool lacking = !health->usable || health->usable < expected;
    if (lacking && health->unknown.count && !health->faults.count) return HEALTH_UNKNOWN;
    if (!health->usable && !health->unknown.count) return HEALTH_CRITICAL;
    return lacking || health->faults.count ? HEALTH_DEGRADED : HEALTH_OK;
}

static const char *reason_of(struct arena *arena, const struct health *health, size_t expected)
{
    unsigned usable = health->usable;
    const char *reason = gv_format(arena, "%u usable accelerator%s", usable, usable > 1 ? "s" : "");
    if (!usable)
        reason =
            health->unknown.count ? "no accelerator is known to work" : "no usable accelerator";
    if (health->busy) reason = gv_format(arena, "%s (%u busy)", reason, (unsigned)health->busy);
    if (usable < expected) reason = gv_format(arena, "%s, %zu expected", reason, expected);

    text_list causes = health->status == HEALTH_UNKNOWN ? health->unknown : health->faults;
    if (causes.count) reason = gv_format(arena, "%s; %s", reason, causes.at[0]);
    if (causes.count > 1) reason = gv_format(arena, "%s; and %zu more", reason, causes.count - 1);
    return reason;
}

struct health gv_judge_health(struct arena *arena, const struct plan *plan, size_t expected)
{
    struct health health = {0};
    EACH (const struct plan_device, device, plan->devices) {
        if (!is_watched(device)) continue;
        bool usable = judge_device(arena, device, &health);
        APPEND(arena, health.devices,
               (struct watched_device){(uint32_t)(device - plan->devices.at), usable});
    }
    EACH (const struct plan_driver, driver, plan->drivers)
        judge_driver(arena, plan, driver, &health);
    EACH (const struct plan_death, death, plan->deaths) judge_deaths(arena, plan, death, &health);
    EACH (const struct notice, notice, plan->notices)
        if (notice->topic == TOPIC_LAYER) add_line(arena, &health.faults, "%s", notice->text);
    health.status = status_of(&health, expected);
    health.reason = reason_of(arena, &health, expected);
    return health;
}
