/* The steps that only Windows needs. Here the environment steers the search for libraries and hides
 * OpenCL drivers, files tell of the adapters, and the program replaces gpuvet. */
#include "os/adapters.h"
#include "os/console.h"
#include "os/filter.h"

void gv_library_search(struct arena *arena, const struct program *program,
                       const struct setup *setup)
{
    (void)arena, (void)program, (void)setup;
}

const char *gv_filter_in_force(struct arena *arena)
{
    (void)arena;
    return "only Windows has a filtering " OPENCL_FILTER_FILE;
}

const char *gv_list_adapters(struct arena *arena, adapter_list *adapters)
{
    (void)arena, (void)adapters;
    return "only Windows has DXGI";
}

void gv_console_leave_interrupt_to_program(void)
{
}
