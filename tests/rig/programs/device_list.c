/* Prints the devices that gpuvet-ggml.h gives when its list has room for argv[1] entries. */
#include <gpuvet-ggml.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    gpuvet_request *request = gpuvet_request_new();
    gpuvet_plan *plan = NULL;
    ggml_backend_dev_t devices[16];
    if (argc != 2 || gpuvet_request_set(request, "for", argv[0]) != GPUVET_OK ||
        gpuvet_decide(request, &plan) != GPUVET_OK || gpuvet_ggml_load(plan) != GPUVET_OK ||
        !gpuvet_ggml_devices(plan, devices, strtoul(argv[1], NULL, 10)))
        return 1;
    gpuvet_plan_free(plan);
    gpuvet_request_free(request);
    for (size_t i = 0; devices[i]; i++) puts(ggml_backend_dev_description(devices[i]));
    return 0;
}
