/* A program that embeds gpuvet. It prints each call of its progress callback, then the plan. */
#include <gpuvet.h>
#include <stdio.h>

static int progress(void *user, const char *waiting_for, double seconds)
{
    (void)user;
    fprintf(stderr, "%f %s\n", seconds, waiting_for ? waiting_for : "over");
    return 0;
}

int main(int count, char **words)
{
    /* Arguments mean that it was taken for the probe. */
    if (count > 1) return fprintf(stderr, "host started with %s\n", words[1]);
    gpuvet_request *request = gpuvet_request_new();
    gpuvet_plan *plan = NULL;
    if (!request || gpuvet_request_load_defaults(request) != GPUVET_OK) return 1;
    gpuvet_request_on_progress(request, progress, NULL);
    if (gpuvet_decide(request, &plan) != GPUVET_OK) return 1;
    gpuvet_request_free(request);
    puts(gpuvet_plan_json(plan));
    gpuvet_plan_free(plan);
    return 0;
}
