#include "cli/commands.h"
#include "os/console.h"

int gv_run_command(struct invocation *invocation)
{
    if (gv_flag_on(&invocation->arguments, "watch") ||
        gv_flag_on(&invocation->arguments, "restart"))
        return gv_watch_command(invocation);
    int status = gv_open_plan(invocation, true);
    if (status) return status;
    gv_console_leave_interrupt_to_program();
    uint32_t exit_code = 0;
    gpuvet_result result = gpuvet_plan_exec(invocation->plan, &exit_code);
    if (result == GPUVET_OK) return (int)exit_code;
    return gv_status_for(invocation, result, gpuvet_plan_error(invocation->plan));
}
