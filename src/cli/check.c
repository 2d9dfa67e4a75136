#include "base/spelling.h"
#include "cli/commands.h"
#include "cli/health.h"
#include "os/console.h"

static void print_health(struct session *session, const struct health *health)
{
    static const char *const words[] = {"OK", "DEGRADED", "CRITICAL", "UNKNOWN"};
    gv_print(session, "%s: %s\n", words[health->verdict], health->reason);
    /* The reason holds the first cause. */
    const text_list lists[] = {health->faults, health->unknown};
    size_t told = health->verdict == VERDICT_UNKNOWN;
    for (size_t i = 0; i < COUNT(lists); i++)
        for (size_t line = i == told; line < lists[i].count; line++)
            gv_print(session, "%s\n", lists[i].at[line]);
}

/* Gives NULL, or why the metrics could not be written. */
static const char *report(struct session *session, const struct health *health, const json_t *plan)
{
    struct arena *arena = session->arena;
    const char *path = gv_flag_value(&session->arguments, "prometheus");
    const char *metrics = path ? gv_metrics(arena, health, plan) : NULL;
    if (gv_same(path, "-")) {
        gv_print(session, "%s", metrics);
        return NULL;
    }
    const char *problem = path && !arena->failed ? gv_publish_file(arena, path, metrics) : NULL;
    print_health(session, health);
    return problem ? gv_format(arena, "cannot write %s: %s", path, problem) : NULL;
}

int gv_check_command(struct session *session)
{
    const char *number = gv_flag_value(&session->arguments, "expect");
    uint64_t expected = 0;
    if (number && (!gv_parse_number(number, &expected) || expected > UINT32_MAX))
        return gv_misused(session, "--expect: %s is not a number of devices",
                          gv_quoted(session->arena, number));
    int status = gv_open_plan(session, false);
    if (!status) status = gv_parse_reply(session, gpuvet_plan_json(session->plan));
    if (status) return status;

    struct health health = gv_judge_health(session->arena, session->json, (size_t)expected);
    const char *problem = report(session, &health, session->json);
    if (!problem) return (int)health.verdict;
    session->output.count = 0;
    return gv_gave_up(session, "%s; the check itself found: %s", problem, health.reason);
}

void gv_check_failed(struct session *session)
{
    struct health health = {.verdict = VERDICT_UNKNOWN, .reason = session->error};
    /* The first problem is the one to tell. */
    (void)report(session, &health, NULL);
    bool printed = !gv_same(gv_flag_value(&session->arguments, "prometheus"), "-");
    if (printed && gv_console_terminal(CONSOLE_OUTPUT).present) session->error = NULL;
}
