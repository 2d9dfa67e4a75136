#include "cli/invocation.h"

#include "os/console.h"

/* ---- Standard error ---- */

/* If stderr is broken, there is nowhere left to say so. */
void gv_write_errors(struct arena *arena, const char *text)
{
    (void)gv_console_write(arena, CONSOLE_ERRORS, text);
}

/* Overwrites with spaces, which any terminal understands. */
void gv_clear_progress(struct invocation *invocation, struct arena *arena)
{
    if (!invocation->progress_columns) return;
    gv_write_errors(arena, gv_format(arena, "\r%*s\r", (int)invocation->progress_columns, ""));
    invocation->progress_columns = 0;
}

void gv_end_line(struct invocation *invocation, struct arena *arena)
{
    if (invocation->is_within_line) gv_write_errors(arena, "\n");
    invocation->is_within_line = false;
}

static void write_line(struct invocation *invocation, const char *line)
{
    gv_end_line(invocation, invocation->arena);
    gv_clear_progress(invocation, invocation->arena);
    gv_write_errors(invocation->arena, gv_format(invocation->arena, MESSAGE_PREFIX "%s\n", line));
}

void gv_show_log(void *user, gpuvet_level level, const char *line)
{
    struct invocation *invocation = user;
    if ((int)level <= invocation->most_level) write_line(invocation, line);
}

PRINTF_LIKE(2, 0)
static const char *printable_line(struct arena *arena, const char *format, va_list values)
{
    return gv_printable(arena, gv_vformat(arena, format, values));
}

void gv_say(struct invocation *invocation, gpuvet_level level, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    gv_show_log(invocation, level, printable_line(invocation->arena, format, values));
    va_end(values);
}

void gv_print(struct invocation *invocation, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    const char *text = gv_vformat(invocation->arena, format, values);
    va_end(values);
    APPEND(invocation->arena, invocation->output, text);
}

int gv_print_json(struct invocation *invocation, const char *json)
{
    if (!json) return gv_status_for(invocation, GPUVET_NO_MEMORY, NULL);
    gv_print(invocation, "%s%s", json, gv_ends(json, "\n") ? "" : "\n");
    return 0;
}

/* ---- Errors ---- */

int gv_misused(struct invocation *invocation, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    invocation->error = printable_line(invocation->arena, format, values);
    va_end(values);
    return invocation->arguments.command->usage_status;
}

int gv_gave_up(struct invocation *invocation, const char *format, ...)
{
    va_list values;
    va_start(values, format);
    invocation->error = printable_line(invocation->arena, format, values);
    va_end(values);
    return invocation->arguments.command->failure_status;
}

int gv_status_for(struct invocation *invocation, gpuvet_result result, const char *message)
{
    if (result == GPUVET_OK) return 0;
    if (result == GPUVET_NO_MEMORY) return gv_gave_up(invocation, "out of memory");
    if (result == GPUVET_CANCELLED) return gv_gave_up(invocation, "interrupted");
    if (result == GPUVET_SYSTEM_ERROR || result == GPUVET_REFUSED)
        return gv_gave_up(invocation, "%s", message);
    int status = gv_misused(invocation, "%s", message);
    if (invocation->arguments.command->bit != RUN) return status;
    if (result == GPUVET_NOT_FOUND) return NOT_FOUND_STATUS;
    return result == GPUVET_NOT_EXECUTABLE ? NOT_EXECUTABLE_STATUS : status;
}

int gv_request_status(struct invocation *invocation, gpuvet_result result)
{
    return gv_status_for(invocation, result, gpuvet_request_error(invocation->request));
}

int gv_close_invocation(struct invocation *invocation, int status)
{
    struct arena *arena = invocation->arena;
    const char *output = gv_join(arena, invocation->output, "");
    const char *problem = arena->failed ? NULL : gv_console_write(arena, CONSOLE_OUTPUT, output);
    if (problem) status = gv_gave_up(invocation, "cannot write the output: %s", problem);
    if (invocation->error && !arena->failed) write_line(invocation, invocation->error);
    if (arena->failed) {
        gv_write_errors(arena, MESSAGE_PREFIX "out of memory\n");
        status = invocation->arguments.command->failure_status;
    }
    gpuvet_plan_free(invocation->plan);
    gpuvet_survey_free(invocation->survey);
    gpuvet_request_free(invocation->request);
    return status;
}
