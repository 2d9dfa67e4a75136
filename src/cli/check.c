#include "base/spelling.h"
#include "cli/commands.h"
#include "cli/items.h"
#include "cli/metrics.h"
#include "os/console.h"

#include <stdlib.h>

static void print_health(struct invocation *invocation, const struct check *check)
{
    static const char *const words[] = {"OK", "DEGRADED", "CRITICAL", "UNKNOWN"};
    static const char *const lists[] = {"faults", "unknown"};
    gv_print(invocation, "%s: %s\n", words[check->status], check->reason);
    /* The reason holds the first cause. */
    const gpuvet_item *told =
        gpuvet_item_at(check->health, lists[check->status == GPUVET_HEALTH_UNKNOWN], 0);
    for (size_t i = 0; i < COUNT(lists); i++)
        EACH_IN (line, check->health, lists[i])
            if (line != told) gv_print(invocation, "%s\n", gpuvet_item_text(line, NULL));
}

/* Gives NULL, or why the metrics could not be written. */
static const char *report(struct invocation *invocation, const struct check *check)
{
    struct arena *arena = invocation->arena;
    const char *path = gv_flag_value(&invocation->arguments, "prometheus");
    const char *metrics = path ? gv_metrics(arena, check) : NULL;
    if (gv_same(path, "-")) {
        gv_print(invocation, "%s", metrics);
        return NULL;
    }
    const char *problem = path && !arena->failed ? gv_publish_file(arena, path, metrics) : NULL;
    print_health(invocation, check);
    return problem ? gv_format(arena, "cannot write %s: %s", path, problem) : NULL;
}

/* Either would leave the check more lenient or more strict than its user believes. */
static void warn_of_idle_options(struct invocation *invocation)
{
    if (!gv_empty(getenv("GPUVET_EXPECT")) && !gv_flag_value(&invocation->arguments, "expect"))
        gv_say(invocation, GPUVET_WARNING, "ignoring GPUVET_EXPECT; give --expect instead");
    EACH_IN (notice, invocation->item, "notices")
        if (gv_text_equals(notice, "topic", "request"))
            gv_say(invocation, GPUVET_WARNING, "%s", gpuvet_item_text(notice, "text"));
}

int gv_check_command(struct invocation *invocation)
{
    const char *number = gv_flag_value(&invocation->arguments, "expect");
    uint64_t expected = 0;
    if (number && (!gv_parse_number(number, &expected) || expected > UINT32_MAX))
        return gv_misused(invocation, "--expect: %s is not a number of devices",
                          gv_brief_quote(invocation->arena, number));
    int status = gv_open_plan(invocation, false);
    if (!status) status = gv_open_item(invocation, gpuvet_plan_item(invocation->plan));
    if (status) return status;

    warn_of_idle_options(invocation);
    const gpuvet_item *health = gpuvet_plan_health(invocation->plan, (size_t)expected);
    if (!health) return gv_status_for(invocation, GPUVET_NO_MEMORY, NULL);
    struct check check = {.status = (gpuvet_health)gpuvet_item_number(health, "status"),
                          .reason = gpuvet_item_text(health, "reason"),
                          .expected = (size_t)expected,
                          .plan = invocation->item,
                          .health = health};
    const char *problem = report(invocation, &check);
    if (!problem) return (int)check.status;
    invocation->output.count = 0;
    return gv_gave_up(invocation, "%s; the check itself found: %s", problem, check.reason);
}

void gv_check_failed(struct invocation *invocation)
{
    struct check check = {.status = GPUVET_HEALTH_UNKNOWN, .reason = invocation->error};
    /* The first problem is the one to tell. */
    (void)report(invocation, &check);
    bool printed = !gv_same(gv_flag_value(&invocation->arguments, "prometheus"), "-");
    if (printed && gv_console_terminal(CONSOLE_OUTPUT).present) invocation->error = NULL;
}
