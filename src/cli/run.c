#include "cli/commands.h"
#include "cli/reply.h"
#include "os/host.h"
#include "os/process.h"

/* A script or launcher passes variables on to the vetted program, and nothing else. */
static int run_wrapper(struct session *session)
{
    struct arena *arena = session->arena;
    const char *const *entries = NULL;
    gpuvet_result result = gpuvet_plan_environment(session->plan, &entries);
    int status = gv_status_for(session, result, gpuvet_plan_error(session->plan));
    if (!status) status = gv_parse_reply(session, gpuvet_plan_json(session->plan));
    if (status) return status;
    gv_warn_beyond_variables(session, "put gpuvet run directly in front of that program");

    const char *name = session->arguments.program.at[0], *problem = "No such file or directory";
    const char *search_path = gv_value(gv_host_environment(arena), "PATH");
    struct start start = {.executable = gv_find_executable(arena, name, search_path),
                          .arguments = session->arguments.program};
    for (; *entries; entries++) APPEND(arena, start.environment, *entries);
    if (arena->failed) return gv_status_for(session, GPUVET_NO_MEMORY, NULL);
    uint32_t exit_code = 0;
    enum exec_result end =
        start.executable ? gv_exec(arena, &start, &exit_code, &problem) : EXEC_NOT_FOUND;
    if (end == EXEC_FINISHED) return (int)exit_code;
    return gv_status_for(session, end == EXEC_NOT_FOUND ? GPUVET_NOT_FOUND : GPUVET_NOT_EXECUTABLE,
                         gv_format(arena, "cannot start %s: %s", name, problem));
}

int gv_run_command(struct session *session)
{
    int status = gv_open_plan(session, true);
    if (status) return status;
    gv_console_leave_interrupt_to_program();
    if (gv_is_wrapped(&session->arguments)) return run_wrapper(session);
    uint32_t exit_code = 0;
    gpuvet_result result = gpuvet_plan_exec(session->plan, &exit_code);
    if (result == GPUVET_OK) return (int)exit_code;
    return gv_status_for(session, result, gpuvet_plan_error(session->plan));
}
