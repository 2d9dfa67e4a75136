#include "base/spelling.h"
#include "cli/commands.h"
#include "cli/health.h"
#include "cli/reply.h"
#include "os/console.h"

#include <stdlib.h>

static void print_health(struct invocation *invocation, const struct health *health)
{
    static const char *const words[] = {"OK", "DEGRADED", "CRITICAL", "UNKNOWN"};
    gv_print(invocation, "%s: %s\n", words[health->status], health->reason);
    /* The reason holds the first cause. */
    const text_list lists[] = {health->faults, health->unknown};
    size_t told = health->status == HEALTH_UNKNOWN;
    for (size_t i = 0; i < COUNT(lists); i++)
        for (size_t line = i == told; line < lists[i].count; line++)
            gv_print(invocation, "%s\n", lists[i].at[line]);
}

/* Gives NULL, or why the metrics could not be written. */
static const char *report(struct invocation *invocation, const struct health *health,
                          const json_t *plan)
{
    struct arena *arena = invocation->arena;
    const char *path = gv_flag_value(&invocation->arguments, "prometheus");
    const char *metrics = path ? gv_metrics(arena, health, plan) : NULL;
    if (gv_same(path, "-")) {
        gv_print(invocation, "%s", metrics);
        return NULL;
    }
    const char *problem = path && !arena->failed ? gv_publish_file(arena, path, metrics) : NULL;
    print_health(invocation, health);
    return problem ? gv_format(arena, "cannot write %s: %s", path, problem) : NULL;
}

/* Either would leave the check more lenient or more strict than its user believes. */
static void warn_of_idle_options(struct invocation *invocation)
{
    if (!gv_empty(getenv("GPUVET_EXPECT")) && !gv_flag_value(&invocation->arguments, "expect"))
        gv_say(invocation, GPUVET_WARNING, "ignoring GPUVET_EXPECT; give --expect instead");
    EACH_IN (notice, invocation->json, "notices")
        if (gv_same(gv_raw(notice, "topic"), "request"))
            gv_say(invocation, GPUVET_WARNING, "%s", gv_raw(notice, "text"));
}

int gv_check_command(struct invocation *invocation)
{
    const char *number = gv_flag_value(&invocation->arguments, "expect");
    uint64_t expected = 0;
    if (number && (!gv_parse_number(number, &expected) || expected > UINT32_MAX))
        return gv_misused(invocation, "--expect: %s is not a number of devices",
                          gv_quoted(invocation->arena, number));
    int status = gv_open_plan(invocation, false);
    if (!status) status = gv_parse_reply(invocation, gpuvet_plan_json(invocation->plan));
    if (status) return status;

    warn_of_idle_options(invocation);
    struct health health = gv_judge_health(invocation->arena, invocation->json, (size_t)expected);
    const char *problem = report(invocation, &health, invocation->json);
    if (!problem) return (int)health.status;
    invocation->output.count = 0;
    return gv_gave_up(invocation, "%s; the check itself found: %s", problem, health.reason);
}

void gv_check_failed(struct invocation *invocation)
{
    struct health health = {.status = HEALTH_UNKNOWN, .reason = invocation->error};
    /* The first problem is the one to tell. */
    (void)report(invocation, &health, NULL);
    bool printed = !gv_same(gv_flag_value(&invocation->arguments, "prometheus"), "-");
    if (printed && gv_console_terminal(CONSOLE_OUTPUT).present) invocation->error = NULL;
}
