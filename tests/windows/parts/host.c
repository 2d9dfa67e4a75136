/* A program that embeds libgpuvet. It prints the plan, and what applying it does to a mask. */
#include <gpuvet.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    gpuvet_request *request = gpuvet_request_new();
    gpuvet_plan *plan = NULL;
    if (gpuvet_request_set(request, "ggml", argv[argc - 1]) || gpuvet_decide(request, &plan) ||
        gpuvet_plan_apply(plan))
        return 1;
    const char *mask = getenv("HIP_VISIBLE_DEVICES");
    printf("%s\n%s", mask ? mask : "unset", gpuvet_plan_json(plan));
    gpuvet_plan_free(plan);
    gpuvet_request_free(request);
    return 0;
}
