/* A program that embeds gpuvet: it reports deaths, asks for a bench, and forgets both.
 * Usage: learning_host GPUVET SERVER ARGUMENT... */
#include <gpuvet.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FAULT "CUDA error: unspecified launch failure\n  current device: 1,\n"

static gpuvet_request *request;
static gpuvet_plan *plan;

static void must(gpuvet_result result)
{
    if (result == GPUVET_OK) return;
    fprintf(stderr, "%s\n", gpuvet_request_error(request));
    exit(EXIT_FAILURE);
}

static void print_next_plan(const char *event, size_t number)
{
    gpuvet_plan_free(plan);
    must(gpuvet_decide(request, &plan));
    printf("%s %zu, then", event, number);
    for (size_t i = 0; i < gpuvet_plan_device_count(plan); i++)
        if (gpuvet_plan_device_text(plan, i, GPUVET_DEVICE_API))
            printf(" %s", gpuvet_plan_device_text(plan, i, GPUVET_DEVICE_NAME));
    puts("");
}

static void die(const char *last_words)
{
    gpuvet_cause cause;
    gpuvet_plan_hear(plan, NULL, 0);
    gpuvet_plan_hear(plan, last_words, strlen(last_words));
    must(gpuvet_report_death(request, plan, -SIGABRT, &cause));
    print_next_plan("cause", cause);
}

static void bench(void)
{
    gpuvet_plan_free(plan);
    must(gpuvet_bench(request, &plan));
    const gpuvet_item *result = gpuvet_item_get(gpuvet_plan_item(plan), "bench"), *set;
    for (size_t i = 0; (set = gpuvet_item_at(result, "sets", i)) != NULL; i++)
        printf("%s: correct %s, timed %d\n", gpuvet_item_text(set, "name"),
               gpuvet_item_text(set, "correct"), gpuvet_item_get(set, "overall") != NULL);
}

int main(int count, char **words)
{
    request = count > 2 ? gpuvet_request_new() : NULL;
    must(gpuvet_request_load_defaults(request));
    must(gpuvet_request_set(request, "probe", words[1]));
    must(gpuvet_request_set(request, "compute", "gpu"));
    must(gpuvet_request_set_command(request, (const char *const *)words + 2));
    must(gpuvet_decide(request, &plan));

    die("error: invalid argument: --x\n");
    die("unable to allocate CUDA1 buffer\n");
    for (int i = 0; i < 3; i++) die(FAULT);
    bench();

    size_t forgotten;
    must(gpuvet_forget(request, NULL, &forgotten));
    print_next_plan("forgot", forgotten);
    gpuvet_plan_free(plan);
    gpuvet_request_free(request);
    return 0;
}
