#include "cli/metrics.h"

#include "cli/items.h"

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
static void sample(struct metrics *metrics, const char *labels, int64_t value)
{
    struct arena *arena = metrics->arena;
    /* A scraper rejects a series that comes twice. */
    if (gv_list_has(metrics->labellings, labels)) return;
    APPEND(arena, metrics->labellings, labels);
    APPEND(arena, metrics->lines,
           gv_format(arena, "gpuvet_%s%s %lld\n", metrics->name,
                     labels ? gv_format(arena, "{%s}", labels) : "", (long long)value));
}

/* Printable text is UTF-8 without line breaks, which leaves two characters to escape. */
static const char *label(struct arena *arena, const gpuvet_item *item, const char *key)
{
    const char *value = gv_printable_text(arena, item, key);
    value = gv_replace(arena, value, '\\', "\\\\");
    value = gv_replace(arena, value, '"', "\\\"");
    return gv_format(arena, "%s=\"%s\"", key, value);
}

static const char *driver_labels(struct arena *arena, const gpuvet_item *item)
{
    return gv_format(arena, "%s,%s", label(arena, item, "api"), label(arena, item, "library"));
}

static const gpuvet_item *device_of(const struct check *check, const gpuvet_item *watched)
{
    return gpuvet_item_at(check->plan, "devices", (size_t)gpuvet_item_number(watched, "index"));
}

static void add_devices(struct metrics *metrics, const struct check *check)
{
    struct arena *arena = metrics->arena;
    begin(metrics, "usable_devices", "Accelerators that work or are busy.");
    sample(metrics, NULL, gpuvet_item_number(check->health, "usable"));

    begin(metrics, "device_usable", "Whether the device has a route that works or is busy.");
    EACH_IN (watched, check->health, "devices") {
        const gpuvet_item *device = device_of(check, watched);
        sample(metrics,
               gv_format(arena, "%s,%s,%s", label(arena, device, "id"),
                         label(arena, device, "name"), label(arena, device, "kind")),
               gpuvet_item_number(watched, "usable"));
    }

    begin(metrics, "route_failed", "Whether the device failed through this API and driver.");
    EACH_IN (watched, check->health, "devices") {
        const gpuvet_item *device = device_of(check, watched);
        EACH_IN (route, device, "routes")
            sample(
                metrics,
                gv_format(arena, "%s,%s", label(arena, device, "id"), driver_labels(arena, route)),
                gpuvet_item_failed(route));
    }

    begin(metrics, "driver_failed", "Whether the driver failed to load or to list its devices.");
    EACH_IN (driver, check->plan, "drivers")
        sample(metrics, driver_labels(arena, driver), gpuvet_item_failed(driver));
}

static const char *death_labels(struct arena *arena, const gpuvet_item *death)
{
    return gv_format(arena, "%s,%s,%s", label(arena, death, "id"), label(arena, death, "name"),
                     label(arena, death, "program"));
}

/* Builds that have one name share a series, which tells of the worst. */
static void sample_deaths(struct metrics *metrics, const struct check *check, const char *key)
{
    EACH_IN (death, check->plan, "deaths") {
        const char *labels = death_labels(metrics->arena, death);
        int64_t most = 0;
        EACH_IN (other, check->plan, "deaths")
            if (gpuvet_item_number(other, key) > most &&
                gv_same(death_labels(metrics->arena, other), labels))
                most = gpuvet_item_number(other, key);
        sample(metrics, labels, most);
    }
}

static void add_deaths(struct metrics *metrics, const struct check *check)
{
    if (!gv_member_count(check->plan, "deaths")) return;
    begin(metrics, "device_deaths", "Deaths of a watched program that count against the device.");
    sample_deaths(metrics, check, "count");
    begin(metrics, "device_set_aside", "Whether launches pass the device over for those deaths.");
    sample_deaths(metrics, check, "set_aside");
}

const char *gv_metrics(struct arena *arena, const struct check *check)
{
    struct metrics metrics = {.arena = arena};
    begin(&metrics, "check_status", "0 ok, 1 degraded, 2 no usable accelerator, 3 unknown.");
    sample(&metrics, NULL, check->status);
    begin(&metrics, "check_timestamp_seconds", "When the check ended, in Unix time.");
    sample(&metrics, NULL, (int64_t)time(NULL));
    if (check->expected) {
        begin(&metrics, "expected_devices", "The number given with --expect.");
        sample(&metrics, NULL, (int64_t)check->expected);
    }
    if (check->health) add_devices(&metrics, check);
    if (check->health) add_deaths(&metrics, check);
    return gv_join(arena, metrics.lines, "");
}
