#include "cli/health.h"

#include "cli/reply.h"

#include <time.h>

struct metrics {
    struct arena *arena;
    text_list lines;
    const char *name;     /* of the current metric */
    text_list labellings; /* that it has had */
};

static void begin(struct metrics *metrics, const char *name, const char *help)
{
    metrics->name = name;
    metrics->labellings = (text_list){0};
    APPEND(metrics->arena, metrics->lines,
           gv_format(metrics->arena, "# HELP gpuvet_%s %s\n# TYPE gpuvet_%s gauge\n", name, help,
                     name));
}

/* `labels` is absent for a metric that has one series. */
static void sample(struct metrics *metrics, const char *labels, uint64_t value)
{
    struct arena *arena = metrics->arena;
    /* A scraper rejects a series that comes twice. */
    if (gv_listed(metrics->labellings, labels)) return;
    APPEND(arena, metrics->labellings, labels);
    APPEND(arena, metrics->lines,
           gv_format(arena, "gpuvet_%s%s %llu\n", metrics->name,
                     labels ? gv_format(arena, "{%s}", labels) : "", (unsigned long long)value));
}

/* Printable text is UTF-8 without line breaks, which leaves two characters to escape. */
static const char *label(struct arena *arena, const json_t *object, const char *key)
{
    const char *value = gv_shown(arena, object, key);
    value = gv_join(arena, gv_split(arena, value, '\\'), "\\\\");
    value = gv_join(arena, gv_split(arena, value, '"'), "\\\"");
    return gv_format(arena, "%s=\"%s\"", key, value);
}

static const char *driver_labels(struct arena *arena, const json_t *object)
{
    return gv_format(arena, "%s,%s", label(arena, object, "api"), label(arena, object, "library"));
}

static void add_devices(struct metrics *metrics, const json_t *plan)
{
    struct arena *arena = metrics->arena;
    begin(metrics, "device_usable", "Whether the device has a route that works or is busy.");
    EACH_IN (device, plan, "devices")
        if (gv_is_watched(device))
            sample(metrics,
                   gv_format(arena, "%s,%s,%s", label(arena, device, "id"),
                             label(arena, device, "name"), label(arena, device, "kind")),
                   gv_is_usable(device));

    begin(metrics, "route_failed", "Whether the device failed through this API and driver.");
    EACH_IN (device, plan, "devices") {
        if (!gv_is_watched(device)) continue;
        EACH_IN (route, device, "routes")
            sample(
                metrics,
                gv_format(arena, "%s,%s", label(arena, device, "id"), driver_labels(arena, route)),
                gv_is_faulty(route));
    }

    begin(metrics, "driver_failed", "Whether the driver failed to load or to list its devices.");
    EACH_IN (driver, plan, "drivers")
        sample(metrics, driver_labels(arena, driver), gv_is_faulty(driver));
}

const char *gv_metrics(struct arena *arena, const struct health *health, const json_t *plan)
{
    struct metrics metrics = {.arena = arena};
    begin(&metrics, "check_status", "0 ok, 1 degraded, 2 no usable accelerator, 3 unknown.");
    sample(&metrics, NULL, health->status);
    begin(&metrics, "check_timestamp_seconds", "When the check ended, in Unix time.");
    sample(&metrics, NULL, (uint64_t)time(NULL));
    if (health->expected) {
        begin(&metrics, "expected_devices", "The number given with --expect.");
        sample(&metrics, NULL, health->expected);
    }
    if (plan) {
        begin(&metrics, "usable_devices", "Accelerators that work or are busy.");
        sample(&metrics, NULL, health->usable);
        add_devices(&metrics, plan);
    }
    return gv_join(arena, metrics.lines, "");
}
