#include "cli/commands.h"
#include "cli/script.h"
#include "cli/wrapper.h"
#include "os/console.h"

int gv_run_command(struct invocation *invocation)
{
    int status = gv_open_plan(invocation, true);
    if (status) return status;
    gv_warn_of_script(invocation);
    gv_console_leave_interrupt_to_program();
    uint32_t exit_code = 0;
    gpuvet_result result = invocation->wrapped ? gv_run_wrapper(invocation, &exit_code)
                                               : gpuvet_plan_exec(invocation->plan, &exit_code);
    if (result == GPUVET_OK) return (int)exit_code;
    return gv_status_for(invocation, result, gpuvet_plan_error(invocation->plan));
}
