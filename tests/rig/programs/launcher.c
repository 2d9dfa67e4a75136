/* Another project's use of libgpuvet: `launcher PROGRAM ARG...` starts a program under its plan.
 * It is valid as C and as C++. */
#include <gpuvet.h>

#include <stdio.h>

int main(int argc, char **argv)
{
    gpuvet_request *request = gpuvet_request_new();
    gpuvet_plan *plan = NULL;
    uint32_t status = 125;
    if (!request || argc < 2) return 125;
    if (gpuvet_request_set_command(request, (const char *const *)argv + 1) != GPUVET_OK ||
        gpuvet_decide(request, &plan) != GPUVET_OK)
        fprintf(stderr, "launcher: %s\n", gpuvet_request_error(request));
    else if (gpuvet_plan_exec(plan, &status) != GPUVET_OK)
        fprintf(stderr, "launcher: %s\n", gpuvet_plan_error(plan));
    gpuvet_plan_free(plan);
    gpuvet_request_free(request);
    return (int)status;
}
